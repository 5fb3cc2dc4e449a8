// The probe of a core's issue slots, and the rule that reads it.
#include "sharing.hpp"

#include "instance.hpp"

#include <algorithm>
#include <cstdio>
#include <omp.h>

namespace benchdnn {
namespace {

constexpr int probe_iterations = 1000;

// Twelve multiply-adds take six cycles, and with their no-ops need more than ten slots in each.
constexpr int wide_instructions = 12 * 6 + 1;

void run_wide_loop() {
    int left = probe_iterations;
    asm volatile("vzeroall\n.p2align 6\n1:\n.irp r,0,1,2,3,4,5,6,7,8,9,10,11\n"
                 "vfmadd231ps %%ymm14,%%ymm15,%%ymm\\r\n.rept 5\n.byte 0x0f,0x1f,0x00\n.endr\n"
                 ".endr\ndec %0\njnz 1b\nvzeroupper"
                 : "+r"(left)
                 :
                 : "cc", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8",
                   "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
}

// The clock of the core: each multiplication waits three cycles for the one before, on every CPU
// with FMA from Haswell and Zen on, and whatever the sibling thread does.
constexpr int chain_cycles = 4 * 3;

void run_chain() {
    int left = probe_iterations, value = 1;
    asm volatile("1:\n.rept 4\nimul %1,%1\n.endr\ndec %0\njnz 1b"
                 : "+r"(left), "+r"(value)
                 :
                 : "cc");
}

// The least of three leaves out interrupts.
double seconds_of(void (*loop)()) {
    double least = 1;
    for (int attempt = 0; attempt < 3; ++attempt) {
        const double start = seconds_now();
        loop();
        least = std::min(least, seconds_now() - start);
    }
    return least;
}

} // namespace

std::vector<double> probe_cores() {
    if (!__builtin_cpu_supports("fma")) return {};
    std::vector<double> rates(omp_get_max_threads());
#pragma omp parallel for
    for (std::size_t thread = 0; thread < rates.size(); ++thread) {
        const double wide = seconds_of(run_wide_loop);
        rates[thread] = wide_instructions * seconds_of(run_chain) / (chain_cycles * wide);
    }
    return rates;
}

double sharing_judge_t::note(const std::vector<double> &rates) {
    rates_.insert(rates_.end(), rates.begin(), rates.end());
    return rates.empty() ? 0 : *std::min_element(rates.begin(), rates.end());
}

// A whole core's rate is taken to be the 98th percentile, since the very highest are mismeasured,
// and to be at least 4, the width of the narrowest core with FMA that runs two threads.
double sharing_judge_t::threshold() const {
    if (rates_.empty()) return 0;
    std::vector<double> rates = rates_;
    const auto high = rates.begin() + std::ptrdiff_t((rates.size() - 1) * 98 / 100);
    std::nth_element(rates.begin(), high, rates.end());
    return 0.85 * std::max(*high, 4.0);
}

std::string sharing_judge_t::summary() const {
    const double least = threshold();
    const auto shared = std::ranges::count_if(rates_, [&](double rate) { return rate < least; });
    char text[128];
    std::snprintf(text, sizeof text,
                  "a core was shared in %.0f%% of the probes: under %.1f instructions a cycle",
                  100 * double(shared) / double(rates_.size()), least);
    return text;
}

} // namespace benchdnn
