// Carrying is Knuth's two-sum, which splits an addition into its f32 result and its exact error.
#include "cpu/x64/conv/backward_weights/long_sums.hpp"

#include <cmath>

namespace kiln::impl::x64::backward_weights {
namespace {

// Calls visit(index) for each of the job's sums.
template <typename visit_t>
void for_each_sum(const conf_t &c, const job_t &job, const visit_t &visit) {
    const auto column_of = [&](dim_t panel) {
        return panel / c.panels_per_span() * c.span_columns +
               panel % c.panels_per_span() * c.panel_width;
    };
    const range_t columns{column_of(job.panels.begin), column_of(job.panels.end)};
    // A matrix holds the sums of one tap, or for bf16 products those of one group.
    const dim_t width = c.takes_bf16() ? c.span_columns : c.p.groups * c.p.n;
    for (dim_t matrix = 0; matrix < (c.takes_bf16() ? c.p.groups : c.p.taps()); ++matrix) {
        const dim_t first = c.takes_bf16() ? matrix * width : 0;
        const range_t own = intersection({0, width}, {columns.begin - first, columns.end - first});
        for (dim_t row = job.rows.begin; row < job.rows.end; ++row) {
            const dim_t start = (matrix * c.rows + row) * width;
#pragma omp simd
            for (dim_t i = start + own.begin; i < start + own.end; ++i) visit(i);
        }
    }
}

} // namespace

dim_t round_blocks(const conf_t &c) {
    // So many additions of like terms err by about 4e-6, as do the pixels of a block.
    constexpr dim_t most_additions = 256, most_blocks = 64;
    // Folded taps add to a sum once for each set of valid taps that the block's pixels have.
    dim_t additions = 1;
    for (int axis = 0; axis < 3; ++axis)
        additions *= std::min(c.folded_taps(axis), c.block[depth_axis + axis]);
    return std::clamp<dim_t>(most_additions / additions, 1, most_blocks);
}

void start_carrying(const conf_t &c, const job_t &job, float *carried) {
    for_each_sum(c, job, [=](dim_t i) { carried[i] = 0; });
}

void carry(const conf_t &c, const job_t &job, float *carried) {
    unaligned_float_t *const sums = job.sums;
    for_each_sum(c, job, [=](dim_t i) {
        const float total = carried[i] + sums[i], taken = total - carried[i];
        const float error = (carried[i] - (total - taken)) + (sums[i] - taken);
        carried[i] = total;
        sums[i] = std::isnan(error) ? 0 : error; // as it is for an infinite total
    });
}

void finish_carrying(const conf_t &c, const job_t &job, const float *carried) {
    unaligned_float_t *const sums = job.sums;
    for_each_sum(c, job, [=](dim_t i) { sums[i] += carried[i]; });
}

} // namespace kiln::impl::x64::backward_weights
