// Sums diff_dst over pixels, block by block, while the products have each block in the cache.
#pragma once

#include "cpu/x64/conv/backward_weights/kernels.hpp"
#include "cpu/x64/copy/box_copier.hpp"

namespace kiln::impl::x64::backward_weights {

class bias_gradient_t {
public:
    explicit bias_gradient_t(const conf_t &conf);

    static dim_t staging_bytes(const conf_t &conf);

    // Part `part` of the channels, in whole panels.
    range_t channels(int parts, int part) const;
    // Adds the pixels of diff_dst that belong to this block of y's, to a sum for each channel.
    void add(const char *diff_dst, box_t block, range_t channels, double *sums,
             char *staging) const;

private:
    box_t pixels_of(box_t block) const;
    void add_panel(const char *first, const view_t &view, const point_t &extent,
                   double *sums) const;
    void add_box(const char *diff_dst, const box_t &box, double *sums, char *staging) const;

    problem_t p_;
    view_t view_;
    dim_t channels_;
    span_kernels_t kernels_;
    box_copier_t copy_;
};

} // namespace kiln::impl::x64::backward_weights
