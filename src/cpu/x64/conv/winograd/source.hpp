// One thread's transforms of the source, a slab at a time.
#pragma once

#include "cpu/x64/conv/winograd/conf.hpp"
#include "cpu/x64/conv/winograd/lookahead.hpp"
#include "cpu/x64/microkernel/pair_rows.hpp"

namespace kiln::impl::x64::winograd {

// The inputs of one slab and group that lie within the image: in place, or staged. Either way they
// are channels-last, and their pixels can be read in whole vectors.
struct slab_source_t {
    located_view_t view;
    box_t box;
};

struct source_kernels_t {
    explicit source_kernels_t(const conf_t &conf);

    stager_t stager;
    kernel_t<forward_args_t> forward;
    kernel_t<pair_rows_args_t> pair_chunk, pair_last_chunk;
};

class source_transformer_t {
public:
    // Each byte of the padding holds `padding_value`.
    source_transformer_t(const conf_t &conf, const source_kernels_t &kernels,
                         const stage_operands_t &operands, int padding_value);

    // The result lasts until the next call.
    const slab_source_t &locate(const slab_t &slab, dim_t group);
    // Transforms the slab that was last located.
    void transform(const slab_t &slab, char *to) const;
    // Readies one chunk of one position for paired products with that position's row of weights.
    void pair(char *position, dim_t tiles, dim_t chunk, const char *weights_row) const;

    lookahead_t lookahead(const slab_t &slab, dim_t group, dim_t turns) const;

private:
    box_t inputs_of(const slab_t &slab, dim_t group) const;
    void transform_row(const point_t &first, range_t tiles, char *to) const;
    void transform_run(point_t at, dim_t tiles, char *to) const;

    const conf_t &conf_;
    const source_kernels_t &kernels_;
    const forward_problem_t &p_;
    const geometry_t &g_;
    const std::array<dim_t, 2> segment_inputs_;

    const located_view_t src_;
    char *staged_, *padding_;
    slab_source_t located_;
};

} // namespace kiln::impl::x64::winograd
