// A tensor's sizes, type and layout: what a memory::desc holds.
#pragma once

#include <array>

#include "common/tensor/packing.hpp"

namespace kiln::impl {

constexpr int max_ndims = 12;
using dims_t = std::array<dim_t, max_ndims>;

enum class layout_t { none, any, strided, packed };

struct tensor_t {
    int ndims = 0; // 0: the tensor is absent
    dims_t dims{}, padded_dims{};
    data_type_t type = data_type_t::undef;
    layout_t layout = layout_t::none;

    // Strided, in elements. A blocked axis has the stride of its blocks; the inner blocks are
    // listed outermost first, and are dense.
    dims_t strides{};
    dim_t offset0 = 0;
    int inner_blocks = 0;
    dims_t inner_sizes{}, inner_axes{};

    packing_t packing;

    // Field by field; same_tensor() tells whether two describe the same memory.
    bool operator==(const tensor_t &) const = default;

    bool is_absent() const { return ndims == 0; }
    bool is_any() const { return layout == layout_t::any; }
    bool is_packed() const { return layout == layout_t::packed; }
    bool is_plain() const { return layout == layout_t::strided && inner_blocks == 0; }
    dim_t elements() const;

    // What `index` on `axis` adds to an element's offset. offset0 is not part of it.
    dim_t offset_along(int axis, dim_t index) const;

    // The same sizes and type in another layout.
    tensor_t as_row_major() const;
    tensor_t as_channels_last() const; // axis 1 innermost
    tensor_t as_packed(const packing_t &packed) const;
};

} // namespace kiln::impl
