// Each round exchanges parts between rows that lie twice as far apart.
#include "cpu/x64/jit/register_transpose.hpp"

#include <utility>

namespace kiln::impl::x64 {
namespace {

// Merges the lower parts of a and b into `low`, and the upper parts into b.
void exchange(jit_generator &g, int distance, const Vmm &low, const Vmm &a, const Vmm &b) {
    if (distance == 1) {
        g.vpunpckldq(low, a, b);
        g.vpunpckhdq(b, a, b);
    } else if (distance == 2) {
        g.vpunpcklqdq(low, a, b);
        g.vpunpckhqdq(b, a, b);
    } else if (g.is_avx512()) {
        g.vshufi32x4(zmm_of(low), zmm_of(a), zmm_of(b), 0x88);
        g.vshufi32x4(zmm_of(b), zmm_of(a), zmm_of(b), 0xdd);
    } else {
        g.vperm2i128(ymm_of(low), ymm_of(a), b, 0x20);
        g.vperm2i128(ymm_of(b), ymm_of(a), b, 0x31);
    }
}

} // namespace

void transpose_registers(jit_generator &g, std::vector<Vmm> &tile) {
    const int side = g.vector_lanes();
    for (int distance = 1; distance < side; distance *= 2) {
        for (int i = 0; i < side; ++i) {
            if ((i & distance) != 0) continue;
            exchange(g, distance, tile.back(), tile[i], tile[i + distance]);
            std::swap(tile[i], tile.back());
        }
        if (distance == 2)
            for (int i = 0; i < side; i += 4) std::swap(tile[i + 1], tile[i + 2]);
    }
}

} // namespace kiln::impl::x64
