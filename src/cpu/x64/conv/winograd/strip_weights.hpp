// One thread's access to the taps of each strip, and to their transform wherever that is.
#pragma once

#include "cpu/x64/conv/winograd/conf.hpp"

namespace kiln::impl::x64::winograd {

struct strip_t {
    dim_t index = 0, group = 0;
    range_t channels; // among all of dst
    range_t columns;  // in its panel, in whole vectors
    const char *panel = nullptr;
};

// The transformed weights of one chunk of a strip.
struct matrices_t {
    const char *first;
    dim_t row_bytes, depth_bytes;
};

class strip_weights_t {
public:
    strip_weights_t(const conf_t &conf, const panel_transform_t &transform,
                    const stage_operands_t &operands);

    // Strips of this block can be asked for until the next is entered.
    void enter(range_t block);
    strip_t strip(dim_t index) const;

    // Transforms the weights, if they are not there yet.
    matrices_t fetch(const strip_t &strip, const chunk_t &chunk);
    // Where they are, or will be.
    matrices_t locate(const strip_t &strip, const chunk_t &chunk) const;

private:
    dim_t panel_of(dim_t strip) const;
    char *place_of(const strip_t &strip) const;

    const conf_t &conf_;
    const geometry_t &g_;
    const blocking_t &b_;
    const panel_transform_t &transform_;
    const dim_t group_strips_;
    weights_reader_t &reader_;
    char *buffer_;
    dim_t *held_;
    range_t block_;
    dim_t first_panel_ = 0;
    const char *panels_ = nullptr;
};

} // namespace kiln::impl::x64::winograd
