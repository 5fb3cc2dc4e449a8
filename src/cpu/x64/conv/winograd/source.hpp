// One thread's transforms of the source, a slab at a time.
#pragma once

#include "cpu/x64/conv/winograd/conf.hpp"
#include "cpu/x64/conv/winograd/lookahead.hpp"

namespace kiln::impl::x64::winograd {

struct source_kernels_t {
    explicit source_kernels_t(const conf_t &conf);

    box_copier_t copier;
    kernel_t<forward_args_t> forward;
};

class source_transformer_t {
public:
    // Each byte of the padding holds `padding_value`.
    source_transformer_t(const conf_t &conf, const source_kernels_t &kernels,
                         const execution_t &execution, int thread, int padding_value);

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
    const dim_t size_;
    const char *src_;
    char *staged_, *padding_;
    view_t view_;                  // of the caller's source, or of the staged slab
    const char *origin_ = nullptr; // the address that the view's point zero would have
};

} // namespace kiln::impl::x64::winograd
