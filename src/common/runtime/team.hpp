// The threads of one execution, and the floating-point mode that they compute in.
#pragma once

#include <xmmintrin.h>

#include "kiln/threadpool.hpp"

namespace kiln::impl {

struct team_t {
    threadpool_interop::threadpool_iface *pool = nullptr; // null: OpenMP
    int threads = 1;
    int share = 0, shares = 1; // the part of the work that this execution does
};

// OpenMP's thread count for a region that would start here.
int openmp_threads();
bool in_openmp_region();

// Within its scope the thread rounds to nearest, masks exceptions, and treats denormals as
// `model` (a value of MXCSR) does.
class float_mode_t {
public:
    explicit float_mode_t(unsigned model = _mm_getcsr()) : saved_(_mm_getcsr()) {
        const unsigned wanted = defaults | (model & denormal_bits);
        changed_ = (saved_ & ~status_bits) != wanted;
        if (changed_) _mm_setcsr(wanted);
    }
    float_mode_t(const float_mode_t &) = delete;
    float_mode_t &operator=(const float_mode_t &) = delete;
    ~float_mode_t() {
        if (changed_) _mm_setcsr(saved_);
    }

private:
    static constexpr unsigned defaults = 0x1f80, denormal_bits = 0x8040, status_bits = 0x3f;
    unsigned saved_;
    bool changed_;
};

} // namespace kiln::impl
