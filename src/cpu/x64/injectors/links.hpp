// The epilogue's chain in terms of a primitive's tensors, before their layouts are looked at.
#pragma once

#include "cpu/x64/injectors/epilogue.hpp"

namespace kiln::impl::x64 {

// Channels are the epilogue's columns. A primitive whose columns are another axis permutes or
// merges the axes of these tensors, and of the post-ops' operands, first.
struct output_desc_t {
    const tensor_t &dst;
    int dst_argument;
    data_type_t sums;     // f32 or s32
    const tensor_t &bias; // may be absent
};

// A tensor has dst's rank, or one axis of columns.
struct bound_tensor_t {
    int argument = 0;
    tensor_t tensor = {};
};

// What a step's factor is made of. An argument is 0 where there is none.
struct factor_t {
    float value = 1, shift = 0;
    std::array<int, 2> multipliers{};
    int divisor = 0;
    int zero_point = 0; // an s32, which stands for all the rest
};

// A binary link without an operand has its factor for one. A sum's operand has only a type.
struct link_t {
    step_t::kind_t kind;
    eltwise_t function = {};
    bound_tensor_t operand = {};
    factor_t factor = {};
    bound_tensor_t condition = {};
};

// The commonest links: x = a tensor, x = x op a tensor, and x = a function of x.
inline link_t load_link(const bound_tensor_t &source) { return {step_t::kind_t::load, {}, source}; }
inline link_t binary_link(algorithm alg, const bound_tensor_t &operand) {
    return {step_t::kind_t::binary, {alg}, operand};
}
inline link_t eltwise_link(algorithm alg, float alpha = 0, float beta = 0) {
    return {step_t::kind_t::eltwise, make_eltwise(alg, alpha, beta)};
}

// The scales of src and weights, the bias, the post-ops, and dst's scale and zero points. Any
// weights mask but 0 means one scale a column.
std::vector<link_t> links_of(const output_desc_t &desc, const attributes_t &attributes);

} // namespace kiln::impl::x64
