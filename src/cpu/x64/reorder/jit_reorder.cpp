// The reorder between strided tensors: each tile is copied, directly or through the quantizer, and
// the destination's padding beside it is zeroed.
#include "cpu/x64/reorder/jit_reorder.hpp"

#include <optional>

#include "common/runtime/threading.hpp"
#include "cpu/x64/reorder/quantizer.hpp"
#include "cpu/x64/reorder/tiling.hpp"

namespace kiln::impl::x64 {
namespace {

constexpr dim_t direct_tile_bytes = 32 << 10; // of the wider side
constexpr dim_t bytes_per_thread = 64 << 10;  // less is done sooner than another thread starts

using maps_t = std::vector<index_map_t>;

struct reorder_conf_t {
    cpu_isa isa;
    tensor_t dst;
    quantization_conf_t quantization;
    tiling_t tiling;
    int threads;
    scratch_t<float> tiles;
};

// The ranges of a copy of one tile. Either side may be `buffer`, which holds just the tile.
class tile_ranges_t {
public:
    tile_ranges_t(const tile_t &tile, const maps_t &from, const maps_t &to, const maps_t &buffer)
        : count_(buffer.size()) {
        for (size_t i = 0; i < count_; ++i)
            ranges_[i] = {&from[i], &to[i], &from == &buffer ? 0 : tile[i].begin,
                          &to == &buffer ? 0 : tile[i].begin, tile[i].size()};
    }

    operator std::span<const copy_range_t>() const { return {ranges_.data(), count_}; }

private:
    std::array<copy_range_t, max_ndims> ranges_;
    size_t count_;
};

class reorder_executor_t : public executor_t {
public:
    explicit reorder_executor_t(const reorder_conf_t &conf)
        : conf_(conf), dst_(conf.tiling.maps(conf.dst)), nowhere_(dst_.size()) {
        for (const reorder_operand_t &operand : conf.quantization.operands)
            operands_.push_back(conf.tiling.maps(operand.tensor));
        dim_t stride = 1;
        for (const tiled_axis_t &axis : conf.tiling.axes()) {
            buffer_.emplace_back(stride);
            stride *= axis.tile;
            has_padding_ |= axis.padded_size > axis.size;
        }
        fetch_kernels();
    }

    void execute(const execution_t &execution) const override {
        const term_values_t values = conf_.quantization.values(execution);
        char *const dst = execution.output(arg::dst);
        parallel(execution, conf_.threads, conf_.tiling.tiles(), [&](range_t tiles, int thread) {
            std::optional<quantizer_t::worker_t> quantize;
            if (quantizer_)
                quantize.emplace(*quantizer_, execution, conf_.tiles.get(execution, thread));
            for (dim_t number = tiles.begin; number < tiles.end; ++number) {
                const tile_t tile = conf_.tiling.tile(number);
                if (quantize)
                    (*quantize)([&](size_t i) { return ranges(tile, operands_[i], buffer_); },
                                ranges(tile, buffer_, dst_), dst);
                else
                    copier_(execution.input(arg::src), dst, ranges(tile, operands_[0], dst_),
                            &values);
                if (has_padding_) zero_padding(tile, dst);
            }
        });
    }

private:
    tile_ranges_t ranges(const tile_t &tile, const maps_t &from, const maps_t &to) const {
        return {tile, from, to, buffer_};
    }

    void fetch_kernels() {
        const quantization_conf_t &quantization = conf_.quantization;
        const data_type_t type = conf_.dst.type;
        const tile_t first = conf_.tiling.tile(0);
        if (quantization.has_operands()) {
            quantizer_t &quantizer = quantizer_.emplace(conf_.isa, quantization, type);
            for (size_t i = 0; i < operands_.size(); ++i)
                quantizer.expect_input(i, ranges(first, operands_[i], buffer_));
            quantizer.expect_output(ranges(first, buffer_, dst_));
        } else {
            copier_ = nest_copier_t({conf_.isa, quantization.operands[0].tensor.type, type,
                                     conversion_t::by_value, quantization.uniform_terms});
            copier_.expect(ranges(first, operands_[0], dst_));
        }
        if (!has_padding_) return;
        zeroer_ = nest_copier_t({conf_.isa, type, type});
        copy_nest_t fill;
        fill.add({2, 0, 1});
        zeroer_.expect(fill);
    }

    // The last tile of an axis owns the padding behind it.
    void zero_padding(tile_t tile, char *dst) const {
        static constexpr std::array<char, 4> zero{};
        for (size_t i = 0; i < dst_.size(); ++i) {
            const tiled_axis_t &axis = conf_.tiling.axes()[i];
            if (tile[i].end != axis.size || axis.padded_size == axis.size) continue;
            tile_t padding = tile;
            padding[i] = {axis.size, axis.padded_size};
            zeroer_(zero.data(), dst, ranges(padding, nowhere_, dst_));
            tile[i].end = axis.padded_size;
        }
    }

    reorder_conf_t conf_;
    std::vector<maps_t> operands_;
    maps_t dst_, nowhere_, buffer_;
    bool has_padding_ = false;
    nest_copier_t copier_, zeroer_;
    std::optional<quantizer_t> quantizer_;
};

} // namespace

int reorder_threads(const reorder_desc_t &desc, const attributes_t &attributes, dim_t items) {
    const dim_t bytes = desc.src.elements() * (size_of(desc.src.type) + size_of(desc.dst.type));
    return int(
        std::clamp<dim_t>(items, 1, threads_for(bytes, bytes_per_thread, attributes.max_threads)));
}

plan_t jit_reorder(reorder_desc_t &desc, const attributes_t &attributes) {
    return nested_reorder(isa_for_generated_code(), desc, attributes);
}

plan_t nested_reorder(cpu_isa isa, reorder_desc_t &desc, const attributes_t &attributes) {
    if (desc.src.is_packed() || desc.dst.is_packed())
        return jit_packing_reorder(isa, desc, attributes);
    const quantization_conf_t quantization(desc, attributes);
    std::vector<tensor_t> read;
    for (const reorder_operand_t &operand : quantization.operands) read.push_back(operand.tensor);
    const dim_t wider = std::max(size_of(desc.src.type), size_of(desc.dst.type));
    const tiling_t tiling(desc.dst, read,
                          quantization.has_operands() ? quantization_conf_t::tile_floats
                                                      : direct_tile_bytes / wider);
    const int threads = reorder_threads(desc, attributes, tiling.tiles());
    scratchpad_t scratchpad;
    const auto tiles = scratchpad.book<float>(
        quantization.has_operands() ? quantization.scratch_floats() : 0, threads);
    return make_plan<reorder_executor_t>(
        implementation_name("jit_reorder", isa), scratchpad,
        reorder_conf_t{isa, desc.dst, quantization, tiling, threads, tiles});
}

} // namespace kiln::impl::x64
