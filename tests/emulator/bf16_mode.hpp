// The floating-point mode that the BF16 instructions use, whatever MXCSR says.
#pragma once

#include <xmmintrin.h>

namespace kiln::emulator {

// Rounds to nearest even and zeroes denormal inputs and outputs while in scope. The arithmetic
// belongs in a function that is not inlined, or the compiler may move it out of the scope.
class bf16_mode_t {
public:
    bf16_mode_t() { _mm_setcsr(_MM_MASK_MASK | _MM_FLUSH_ZERO_ON | denormals_are_zero); }
    ~bf16_mode_t() { _mm_setcsr(previous_); }
    bf16_mode_t(const bf16_mode_t &) = delete;
    bf16_mode_t &operator=(const bf16_mode_t &) = delete;

private:
    static constexpr unsigned denormals_are_zero = 0x40;
    unsigned previous_ = _mm_getcsr();
};

} // namespace kiln::emulator
