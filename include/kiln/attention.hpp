// Scaled dot-product attention.
#pragma once

#include "kiln/attributes.hpp"

namespace kiln {

/// Which of S keys each of L queries may see, beside what a mask says.
enum class causal_mask {
    none,         ///< All of them.
    top_left,     ///< Query i sees the keys up to i, as under PyTorch's `is_causal`.
    bottom_right, ///< Query i sees the keys up to i + S - L: the queries are the newest tokens.
};

/// dst = softmax(scale * queries x keysᵀ + mask) x values, for each batch index and head. Its
/// scratch does not grow with the sequences, and a query that sees no key gives zeros. Not in
/// oneDNN.
///
/// | Argument         | Sizes                                                             |
/// |------------------|-------------------------------------------------------------------|
/// | KILN_ARG_QUERIES | B, H, L, D                                                        |
/// | KILN_ARG_KEYS    | B, G, S, D, where G divides H; H / G heads in a row share their keys |
/// | KILN_ARG_VALUES  | B, G, S, E                                                        |
/// | KILN_ARG_MASK    | B, H, L, S, of which any may be 1                                 |
/// | KILN_ARG_DST     | B, H, L, E                                                        |
///
/// Tensors are f32, bf16 or f16, with any strides; `any` is row-major. A mask of u8 or s8 is not
/// added, but hides the keys at which it is 0. src_desc() numbers the inputs in the order above.
struct attention_forward : primitive {
    /// The problem. kiln/primitive.hpp has its queries and errors; get_alpha() gives the scale.
    struct KILN_API primitive_desc : kiln::primitive_desc {
        /// An empty handle.
        primitive_desc() = default;
        /// From primitive::get_primitive_desc().
        primitive_desc(const impl::choice_t *pd)
            : kiln::primitive_desc(pd, primitive::kind::attention, prop_kind::undef) {}

        /// The mask may be the zero descriptor. The usual scale is 1 / sqrt(D).
        primitive_desc(const engine &aengine, const memory::desc &queries_desc,
                       const memory::desc &keys_desc, const memory::desc &values_desc,
                       const memory::desc &mask_desc, const memory::desc &dst_desc, float scale,
                       causal_mask causal = causal_mask::none,
                       const primitive_attr &attr = default_attr(), bool allow_empty = false);
    };

    /// An empty handle.
    attention_forward() = default;
    /// Generates the kernels of `pd`.
    attention_forward(const primitive_desc &pd) : primitive(pd) {}
};

} // namespace kiln
