// Copies a nest of strided loops: it merges them, and gives the inner three to the best kernel.
#pragma once

#include "cpu/x64/copy/copy_kernels.hpp"
#include "cpu/x64/copy/index_map.hpp"

namespace kiln::impl::x64 {

class nest_copier_t {
public:
    nest_copier_t() = default;
    // Copies any nest right, and those fast that it was told to expect.
    explicit nest_copier_t(const element_conf_t &element);

    // Fetches the kernels for nests with strides like these.
    void expect(const copy_nest_t &nest);
    void expect(std::span<const copy_range_t> ranges);
    // Allows the padding of pixels in the destination to be zeroed, where that is faster.
    void expect(channel_padding_t padding, colours_t colours);

    // For runs that are gathered from the first `count` of every `width` elements of the source.
    void expect_picking(dim_t width, dim_t count);

    void operator()(const char *from, char *to, const copy_nest_t &nest,
                    const term_values_t *terms = nullptr) const;
    void operator()(const char *from, char *to, std::span<const copy_range_t> ranges,
                    const term_values_t *terms = nullptr) const;

private:
    void transpose(const copy_args_t &args) const;
    bool pads(const copy_args_t &args, colours_t colours) const;

    element_conf_t element_;
    dim_t from_size_ = 0, to_size_ = 0;
    copy_kernel_t run_, broadcast_, transpose_, interleave_, deinterleave_, pad_;
    dim_t interleaved_width_ = 0, deinterleaved_width_ = 0, picked_count_ = 0;
    channel_padding_t padding_;
    colours_t colours_ = colours_t::by_pixel;
};

} // namespace kiln::impl::x64
