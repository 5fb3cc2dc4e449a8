// The shared ownership behind every object of the API.
#pragma once

#include <memory>
#include <utility>

#include "kiln/error.hpp"

namespace kiln {

namespace detail {
/// Throws the error for the use of an empty handle.
[[noreturn]] KILN_API void throw_empty_handle();
} // namespace detail

/// A reference to an object inside the library. Copies refer to the same object, which lives as
/// long as the last of them. A handle is empty until it is given an object.
template <typename state_t>
class handle {
public:
    /// The object, which is opaque to users. An empty handle throws, unless that is allowed.
    state_t *get(bool allow_empty = false) const {
        if (!state_ && !allow_empty) detail::throw_empty_handle();
        return state_.get();
    }

    /// Whether the handle refers to an object.
    explicit operator bool() const { return state_ != nullptr; }

    /// Whether both refer to the same object.
    bool operator==(const handle &other) const { return state_ == other.state_; }
    /// Whether they refer to different objects.
    bool operator!=(const handle &other) const { return state_ != other.state_; }

protected:
    /// Refers to another object.
    void reset(std::shared_ptr<state_t> state) { state_ = std::move(state); }

private:
    std::shared_ptr<state_t> state_;
};

} // namespace kiln
