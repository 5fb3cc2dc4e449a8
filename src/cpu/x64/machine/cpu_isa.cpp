// ISA detection by CPUID, the AMX permission request, and KILN_MAX_CPU_ISA.
#include "cpu/x64/machine/cpu_isa.hpp"

#include <cpuid.h>
#include <strings.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "common/error.hpp"
#include "common/runtime/verbose.hpp"
#include "cpu/x64/jit/executable_code.hpp"

namespace kiln::impl::x64 {
namespace {

struct named_isa_t {
    cpu_isa isa;
    const char *name;
};

// Best first.
constexpr std::array<named_isa_t, 8> known_isas = {{
    {cpu_isa::avx512_core_amx, "avx512_core_amx"},
    {cpu_isa::avx512_core_bf16, "avx512_core_bf16"},
    {cpu_isa::avx512_core_vnni, "avx512_core_vnni"},
    {cpu_isa::avx512_core, "avx512_core"},
    {cpu_isa::avx2_vnni, "avx2_vnni"},
    {cpu_isa::avx2, "avx2"},
    {cpu_isa::avx, "avx"},
    {cpu_isa::sse41, "sse41"},
}};

// oneDNN's other names, each with the best ISA here that it includes.
constexpr std::array<named_isa_t, 13> aliases = {{
    {cpu_isa::isa_default, "default"},
    {cpu_isa::isa_default, "all"},
    {cpu_isa::isa_default, "avx512_core_amx_fp16"},
    {cpu_isa::isa_default, "avx10_1_512_amx"},
    {cpu_isa::isa_default, "avx10_1_512_amx_fp16"},
    {cpu_isa::isa_default, "avx10_2_512_amx_2"},
    {cpu_isa::isa_default, "avx10_2_amx_2"},
    {cpu_isa::avx512_core_bf16, "avx512_core_fp16"},
    {cpu_isa::avx512_core_bf16, "avx10_1_512"},
    {cpu_isa::avx512_core_bf16, "avx10_2_512"},
    {cpu_isa::avx512_core_bf16, "avx10_2"},
    {cpu_isa::avx2_vnni, "avx2_vnni_2"},
    {cpu_isa::isa_default, ""},
}};

// The value of a cpu_isa is a set of feature bits.
bool includes(unsigned features, cpu_isa isa) {
    return (features & unsigned(isa)) == unsigned(isa);
}

struct cpuid_t {
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
    cpuid_t(unsigned leaf, unsigned subleaf) { __cpuid_count(leaf, subleaf, eax, ebx, ecx, edx); }
};

bool all_set(unsigned word, std::initializer_list<int> bits) {
    for (const int bit : bits)
        if ((word >> bit & 1) == 0) return false;
    return true;
}

unsigned state_saved_by_os() {
    unsigned low = 0, high = 0;
    asm volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
}

unsigned detect_features() {
    const cpuid_t basic(1, 0);
    if (!all_set(basic.ecx, {27, 28})) return unsigned(cpu_isa::sse41); // OSXSAVE, AVX
    const unsigned state = state_saved_by_os();
    if (!all_set(state, {1, 2})) return unsigned(cpu_isa::sse41);
    if (cpuid_t(0, 0).eax < 7) return unsigned(cpu_isa::avx);

    const cpuid_t more(7, 0);
    const unsigned newer = more.eax >= 1 ? cpuid_t(7, 1).eax : 0;
    // FMA, F16C; BMI1, AVX2, BMI2.
    if (!all_set(basic.ecx, {12, 29}) || !all_set(more.ebx, {3, 5, 8}))
        return unsigned(cpu_isa::avx);

    auto features = unsigned(all_set(newer, {4}) ? cpu_isa::avx2_vnni : cpu_isa::avx2);
    // AVX-512 F, DQ, BW, VL.
    if (!all_set(state, {5, 6, 7}) || !all_set(more.ebx, {16, 17, 30, 31})) return features;
    if (!all_set(more.ecx, {11})) return features | unsigned(cpu_isa::avx512_core);
    if (!all_set(newer, {5})) return features | unsigned(cpu_isa::avx512_core_vnni);
    if (!all_set(more.edx, {22, 24, 25})) return features | unsigned(cpu_isa::avx512_core_bf16);
    return features | unsigned(cpu_isa::avx512_core_amx);
}

// oneDNN's value for AMX has the AVX-VNNI bit, which a host may lack, so that one is asked apart.
bool host_has_avx_vnni() { return cpuid_t(7, 0).eax >= 1 && all_set(cpuid_t(7, 1).eax, {4}); }

cpu_isa cap_from_environment() {
    const char *value = std::getenv("KILN_MAX_CPU_ISA");
    if (value == nullptr) return cpu_isa::isa_default;
    for (const auto &alias : aliases)
        if (strcasecmp(value, alias.name) == 0) return alias.isa;
    std::string accepted;
    for (const auto &known : known_isas) {
        if (strcasecmp(value, known.name) == 0) return known.isa;
        accepted += text(known.name, ", ");
    }
    require(false, "KILN_MAX_CPU_ISA must be one of ", accepted, "default, but is '", value, "'");
    return cpu_isa::isa_default;
}

constexpr int no_cap_given = -1;
std::atomic<int> given_cap = no_cap_given;
std::atomic<unsigned> pretended_features = 0;

cpu_isa cap() {
    const int given = given_cap;
    if (given != no_cap_given) return cpu_isa(given);
    static const cpu_isa from_environment = cap_from_environment();
    return from_environment;
}

std::atomic<bool> are_tiles_refused = false;

cpu_isa best_isa() {
    const cpu_isa limit = cap();
    for (const auto &known : known_isas) {
        if (limit != cpu_isa::isa_default && !includes(unsigned(limit), known.isa)) continue;
        if (!host_has(known.isa) && !includes(pretended_features, known.isa)) continue;
        if (!has_amx(known.isa) || !are_tiles_refused) return known.isa;
    }
    return cpu_isa::sse41;
}

} // namespace

bool host_has(cpu_isa isa) {
    static const unsigned features = detect_features();
    static const bool avx_vnni = includes(features, cpu_isa::avx2_vnni) && host_has_avx_vnni();
    return isa == cpu_isa::avx2_vnni ? avx_vnni : includes(features, isa);
}

bool tiles_permitted() {
    static const bool permitted = [] {
        constexpr int request_permission = 0x1023, tile_data = 18;
        if (syscall(SYS_arch_prctl, request_permission, tile_data) == 0) return true;
        const int reason = errno;
        // Linux knows nothing of emulated tiles, but a lack of room counts for them too.
        if (!host_has(cpu_isa::avx512_core_amx) && reason != ENOSPC) return true;
        if (verbose_enabled())
            verbose_print(text("isa,AMX is not used: Linux refused the tile state: ",
                               reason == ENOSPC ? "a thread's sigaltstack is too small for it"
                                                : std::generic_category().message(reason)));
        return false;
    }();
    are_tiles_refused = !permitted;
    return permitted;
}

cpu_isa effective_isa() {
    const cpu_isa isa = best_isa();
    return has_amx(isa) && !tiles_permitted() ? best_isa() : isa;
}

void set_max_isa(cpu_isa isa) { given_cap = int(isa); }

void pretend_host_isa(cpu_isa isa) { pretended_features = unsigned(isa); }

cpu_isa isa_for_generated_code() {
    const cpu_isa isa = best_isa();
    supported(has_avx2(isa), "generated code needs AVX2, which the host or the ISA cap lacks");
    supported(can_generate_code(), "the system refuses executable memory");
    return isa;
}

std::string implementation_name(const char *family, cpu_isa isa) {
    for (const auto &known : known_isas)
        if (known.isa == isa) return text(family, ":", known.name);
    return family;
}

} // namespace kiln::impl::x64
