// The message of each thread's last failure.
#include "api/failure.hpp"

#include <array>
#include <cstdio>

#include "common/error.hpp"
#include "common/runtime/verbose.hpp"

namespace kiln::impl {
namespace {

// Of a fixed size, since the failure may be a lack of memory.
thread_local std::array<char, 2048> last_message{};

status keep_message(status kind, const char *message) {
    std::snprintf(last_message.data(), last_message.size(), "%s", message);
    // oneDNN's C++ headers put a message of their own in its place.
    try {
        if (verbose_enabled()) verbose_print(text("failed,", message));
    } catch (const std::bad_alloc &) {
        return status::out_of_memory;
    }
    return kind;
}

} // namespace

status record_failure() noexcept {
    try {
        throw;
    } catch (const error &failure) {
        return keep_message(failure.status, failure.what());
    } catch (const std::bad_alloc &) {
        return keep_message(status::out_of_memory, "out of memory");
    } catch (const std::exception &other) {
        return keep_message(status::runtime_error, other.what());
    } catch (...) {
        return keep_message(status::runtime_error, "the thread pool threw an exception");
    }
}

const char *last_failure() { return last_message.data(); }

} // namespace kiln::impl
