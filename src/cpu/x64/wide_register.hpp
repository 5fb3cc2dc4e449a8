// For instructions that have no xmm form, which Xbyak declares with the type Ymm.
#pragma once

#include "cpu/x64/jit_generator.hpp"

namespace kiln::impl::x64 {

// The same ymm or zmm register.
inline Ymm wide(const Vmm &v) { return Ymm(v.getIdx(), v.getKind(), int(v.getBit())); }

} // namespace kiln::impl::x64
