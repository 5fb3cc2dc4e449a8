// Making, comparing and describing the layouts of tensors.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "common/tensor/tensor.hpp"

namespace kiln::impl {

// No size, stride or element count is larger, so products with a type's size cannot overflow.
constexpr dim_t max_elements = dim_t(1) << 48;

using sizes_t = std::span<const dim_t>;
inline sizes_t dims_of(const tensor_t &tensor) {
    return {tensor.dims.data(), size_t(tensor.ndims)};
}

// These check their arguments. A spelling is that of a format tag, such as "aBcd16b".
tensor_t any_tensor(sizes_t dims, data_type_t type);
tensor_t with_spelling(tensor_t tensor, std::string_view spelling);
tensor_t with_strides(tensor_t tensor, sizes_t strides);
// Dense, with the order of axes and the blocks of `model`, which has the same rank.
tensor_t with_layout_of(const tensor_t &tensor, const tensor_t &model);

// The product of an axis's inner blocks.
dim_t block_of(const tensor_t &tensor, int axis);
bool has_runtime_sizes(const tensor_t &tensor);
bool is_empty(const tensor_t &tensor);
// What a buffer needs; there must be no run-time sizes.
dim_t bytes_of(const tensor_t &tensor);

bool same_dims(const tensor_t &a, const tensor_t &b);
// Equal but for the strides of axes that have one index only.
bool same_tensor(const tensor_t &a, const tensor_t &b);

// Steps through all indices below `ends`, the last axis fastest. False after the last.
bool advance(dims_t &index, const dims_t &ends, int ndims);
// Zeroes what blocks hold beyond the sizes. `data` is the first element.
void zero_padding(const tensor_t &tensor, char *data);

// For messages: "2x3x4", and "f32 2x3x4 acb".
std::string name_of_sizes(sizes_t sizes);
std::string name_of(const tensor_t &tensor);
struct shape_of {
    const tensor_t &tensor;
};
inline std::string name_of(const shape_of &shape) { return name_of_sizes(dims_of(shape.tensor)); }

} // namespace kiln::impl
