// For the functions that return a status in place of throwing: the C API and the gemms.
#pragma once

#include "kiln/types.hpp"

namespace kiln::impl {

// Keeps the message of the exception that is being handled, and gives its status.
status record_failure() noexcept;
const char *last_failure();

template <typename work_t>
status status_of(const work_t &work) noexcept {
    try {
        work();
        return status::success;
    } catch (...) {
        return record_failure();
    }
}

} // namespace kiln::impl
