// The library's own scratch: buffers that executions borrow from a bounded free list.
#pragma once

#include "common/types.hpp"

namespace kiln::impl {

class scratch_lease_t {
public:
    // Allocates only if no idle buffer is large enough. The list keeps more for a larger team.
    explicit scratch_lease_t(dim_t bytes, int threads = 1);
    scratch_lease_t(const scratch_lease_t &) = delete;
    scratch_lease_t &operator=(const scratch_lease_t &) = delete;
    ~scratch_lease_t();

    // Aligned to 64 bytes; null for an empty lease.
    char *data() const;

    struct buffer_t;

private:
    buffer_t *buffer_ = nullptr;
    int threads_;
};

} // namespace kiln::impl
