// The shared ownership behind every object of the API.
#pragma once

#include <memory>
#include <type_traits>
#include <utility>

#include "kiln/error.hpp"

namespace kiln {

// The objects that handles refer to. A handle of the C API is a pointer to one of them.
namespace impl {
struct engine_state_t;
struct stream_state_t;
struct tensor_t;
struct memory_state_t;
struct post_ops_state_t;
struct attr_state_t;
class executable_t;

/// These free an object that the C API made.
KILN_API void destroy(const engine_state_t *state);
KILN_API void destroy(const stream_state_t *state);
KILN_API void destroy(const tensor_t *state);
KILN_API void destroy(const memory_state_t *state);
KILN_API void destroy(const post_ops_state_t *state);
KILN_API void destroy(const attr_state_t *state);
KILN_API void destroy(const executable_t *state);
} // namespace impl

namespace detail {
/// Throws the error for the use of an empty handle.
[[noreturn]] KILN_API void throw_empty_handle();
} // namespace detail

/// A reference to an object inside the library. Copies refer to the same object, which lives as
/// long as the last of them. A handle is empty until it is given an object.
template <typename state_t>
class handle {
public:
    /// An empty handle.
    handle() = default;
    /// Takes over an object of the C API, or with `weak` refers to it for as long as it lives.
    template <typename T, typename = std::enable_if_t<std::is_same_v<T, state_t>>>
    explicit handle(T *c_handle, bool weak = false) {
        reset(c_handle, weak);
    }
    /// The same, in place of the present object.
    template <typename T, typename = std::enable_if_t<std::is_same_v<T, state_t>>>
    void reset(T *c_handle, bool weak = false) {
        if (weak)
            state_ = {std::shared_ptr<T>(), c_handle};
        else
            state_.reset(c_handle, [](T *state) { destroy(state); });
    }

    /// The object, as the C API takes it. An empty handle throws, unless that is allowed.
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
