// The ISAs on which the tests of single kernels run.
#pragma once

#include <vector>

#include "cpu/x64/machine/cpu_isa.hpp"

namespace kiln::impl::x64 {

inline std::vector<cpu_isa> native_isas() {
    std::vector<cpu_isa> isas;
    for (const cpu_isa isa : {cpu_isa::avx2, cpu_isa::avx512_core, cpu_isa::avx512_core_bf16})
        if (host_has(isa)) isas.push_back(isa);
    return isas;
}

} // namespace kiln::impl::x64
