// Copies tiles with a reorder's scales, zero points and sum.
#pragma once

#include <vector>

#include "common/attributes.hpp"
#include "common/descriptors.hpp"
#include "common/execution.hpp"
#include "cpu/x64/copy/nest_copier.hpp"
#include "cpu/x64/reorder/tile_kernel.hpp"

namespace kiln::impl::x64 {

// A tensor that is read, on the axes of the source: along an axis outside its mask, at stride 0.
struct reorder_operand_t {
    int argument;
    int term; // that it supplies; the source itself has term_count
    tensor_t tensor;
};

struct quantization_conf_t {
    quantization_conf_t(const reorder_desc_t &desc, const attributes_t &attributes);

    // Terms of one value are applied within a copy. Any others are staged beside the source.
    bool is_staged() const { return operands.size() > 1; }
    dim_t scratch_floats() const { return tile_floats * dim_t(operands.size()); }
    term_values_t values(const execution_t &execution) const;

    static constexpr dim_t tile_floats = 4096; // the most that is staged at a time
    terms_t uniform_terms = 0;
    std::vector<reorder_operand_t> operands; // the source first
    float sum_scale = 1, sum_zero_point = 0;
};

class quantizer_t {
public:
    using ranges_t = std::span<const copy_range_t>;

    quantizer_t(cpu_isa isa, const quantization_conf_t &conf, data_type_t to);

    // Operand i is copied to a dense f32 tile, and from there the result to the destination.
    void expect_input(size_t i, ranges_t ranges) { inputs_[i].expect(ranges); }
    void expect_output(ranges_t ranges) { output_.expect(ranges); }

    // `input_ranges(i)` gives the ranges for operand i. They lie within `floats` of the tile.
    template <typename input_ranges_t>
    void operator()(const execution_t &execution, const term_values_t &values,
                    const input_ranges_t &input_ranges, dim_t floats, ranges_t output_ranges,
                    char *to, float *tiles) const {
        for (size_t i = 0; i < inputs_.size(); ++i)
            inputs_[i](execution.input(conf_.operands[i].argument),
                       reinterpret_cast<char *>(tiles + i * quantization_conf_t::tile_floats),
                       input_ranges(i));
        combine(values, floats, tiles);
        output_(reinterpret_cast<const char *>(tiles), to, output_ranges);
    }

private:
    void combine(const term_values_t &values, dim_t floats, float *tiles) const;

    quantization_conf_t conf_;
    std::vector<nest_copier_t> inputs_;
    nest_copier_t output_;
    kernel_t<tile_args_t> kernel_;
};

} // namespace kiln::impl::x64
