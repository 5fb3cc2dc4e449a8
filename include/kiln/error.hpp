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
    const char *message; ///< The same as what().

    /// Makes an error of kind @p status that says @p text.
    error(kiln::status status, const std::string &text)
        : std::runtime_error(text), status(status), message(std::runtime_error::what()) {}

    /// Throws an error that says @p text, unless @p status of a C function is success.
    static void wrap_c_api(kiln::status status, const char *text) {
        if (status != kiln::status::success) throw error(status, text);
    }
};

} // namespace kiln
