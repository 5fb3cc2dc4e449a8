// The checks that the descriptors of several primitives share.
#pragma once

#include <initializer_list>

#include "common/error.hpp"
#include "common/names.hpp"
#include "common/problem/attributes.hpp"
#include "common/problem/descriptors.hpp"
#include "common/tensor/layout.hpp"

namespace kiln::impl {

constexpr bool is_float(data_type_t type) {
    return type == data_type_t::f32 || type == data_type_t::bf16 || type == data_type_t::f16;
}

void require_forward(prop_kind prop);
void require_algorithm(algorithm alg, std::initializer_list<algorithm> accepted);
void require_eltwise(algorithm alg, float alpha, float beta);
void require_binary(algorithm alg, const tensor_t &condition);

// Tensors are named by their argument number.

// Present, and of a type that kiln computes in.
void require_tensor(int id, const tensor_t &tensor);
// That, of known sizes, and packed only if it is weights.
void require_fixed_tensor(int id, const tensor_t &tensor);
void require_float(int id, const tensor_t &tensor);
void require_rank(int id, const tensor_t &tensor, int lowest, int highest);
void require_same_dims(int id, const tensor_t &tensor, int model_id, const tensor_t &model);
// The same size on one axis; a run-time size matches any.
void require_same_size(const char *what, int id, dim_t size, int model_id, dim_t model_size);
// Each axis has dst's size, or 1.
void require_broadcast(int id, const tensor_t &tensor, const tensor_t &dst);
// The types of the two factors of a convolution or matrix product.
void require_product_types(int src_id, const tensor_t &src, const tensor_t &weights);

// If `tensor` is `any`, it takes the layout of `model`; if that is `any` too, channels-last.
void default_layout(tensor_t &tensor, const tensor_t &model);

// Two fixed tensors of the same sizes. One that is `any` takes the layout of the other.
void check_pointwise(int src_id, tensor_t &src, int dst_id, tensor_t &dst);

// The lists that a user gives for a convolution or pooling.
struct window_t {
    sizes_t kernel, strides, dilations, padding_l, padding_r;
};

// The axes from src to dst. A transposed window slides over dst.
enum class slides_over_t { src, dst };
axes_t checked_axes(const window_t &window, const tensor_t &src, const tensor_t &dst,
                    slides_over_t input);

} // namespace kiln::impl
