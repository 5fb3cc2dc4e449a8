// The translation of a quantized problem into a primitive, and of PyTorch's weights into its own.
#include "quantized/packed.hpp"

#include <algorithm>
#include <numeric>

#include "common/error.hpp"
#include "common/runtime/team.hpp"
#include "kiln/convolution.hpp"
#include "kiln/reorder.hpp"
#include "kiln/threadpool.hpp"
#include "quantized/tensor.hpp"

namespace kiln::impl::quantized {
namespace {

using enum detail::data_type;

constexpr size_t most_recent = 16;

void append_addend(post_ops &chain, const memory::desc &addend) {
    using enum algorithm;
    if (addend.get_data_type() == f32) return chain.append_binary(binary_add, addend);
    const memory::desc one = list_desc(1, f32, addend.get_ndims());
    chain.append_binary(binary_mul, one);
    chain.append_binary(binary_add, addend);
    chain.append_binary(binary_sub, one);
    chain.append_binary(binary_mul, one);
}

// Activations always have a zero point, so that a change from 0 needs no other kernel.
primitive_attr attributes_of(const problem_t &p) {
    const auto mask = [&](size_t count) { return count == 1 ? 0 : p.shape.groups > 1 ? 3 : 1; };
    primitive_attr attr;
    attr.set_max_threads(p.threads);
    attr.set_scales_mask(KILN_ARG_SRC, 0);
    attr.set_zero_points_mask(KILN_ARG_SRC, 0);
    attr.set_scales_mask(KILN_ARG_WEIGHTS, mask(p.weight_scales));
    if (p.weight_zero_points > 0)
        attr.set_zero_points_mask(KILN_ARG_WEIGHTS, mask(p.weight_zero_points));
    if (p.dst.get_data_type() != f32) {
        attr.set_scales_mask(KILN_ARG_DST, 0);
        attr.set_zero_points_mask(KILN_ARG_DST, 0);
    }
    post_ops chain;
    if (!p.addend.is_zero()) append_addend(chain, p.addend);
    if (p.activation != algorithm::undef) chain.append_eltwise(p.activation, p.alpha, p.beta);
    attr.set_post_ops(chain);
    return attr;
}

primitive_desc describe(const problem_t &p, const memory::desc &weights, bool allow_empty = false,
                        algorithm wanted = algorithm::convolution_direct) {
    const shape_t &s = p.shape;
    const memory::desc bias = p.has_bias ? list_desc(s.output_channels, f32) : memory::desc();
    primitive_attr attr = attributes_of(p);
    // The direct packing must take any call, whatever KILN_ALGORITHMS says.
    if (wanted == algorithm::convolution_direct) attr.set_algorithms(algorithms::direct);
    const auto as = [&]<typename desc_t>(algorithm alg) -> primitive_desc {
        return desc_t(cpu_engine(), prop_kind::forward_inference, alg, p.src, weights, bias, p.dst,
                      s.strides, s.dilates, s.padding_l, s.padding_r, attr, allow_empty);
    };
    if (s.transposed)
        return as.operator()<deconvolution_forward::primitive_desc>(
            algorithm::deconvolution_direct);
    return as.operator()<convolution_forward::primitive_desc>(wanted);
}

// Empty unless Winograd is the faster algorithm.
primitive_desc describe_winograd(const problem_t &p, const memory::dims &weights) {
    const primitive_desc pd =
        describe(p, {weights, s8, memory::format_tag::any}, true, algorithm::convolution_auto);
    return pd && pd.get_algorithm() == algorithm::convolution_winograd ? pd : primitive_desc();
}

// The shortest side of the output along which Winograd has tiles to fill.
dim_t shortest_side(const problem_t &p) {
    const memory::dims dims = p.dst.get_dims(), &kernel = p.shape.kernel;
    dim_t side = INT64_MAX;
    for (size_t axis = kernel.size() == 3 ? 1 : 0; axis < kernel.size(); ++axis)
        if (kernel[axis] > 1) side = std::min(side, dims[axis + 2]);
    return side;
}

// The layout is chosen before any image is known, so by default for one of middling size.
problem_t typical_problem(const shape_t &shape, const api::weight_quantization &quantization,
                          dim_t outputs = 28) {
    memory::dims dims{1, shape.input_channels};
    for (size_t i = 0; i < shape.kernel.size(); ++i)
        dims.push_back(shape.transposed
                           ? outputs + shape.padding_l[i] + std::abs(shape.padding_r[i])
                           : (outputs - 1) * shape.strides[i] + 1 +
                                 (shape.kernel[i] - 1) * (shape.dilates[i] + 1));
    const auto activations = [](const memory::dims &sizes) {
        return dense_desc(sizes, u8, api::layout::channels_last);
    };
    return {.shape = shape,
            .src = activations(dims),
            .dst = activations(shape.output_dims(dims)),
            .addend = {},
            .weight_zero_points = zero_points_to_pass(quantization)};
}

void copy(const memory &from, const memory &to, const stream &on) {
    primitive_attr attr;
    attr.set_max_threads(on ? threads_of(on) : 1);
    reorder(from, to, attr).execute(on ? on : stream(cpu_engine()), from, to);
}

} // namespace

size_t zero_points_to_pass(const api::weight_quantization &quantization) {
    const std::vector<int32_t> &points = quantization.zero_points;
    return std::ranges::any_of(points, [](int32_t point) { return point != 0; }) ? points.size()
                                                                                 : 0;
}

int threads_of(const stream &on) {
    const auto *const pool = threadpool_interop::get_threadpool(on);
    return pool != nullptr ? std::max(pool->get_num_threads(), 1) : openmp_threads();
}

memory::desc list_desc(size_t count, memory::data_type type, size_t axes) {
    return {memory::dims(axes, dim_t(count)), type, memory::dims()};
}

packed_t::packed_t(const api::weights &weights, const shape_t &shape, const stream &on)
    : dims_(weights.values.get_desc().get_dims()), shape_(shape) {
    const memory::desc given = weights.values.get_desc();
    require(given.get_data_type() == s8, "the weights must be s8, but are ", given.get_data_type());
    check_quantization(weights.quantization, shape.output_channels);
    const memory plain = in_primitive_order(weights.values);
    const problem_t typical = typical_problem(shape, weights.quantization);
    const memory::dims dims = plain.get_desc().get_dims();
    const primitive_desc pd = describe(typical, {dims, s8, memory::format_tag::any});
    packed_ = memory(pd.weights_desc(), cpu_engine());
    copy(plain, packed_, on);
    const primitive_desc faster = describe_winograd(typical, dims);
    if (!faster) return;
    transformed_ = memory(faster.weights_desc(), cpu_engine());
    copy(plain, transformed_, on);
    // Comparing the algorithms takes too long to do for each new size.
    least_transformed_side_ = shortest_side(typical);
    for (const dim_t outputs : {20, 14, 10, 7, 4}) {
        const problem_t smaller = typical_problem(shape, weights.quantization, outputs);
        if (!describe_winograd(smaller, dims)) break;
        least_transformed_side_ = shortest_side(smaller);
    }
}

// The same buffer as [groups,] OC, IC and the kernel.
memory packed_t::in_primitive_order(const memory &values) const {
    memory::desc desc = values.get_desc();
    const int first = shape_.groups > 1 ? 1 : 0;
    if (shape_.groups > 1) {
        memory::dims grouped = dims_;
        grouped[0] /= shape_.groups;
        grouped.insert(grouped.begin(), shape_.groups);
        desc = desc.reshape(grouped);
    }
    if (shape_.transposed) {
        std::vector<int> order(desc.get_ndims());
        std::iota(order.begin(), order.end(), 0);
        std::swap(order[first], order[first + 1]);
        desc = desc.permute_axes(order);
    }
    return {desc, cpu_engine(), values.get_data_handle()};
}

memory packed_t::unpack(const stream &on) const {
    memory values({dims_, s8, memory::dims()}, cpu_engine());
    copy(packed_, in_primitive_order(values), on);
    return values;
}

// Both algorithms give the same bytes, so each problem may take the faster.
packed_t::kernel_t packed_t::make_kernel(const problem_t &problem) const {
    if (transformed_ && shortest_side(problem) >= least_transformed_side_)
        if (const primitive_desc pd =
                describe(problem, transformed_.get_desc(), true, algorithm::convolution_winograd))
            return {primitive(pd), transformed_};
    return {primitive(describe(problem, packed_.get_desc())), packed_};
}

packed_t::kernel_t packed_t::kernel_for(const problem_t &problem) const {
    std::unique_lock lock(mutex_);
    auto found = std::ranges::find(recent_, problem, &entry_t::problem);
    if (found == recent_.end()) {
        lock.unlock();
        entry_t made{problem, make_kernel(problem)};
        lock.lock();
        if (recent_.size() == most_recent) recent_.pop_back();
        found = recent_.insert(recent_.begin(), std::move(made));
    }
    recent_.splice(recent_.begin(), recent_, found);
    return found->kernel;
}

} // namespace kiln::impl::quantized
