// Finds the host's family and caches.
#include "cpu/x64/machine/machine.hpp"

#include <cpuid.h>
#include <sched.h>

#include <algorithm>
#include <bit>
#include <fstream>

#include "common/error.hpp"
#include "cpu/x64/machine/tuning.hpp"

namespace kiln::impl::x64 {
namespace {

cpu_model_t host_model() {
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
    cpu_model_t cpu;
    __get_cpuid(0, &eax, &ebx, &ecx, &edx);
    if (ebx == signature_AMD_ebx) cpu.vendor = cpu_model_t::vendor_t::amd;
    if (ebx == signature_INTEL_ebx) cpu.vendor = cpu_model_t::vendor_t::intel;
    __get_cpuid(1, &eax, &ebx, &ecx, &edx);
    cpu.family = int((eax >> 8 & 0xf) + (eax >> 20 & 0xff));
    cpu.model = int((eax >> 4 & 0xf) | (eax >> 12 & 0xf0));
    cpu.is_hybrid = __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) != 0 && (edx >> 15 & 1) != 0;
    return cpu;
}

template <typename value_t>
value_t first_value_in(const std::string &path) {
    value_t value{};
    std::ifstream(path) >> value;
    return value;
}

// A mask of CPUs is written as hexadecimal words with commas between them.
int cpus_in(const std::string &path) {
    std::ifstream mask(path);
    int cpus = 0;
    for (unsigned word = 0; mask >> std::hex >> word; mask.ignore()) cpus += std::popcount(word);
    return std::max(cpus, 1);
}

// Sandboxes and some hypervisors hide the caches; the family's then stand in.
machine_t host_machine() {
    const tuning_t &tuning = tuning_of(host_model());
    const std::string cpu = text("/sys/devices/system/cpu/cpu", sched_getcpu());
    return {.isa = cpu_isa::isa_default,
            .l1_bytes = cache_bytes_per_core(cpu, 1).value_or(tuning.l1_bytes),
            .l2_bytes = cache_bytes_per_core(cpu, 2).value_or(tuning.l2_bytes),
            .threads = 1,
            .tuning = &tuning};
}

std::optional<machine_t> pretended_machine;

} // namespace

dim_t machine_t::last_cache_bytes() const { return tuning->last_cache_bytes; }

bool machine_t::multiplies_bf16() const {
    return has_bf16(isa) && tuning->bf16_dot_instructions <= 2;
}

double machine_t::pair_speedup() const {
    return has_avx512(isa) ? tuning->zmm_pair_speedup : tuning->ymm_pair_speedup;
}

machine_t machine_t::with_nominal_caches() const {
    machine_t nominal = *this;
    nominal.l1_bytes = tuning->l1_bytes;
    nominal.l2_bytes = tuning->l2_bytes;
    return nominal;
}

machine_t machine_t::for_work(double cycles) const {
    machine_t smaller = *this;
    smaller.threads = int(std::clamp<double>(cycles / tuning->team_cycles, 1, threads));
    // OpenMP wakes its whole team or nobody.
    if (cycles - cycles / smaller.threads < waking_cycles(threads)) smaller.threads = 1;
    return smaller;
}

double machine_t::waking_cycles(int woken) const {
    return woken > 1 ? tuning->team_cycles + (woken - 2) * tuning->team_thread_cycles : 0;
}

machine_t this_machine(int threads) {
    static const machine_t host = host_machine();
    machine_t machine = pretended_machine.value_or(host);
    machine.isa = isa_for_generated_code();
    machine.threads = threads;
    return machine;
}

std::optional<dim_t> cache_bytes_per_core(const std::string &cpu_folder, int level) {
    // A hypervisor may present all its CPUs as sharing one cache.
    constexpr int most_cores = 4;
    for (int index = 0;; ++index) {
        const std::string cache = text(cpu_folder, "/cache/index", index, "/");
        const int found = first_value_in<int>(cache + "level");
        if (found == 0) return {};
        if (found != level || first_value_in<std::string>(cache + "type") == "Instruction")
            continue;
        const auto kib = first_value_in<dim_t>(cache + "size");
        if (kib <= 0) return {};
        const int cores =
            cpus_in(cache + "shared_cpu_map") / cpus_in(cpu_folder + "/topology/thread_siblings");
        return (kib << 10) / std::clamp(cores, 1, level == 1 ? 1 : most_cores);
    }
}

void pretend_machine(const std::optional<machine_t> &machine) { pretended_machine = machine; }

} // namespace kiln::impl::x64
