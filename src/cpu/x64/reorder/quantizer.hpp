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
    int input; // of the tile kernel
    tensor_t tensor;
};

struct quantization_conf_t {
    quantization_conf_t(const reorder_desc_t &desc, const attributes_t &attributes);

    // Terms of one value are applied within a copy. Any others need the quantizer.
    bool has_operands() const { return operands.size() > 1; }
    dim_t scratch_floats() const { return tile_floats * dim_t(operands.size() + 1); }
    term_values_t values(const execution_t &execution) const;

    static constexpr dim_t tile_floats = 4096; // the most elements in a tile
    terms_t uniform_terms = 0;
    std::vector<reorder_operand_t> operands; // the source first
    float sum_scale = 1, sum_zero_point = 0;
};

// A tensor that has a tile's elements as the tile does is used in place. Others go through buffers.
class quantizer_t {
public:
    using ranges_t = std::span<const copy_range_t>;

    quantizer_t(cpu_isa isa, const quantization_conf_t &conf, data_type_t to);

    // The ranges copy operand i to a tile that starts at offset 0, or such a tile to `to`.
    void expect_input(size_t i, ranges_t ranges) { inputs_[i].expect(ranges); }
    void expect_output(ranges_t ranges) { output_.expect(ranges); }

    // `input_ranges(i)` gives the ranges for operand i.
    template <typename input_ranges_t>
    void operator()(const execution_t &execution, const term_values_t &values,
                    const input_ranges_t &input_ranges, ranges_t output_ranges, char *to,
                    float *scratch) const {
        tile_args_t args{{}, nullptr, 0, &values, conf_.sum_scale, conf_.sum_zero_point};
        for (size_t i = 0; i < inputs_.size(); ++i) {
            const reorder_operand_t &operand = conf_.operands[i];
            scratch = read(i, execution.input(operand.argument), input_ranges(i), scratch,
                           args.inputs[operand.input]);
        }
        write(args, output_ranges, to, reinterpret_cast<char *>(scratch));
    }

private:
    // Returns the rest of the scratch.
    float *read(size_t i, const char *from, ranges_t ranges, float *scratch,
                tile_input_t &input) const;
    void write(tile_args_t &args, ranges_t ranges, char *to, char *buffer) const;

    quantization_conf_t conf_;
    dim_t lanes_, output_size_;
    std::vector<nest_copier_t> inputs_;
    nest_copier_t output_;
    kernel_t<tile_args_t> kernel_;
};

} // namespace kiln::impl::x64
