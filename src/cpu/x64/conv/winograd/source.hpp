// One thread's transforms of the source, a slab at a time.
#pragma once

#include "cpu/x64/conv/winograd/conf.hpp"
#include "cpu/x64/conv/winograd/lookahead.hpp"

namespace kiln::impl::x64::winograd {

struct source_kernels_t {
    explicit source_kernels_t(const conf_t &conf);

    stager_t stager;
    kernel_t<forward_args_t> forward;
};

class source_transformer_t {
public:
    // Each byte of the padding holds `padding_value`.
    source_transformer_t(const conf_t &conf, const source_kernels_t &kernels,
                         const stage_operands_t &operands, int padding_value);

    void transform(const slab_t &slab, dim_t group, char *to);
    lookahead_t lookahead(const slab_t &slab, dim_t group, dim_t turns) const;

private:
    box_t inputs_of(const slab_t &slab, dim_t group) const;
    void locate(const slab_t &slab, dim_t group);
    void transform_row(point_t at, range_t tiles, char *to) const;

    const conf_t &conf_;
    const source_kernels_t &kernels_;
    const forward_problem_t &p_;
    const geometry_t &g_;

    const located_view_t src_;
    char *staged_, *padding_;
    located_view_t slab_source_; // the caller's source, or the staged slab
    dim_t first_channel_ = 0;    // of the group
};

} // namespace kiln::impl::x64::winograd
