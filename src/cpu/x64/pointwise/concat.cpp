// Concat cuts the destination into slices, and copies into each what the sources have of it.
#include <numeric>

#include "common/runtime/threading.hpp"
#include "common/tensor/layout.hpp"
#include "cpu/x64/copy/nest_copier.hpp"
#include "cpu/x64/pointwise/boxes.hpp"
#include "cpu/x64/pointwise/candidates.hpp"
#include "cpu/x64/pointwise/thin_concat.hpp"

namespace kiln::impl::x64 {
namespace {

// Sources that interleave in the destination find a slice of this size still in the cache.
constexpr dim_t slice_bytes = 128 << 10;

struct concat_conf_t {
    cpu_isa isa;
    concat_desc_t desc;
    attributes_t attributes;
    int threads = 1, sliced_axis = 0;
    dim_t block = 1, blocks = 1, slices = 1; // slices hold whole blocks of the sliced axis
};

std::vector<index_map_t> maps_of(const tensor_t &tensor) {
    std::vector<index_map_t> maps;
    maps.reserve(tensor.ndims);
    for (int axis = 0; axis < tensor.ndims; ++axis) maps.emplace_back(tensor, std::span(&axis, 1));
    return maps;
}

class concat_t : public executor_t {
public:
    explicit concat_t(const concat_conf_t &conf) : conf_(conf), dst_maps_(maps_of(conf.desc.dst)) {
        const tensor_t &dst = conf.desc.dst;
        dim_t start = 0;
        for (int i = 0; const tensor_t &src : conf.desc.srcs) {
            const int argument = arg::multiple_src(i++);
            if (is_empty(src)) continue;
            const terms_t terms = conf.attributes.has_scales(argument) ? 1U << src_scale : 0;
            source_t &source = sources_.emplace_back(source_t{
                argument, start, src.dims, maps_of(src),
                nest_copier_t({conf.isa, src.type, dst.type, conversion_t::by_value, terms})});
            const ranges_t whole = ranges_of(source, {0, dst.dims[conf.sliced_axis]});
            source.copier.expect({whole.data(), dst_maps_.size()});
            start += src.dims[conf.desc.axis];
        }
    }

    void execute(const execution_t &execution) const override {
        parallel(execution, conf_.threads, conf_.slices, [&](range_t slices, int) {
            if (slices.begin == 0) zero_padding(conf_.desc.dst, execution.output(arg::dst));
            for (dim_t slice = slices.begin; slice < slices.end; ++slice) {
                const range_t blocks = split(conf_.blocks, conf_.slices, slice);
                for (const source_t &source : sources_)
                    copy(execution, source, {blocks.begin * conf_.block, blocks.end * conf_.block});
            }
        });
    }

private:
    using ranges_t = std::array<copy_range_t, max_ndims>;
    struct source_t {
        int argument;
        dim_t start; // on the axis of the concatenation
        dims_t dims;
        std::vector<index_map_t> maps;
        nest_copier_t copier;
    };

    ranges_t ranges_of(const source_t &source, range_t slice) const {
        ranges_t ranges{};
        for (int axis = 0; axis < conf_.desc.dst.ndims; ++axis) {
            const dim_t start = axis == conf_.desc.axis ? source.start : 0;
            range_t to{start, start + source.dims[axis]};
            if (axis == conf_.sliced_axis) to = intersection(to, slice);
            ranges[axis] = {&source.maps[axis], &dst_maps_[axis], to.begin - start, to.begin,
                            to.size()};
        }
        return ranges;
    }

    void copy(const execution_t &execution, const source_t &source, range_t slice) const {
        const ranges_t ranges = ranges_of(source, slice);
        if (ranges[conf_.sliced_axis].count <= 0) return;
        term_values_t terms{};
        if (conf_.attributes.has_scales(source.argument))
            terms[src_scale] = execution.value<float>(arg::scales(source.argument));
        source.copier(execution.input(source.argument), execution.output(arg::dst),
                      {ranges.data(), dst_maps_.size()}, &terms);
    }

    concat_conf_t conf_;
    std::vector<index_map_t> dst_maps_;
    std::vector<source_t> sources_;
};

// The outermost axis that the threads can share evenly enough, or else the longest.
int axis_to_slice(const tensor_t &dst, int threads) {
    std::vector<int> axes(dst.ndims);
    std::iota(axes.begin(), axes.end(), 0);
    std::ranges::stable_sort(axes, std::greater(), [&](int axis) { return dst.strides[axis]; });
    const auto blocks = [&](int axis) { return dst.dims[axis] / block_of(dst, axis); };
    for (const int axis : axes)
        if (blocks(axis) > 1 && (blocks(axis) % threads == 0 || blocks(axis) >= 4 * dim_t(threads)))
            return axis;
    return *std::ranges::max_element(axes, {}, blocks);
}

} // namespace

plan_t jit_concat(concat_desc_t &desc, const attributes_t &attributes) {
    if (std::optional<plan_t> thin = plan_thin_concat(desc, attributes)) return *thin;
    concat_conf_t conf{isa_for_generated_code(), desc, attributes};
    const dim_t bytes = desc.dst.elements() * size_of(desc.dst.type);
    conf.threads = threads_for_elements(bytes / 2, attributes.max_threads);
    conf.sliced_axis = axis_to_slice(desc.dst, conf.threads);
    conf.block = block_of(desc.dst, conf.sliced_axis);
    conf.blocks = div_up(desc.dst.dims[conf.sliced_axis], conf.block);
    conf.slices = std::min(round_up(div_up(bytes, slice_bytes), conf.threads), conf.blocks);
    return make_plan<concat_t>(implementation_name("jit_concat", conf.isa), {}, conf);
}

} // namespace kiln::impl::x64
