/// @file
/// The exception that kiln throws.
#pragma once

#include <stdexcept>
#include <string>

#include "kiln/types.hpp"

namespace kiln {

/// A refused or failed call. what() names the argument, what was expected and what was given.
struct KILN_API error : std::runtime_error {
    kiln::status status; ///< The kind of failure.

    /// Makes an error of kind @p status that says @p message.
    error(kiln::status status, const std::string &message)
        : std::runtime_error(message), status(status) {}
};

} // namespace kiln
