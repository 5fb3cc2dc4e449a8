// What the host can run, the user's cap on it, and the traits of each ISA.
#pragma once

#include <string>

#include "common/types.hpp"

namespace kiln::impl::x64 {

// Traits of the ISAs that effective_isa() returns.
constexpr bool has_amx(cpu_isa isa) { return isa == cpu_isa::avx512_core_amx; }
constexpr bool has_bf16(cpu_isa isa) { return isa == cpu_isa::avx512_core_bf16 || has_amx(isa); }
constexpr bool has_vnni(cpu_isa isa) {
    return isa == cpu_isa::avx2_vnni || isa == cpu_isa::avx512_core_vnni || has_bf16(isa);
}
constexpr bool has_avx512(cpu_isa isa) {
    return isa == cpu_isa::avx512_core || isa == cpu_isa::avx512_core_vnni || has_bf16(isa);
}
constexpr bool has_avx2(cpu_isa isa) {
    return isa == cpu_isa::avx2 || isa == cpu_isa::avx2_vnni || has_avx512(isa);
}
constexpr int vector_bytes(cpu_isa isa) { return has_avx512(isa) ? 64 : 32; }
constexpr int vector_lanes(cpu_isa isa) { return vector_bytes(isa) / 4; }
constexpr int vector_registers(cpu_isa isa) { return has_avx512(isa) ? 32 : 16; }

// The ISA of the same vector width that has no dot products.
constexpr cpu_isa base_isa(cpu_isa isa) {
    return has_avx512(isa) ? cpu_isa::avx512_core : cpu_isa::avx2;
}

// The best ISA that the host runs and the cap allows. Where that would be AMX, the first call asks
// Linux for permission to use the tiles.
cpu_isa effective_isa();

// Overrides KILN_MAX_CPU_ISA. isa_default lifts the cap.
void set_max_isa(cpu_isa isa);

// The ISA to generate code for. Declines the calling candidate where only the portable path runs.
// It asks Linux for nothing, so code that would use AMX's tiles must call tiles_permitted() first.
cpu_isa isa_for_generated_code();

// The first call asks Linux for the tile state, which raises the least size of every sigaltstack in
// the process. After a refusal, the functions above no longer give AMX.
bool tiles_permitted();

// An implementation's name, such as "jit_conv:avx2".
std::string implementation_name(const char *family, cpu_isa isa);

// The emulator's seam: from now on the host counts as having `isa` and all that it includes.
void pretend_host_isa(cpu_isa isa);
bool host_has(cpu_isa isa);

} // namespace kiln::impl::x64
