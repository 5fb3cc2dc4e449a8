// Copies tiles with a reorder's scales, zero points and sum.
#pragma once

#include <optional>
#include <vector>

#include "common/problem/attributes.hpp"
#include "common/problem/descriptors.hpp"
#include "common/runtime/execution.hpp"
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

    // One thread's use of it in one execution.
    class worker_t {
    public:
        worker_t(const quantizer_t &quantizer, const execution_t &execution, float *scratch);

        // `input_ranges(i)` gives the ranges for operand i.
        template <typename input_ranges_t>
        void operator()(const input_ranges_t &input_ranges, ranges_t output_ranges, char *to) {
            for (size_t i = 0; i < quantizer_.inputs_.size(); ++i) read(i, input_ranges(i));
            write(output_ranges, to);
        }

    private:
        char *buffer(size_t i) const;
        void read(size_t i, ranges_t ranges);
        void write(ranges_t ranges, char *to);

        const quantizer_t &quantizer_;
        const execution_t &execution_;
        float *const scratch_;
        const term_values_t values_;
        tile_args_t args_;
        // The copy that last supplied each input, if it was one nest. Scales recur among tiles.
        std::array<std::optional<copy_nest_t>, tile_inputs> held_;
    };

private:
    quantization_conf_t conf_;
    dim_t lanes_, output_size_;
    std::vector<nest_copier_t> inputs_;
    nest_copier_t output_;
    kernel_t<tile_args_t> kernel_;
};

} // namespace kiln::impl::x64
