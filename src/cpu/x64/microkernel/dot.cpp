// Chooses the width of the weights' panels.
#include "cpu/x64/microkernel/dot.hpp"

namespace kiln::impl::x64 {
namespace {

// Cycles a row and step. Loads are charged a little even where they hide behind the products.
double row_cycles(cpu_isa isa, dot_t dot, int vectors) {
    if (vectors == 0) return 0;
    const int rows = tile_rows(isa, dot, vectors);
    return (step_cycles(rows, vectors) + 0.25 * (rows + 2 * vectors)) / rows;
}

} // namespace

packing_t packing_for(cpu_isa isa, dot_t dot, data_type_t element, packing_t sizes) {
    const dim_t vectors = div_up(sizes.n, vector_lanes(isa));
    const auto cycles = [&](int width) {
        const dim_t whole_panels = vectors / width;
        return double(whole_panels) * row_cycles(isa, dot, width) +
               row_cycles(isa, dot, int(vectors % width));
    };
    // A matrix is kept in f16 for the sake of few rows, so there the wider panel wins a tie.
    const double allowance = element == data_type_t::f16 && sizes.taps == 1 ? 1.001 : 1;
    int best = 1;
    for (int width = 2; width <= std::min<dim_t>(vectors, has_avx512(isa) ? 4 : 3); ++width)
        if (tile_rows(isa, dot, width) >= 4 && cycles(width) < allowance * cycles(best))
            best = width;

    sizes.element = element;
    sizes.v = sizes.k_multiple = values_per_step(dot);
    sizes.n_block = best * vector_lanes(isa);
    sizes.has_sums = is_integer(element);
    return sizes;
}

// A tap must be whole rounds of the unrolled loop, so that each channel keeps its lane, and the sum
// its rounding, when taps run as one.
int shared_steps(const packing_t &packing, int lanes) {
    constexpr dim_t least = 16; // to repay the adding up of the lanes
    const dim_t steps = packing.padded_k() / packing.v;
    if (packing.k < least / 2 || packing.taps * steps < least || steps % reduction_unroll != 0)
        return 1;
    return 4 * packing.n <= lanes ? 4 : 2 * packing.n <= lanes ? 2 : 1;
}

} // namespace kiln::impl::x64
