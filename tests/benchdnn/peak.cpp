// Measures the peak with loops of independent multiply-adds on registers.
#include "peak.hpp"

#include "instance.hpp"

#include <algorithm>

namespace benchdnn {
namespace {

constexpr int iterations = 50000, accumulators = 12;

// Repeats `body` on twelve accumulators \r, enough to hide the latency of two pipes.
#define PEAK_LOOP(body)                                                                            \
    [] {                                                                                           \
        int left = iterations;                                                                     \
        asm volatile("vzeroall\n1:\n.irp r,0,1,2,3,4,5,6,7,8,9,10,11\n" body                       \
                     "\n.endr\ndec %0\njnz 1b\nvzeroupper"                                         \
                     : "+r"(left)                                                                  \
                     :                                                                             \
                     : "cc", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7",       \
                       "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");      \
    }

struct loop_t {
    void (*run)() = nullptr;
    int products = 0; // in one repetition of the body
};

loop_t int8_loop(const std::string &isa) {
    if (isa == "avx2")
        return {PEAK_LOOP("vpmaddwd %%ymm14,%%ymm15,%%ymm13\nvpaddd %%ymm13,%%ymm\\r,%%ymm\\r"),
                16};
    if (isa == "avx2_vnni") return {PEAK_LOOP("%{vex%} vpdpbusd %%ymm14,%%ymm15,%%ymm\\r"), 32};
    if (isa == "avx512_core")
        return {PEAK_LOOP("vpmaddwd %%zmm14,%%zmm15,%%zmm13\nvpaddd %%zmm13,%%zmm\\r,%%zmm\\r"),
                32};
    return {PEAK_LOOP("vpdpbusd %%zmm14,%%zmm15,%%zmm\\r"), 64};
}

loop_t loop_for(const std::string &isa, type_t type) {
    const bool tiles = isa == "avx512_core_amx" && (is_integer(type) || type == type_t::bf16);
    if (tiles || !(isa.starts_with("avx2") || isa.starts_with("avx512"))) return {};
    if (is_integer(type)) return int8_loop(isa);
    if (type == type_t::bf16 && isa == "avx512_core_bf16")
        return {PEAK_LOOP("vdpbf16ps %%zmm14,%%zmm15,%%zmm\\r"), 32};
    if (isa.starts_with("avx2")) return {PEAK_LOOP("vfmadd231ps %%ymm14,%%ymm15,%%ymm\\r"), 8};
    return {PEAK_LOOP("vfmadd231ps %%zmm14,%%zmm15,%%zmm\\r"), 16};
}

} // namespace

double peak_rate(const std::string &isa, type_t type, int threads) {
    const loop_t loop = loop_for(isa, type);
    if (!loop.run) return 0;
    double best = 1e9;
    for (int round = 0; round < 10; ++round) {
        const double start = seconds_now();
#pragma omp parallel for num_threads(threads)
        for (int thread = 0; thread < threads; ++thread) loop.run();
        best = std::min(best, seconds_now() - start);
    }
    return 2.0 * loop.products * accumulators * iterations * threads / best;
}

} // namespace benchdnn
