// The sizes of a panel's transform, and the chunks that keep integer sums exact.
#include "cpu/x64/weights/transform_layout.hpp"

#include <bit>

namespace kiln::impl::x64::winograd {
namespace {

// The gain's even part costs the top bits of a sum.
chunks_t exact_chunks(const schemes_t &schemes, dim_t depths, dim_t steps) {
    const auto gain = unsigned(schemes[0].gain() * schemes[1].gain());
    const dim_t largest_sum = INT32_MAX >> std::countr_zero(gain);
    const dim_t largest_step = dim_t(schemes[0].kernel) * schemes[1].kernel * 2 * 128 * 128;
    const dim_t most = largest_sum / largest_step;
    const dim_t chunk_depths = div_up(depths, div_up(depths, most));
    return {depths, steps, chunk_depths, div_up(steps, div_up(steps, most / chunk_depths))};
}

// The microkernel has no register for the second piece beside the rows of a tile of three vectors.
int pieces_of(const packing_t &packing) {
    if (packing.winograd.has_pairs) return 1;
    const bool ends_in_three_vectors = div_up(packing.n % 64, 16) == 3;
    return packing.n_block == 64 && !is_integer(packing.element) && !ends_in_three_vectors ? 2 : 1;
}

} // namespace

chunk_t chunks_t::operator[](dim_t index) const {
    const dim_t across = div_up(steps, chunk_steps);
    const dim_t depth = index / across * chunk_depths, step = index % across * chunk_steps;
    return {{depth, std::min(depth + chunk_depths, depths)},
            {step, std::min(step + chunk_steps, steps)}};
}

transform_layout_t::transform_layout_t(const packing_t &packing)
    : segment_steps(div_up(packing.k, packing.v)), scales_offset(packing.transform_offset()),
      step_bytes(dim_t(packing.n_block) * 4 / pieces_of(packing)),
      panels(packing.panels_per_run()) {
    const schemes_t schemes = schemes_of(packing);
    const auto &[height, width] = schemes;
    const bool is_exact = is_integer(packing.element);
    const dim_t depths = packing.taps / height.kernel / width.kernel;
    const dim_t steps = segment_steps * height.segments * width.segments;
    rows = dim_t(height.weights()) * width.weights();
    chunks =
        is_exact ? exact_chunks(schemes, depths, steps) : chunks_t{depths, steps, depths, steps};

    piece_bytes = depths * steps * step_bytes;
    const dim_t terms_bytes =
        is_exact ? chunks.count() * step_bytes : paired(0).float_terms_bytes();
    row_bytes = transform_row_bytes(pieces_of(packing) * piece_bytes +
                                    (packing.winograd.has_pairs ? terms_bytes : 0));
    rows_offset = scales_offset + (is_exact ? 0 : round_up(packing.k * 4, 64));
    panel_bytes = rows_offset + (packing.winograd.is_stored ? rows * row_bytes : 0);
}

paired_weights_t transform_layout_t::paired(dim_t chunk) const {
    const range_t steps = chunks[chunk].steps;
    return {.steps = steps.size(),
            .n_block = step_bytes / 4,
            .panels = panels,
            .panel_bytes = panel_bytes,
            .terms_offset = (chunks.steps - steps.begin + chunk) * step_bytes};
}

} // namespace kiln::impl::x64::winograd
