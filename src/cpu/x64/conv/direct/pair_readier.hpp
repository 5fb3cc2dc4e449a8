// Readies the rows of a slab for paired products, a few at a time. Pairs have one tap and one
// group, so a row is the source of one output.
#pragma once

#include "cpu/x64/conv/direct/conf.hpp"
#include "cpu/x64/microkernel/pair_rows.hpp"

namespace kiln::impl::x64 {

class pair_readier_t {
public:
    pair_readier_t(const jit_conv_conf_t &conf, const kernel_t<pair_rows_args_t> &kernel,
                   char *scratch)
        : conf_(conf), kernel_(kernel), ready_(conf.source.recoded.get(scratch)) {}

    // Gives the window on the slab's ready rows. Those of the slab that is already open stay ready.
    // `panel` is any of the weights' panels, since each has the scales of the channels.
    window_t open(const window_t &source, const slab_t &slab, const char *panel);

    bool has_rows_left() const { return rows_left_ > 0; }
    dim_t source_row_bytes() const { return source_.output_bytes[3]; }
    // Gives where the source of the next row most likely lies.
    const char *ready(range_t rows);

private:
    const char *source_of(dim_t row) const;

    const jit_conv_conf_t &conf_;
    const kernel_t<pair_rows_args_t> &kernel_;
    char *const ready_;
    window_t source_{};
    slab_t slab_{};
    const char *channel_scales_ = nullptr;
    dim_t rows_left_ = 0;
};

} // namespace kiln::impl::x64
