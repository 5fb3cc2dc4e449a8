// The portable epilogue: from a result in f32 or s32 to the stored element.
#pragma once

#include "cpu/ref/elements.hpp"

namespace kiln::impl::ref {

class output_t {
public:
    output_t(const execution_t &execution, const attributes_t &attributes, int id = arg::dst);

    const tensor_t &tensor() const { return dst_.tensor(); }

    // Applies the post-ops and dst's scale and zero point.
    void store(const dims_t &index, float x) const;
    // The same for an integer, which stays exact if nothing but a sum of scale 1 modifies it.
    void store_exact(const dims_t &index, int32_t x) const;
    // Copies an element, exactly where the types and attributes allow.
    void copy(const dims_t &index, const elements_t &from, const dims_t &from_index) const;

private:
    bool is_bare() const { return std::ranges::all_of(post_ops_, &post_op_t::is_void); }
    float apply(int position, const dims_t &index, float x) const;

    const execution_t &execution_;
    const std::vector<post_op_t> &post_ops_;
    elements_t dst_;
    quantization_t quantization_;
};

// Stores value(index) to every element of the tensor `id`.
template <typename value_t>
void store_each(const execution_t &execution, const attributes_t &attributes, int id,
                const value_t &value) {
    const output_t output(execution, attributes, id);
    for_each_index(execution, attributes.max_threads, output.tensor(),
                   [&](const dims_t &index) { output.store(index, value(index)); });
}

// The operands of a convolution or matrix product. sum_t is double, which stays accurate at any
// length, or uint32_t for s32 that wraps.
class product_t {
public:
    product_t(const execution_t &execution, const attributes_t &attributes, int src, int dst);

    // Applies the scales and the bias first.
    template <typename sum_t>
    void store(const dims_t &index, const dims_t &weights_index, const dims_t &bias_index,
               sum_t sum) const {
        float x = float(sum);
        if constexpr (std::is_integral_v<sum_t>) {
            if (!is_scaled() && !bias_) return output_.store_exact(index, int32_t(sum));
            x = float(int32_t(sum));
        }
        const float of_src = src_quantization_.scale(index),
                    of_weights = weights_quantization_.scale(weights_index);
        x = has_row_scales_ ? x * of_src * of_weights : x * (of_src * of_weights);
        output_.store(index, bias_ ? x + bias_.load(bias_index) : x);
    }

    // The factors, less their zero points.
    template <typename sum_t>
    sum_t src(const dims_t &index) const {
        return factor<sum_t>(src_, src_quantization_, index);
    }
    template <typename sum_t>
    sum_t weight(const dims_t &index) const {
        return factor<sum_t>(weights_, weights_quantization_, index);
    }

private:
    bool is_scaled() const {
        return src_quantization_.has_scales() || weights_quantization_.has_scales();
    }

    template <typename sum_t>
    static sum_t factor(const elements_t &of, const quantization_t &quantization,
                        const dims_t &index) {
        if constexpr (std::is_integral_v<sum_t>)
            return sum_t(of.load_exact(index)) - sum_t(quantization.zero_point(index));
        else
            return of.load(index);
    }

    elements_t src_, weights_, bias_;
    quantization_t src_quantization_, weights_quantization_;
    output_t output_;
    bool has_row_scales_;
};

} // namespace kiln::impl::ref
