// Decodes bytes into a descriptor of any primitive, and judges what kiln makes of it.
#include "drawn_problems.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "memories.hpp"

namespace kiln::test {
namespace {

using dim = memory::dim;
using dims = memory::dims;

// Zeros, which also follow the last byte, give the plainest valid problem.
class decoder_t {
public:
    explicit decoder_t(std::span<const uint8_t> bytes) : bytes_(bytes) {}

    primitive_desc_base problem() {
        attr_.set_max_threads(pick({1, 2, 3, 64, 4096}));
        src_type_ = pick({f32, u8, bf16, s8, f32, f16});
        weights_type_ = src_type_ == u8 ? s8 : src_type_;
        dst_type_ = rarely() ? memory::data_type(below(18)) : pick({f32, src_type_});
        const int family = below(8);
        if (family < 3) return convolution();
        if (family < 5) return family == 3 ? product() : window();
        return pointwise();
    }

private:
    int below(int end) { return next_ < bytes_.size() ? bytes_[next_++] % end : 0; }
    bool rarely() { return below(32) == 31; }
    template <typename value_t>
    value_t pick(std::initializer_list<value_t> values) {
        return values.begin()[below(int(values.size()))];
    }

    dim number(dim least, int choices) {
        if (below(16) != 15) return least + below(choices);
        if (rarely()) return pick<dim>({-1, INT64_MAX, INT64_MIN, INT32_MIN});
        return (dim(1) << below(50)) - below(3) + 1 - below(2);
    }
    dim size(int choices = 9) { return rarely() ? 0 : number(1, choices); }

    // Creation may take time in proportion to a kernel or an axis of the output, so these are
    // either moderate or beyond the limit.
    static dim length(dim drawn) { return drawn > INT32_MAX ? drawn : drawn % (1 << 12); }

    // Overflow wraps, and kiln then has to refuse the result.
    static dim times_plus(dim a, dim b, dim c = 0) { return dim(uint64_t(a) * b + c); }

    desc tensor(const dims &sizes, memory::data_type type, bool may_be_any = true) {
        const int rank = int(sizes.size()), layout = below(8);
        if (layout < 3 && may_be_any) return {sizes, type, tag::any};
        if (layout == 3 && rank >= 3 && rank <= 5)
            return {sizes, type, std::array{tag::nCw8c, tag::nChw16c, tag::nCdhw8c}[rank - 3]};
        std::vector<int> order(rank);
        std::iota(order.rbegin(), order.rend(), 0);
        if (layout >= 5 && rank > 2) std::rotate(order.begin(), order.end() - 2, order.end() - 1);
        if (layout == 7) std::swap(order[0], order[below(rank)]);
        dims strides(rank);
        dim stride = 1;
        for (const int axis : order) {
            if (layout == 7) stride = times_plus(stride, 1, number(0, 2));
            strides[axis] = rarely() ? 0 : stride;
            stride = times_plus(stride, std::max<dim>(sizes[axis], 1));
        }
        const desc whole(sizes, type, strides);
        return rarely() ? whole.submemory_desc(sizes, dims(rank)).reshape(sizes) : whole;
    }

    dims broadcast(dims sizes) {
        for (dim &one : sizes) one = below(2) == 0 ? one : 1;
        return sizes;
    }

    const primitive_attr &attributes(const dims &dst) {
        post_ops ops;
        for (int left = rarely() ? 32 : pick({0, 0, 1, 2}); left > 0; --left) {
            const int kind = below(4);
            if (kind == 0) ops.append_eltwise(algorithm::eltwise_relu, float(below(2)) / 2, 0);
            if (kind == 1) ops.append_sum();
            if (kind == 2) ops.append_binary(algorithm::binary_add, tensor(broadcast(dst), f32));
            if (kind == 3) ops.append_prelu(below(4));
        }
        attr_.set_post_ops(ops);
        if (below(8) == 7) attr_.set_scales_mask(pick({KILN_ARG_SRC, KILN_ARG_WEIGHTS}), below(4));
        if (weights_type_ == s8 && below(2) == 1)
            attr_.set_zero_points_mask(pick({KILN_ARG_SRC, KILN_ARG_WEIGHTS}), below(4));
        return attr_;
    }

    // The sizes of two images, and a window that takes one to the other.
    struct window_t {
        dims in, out, kernel, strides{}, dilations{}, left{}, right{};
    };

    window_t slide(window_t w) {
        for (int axes = 1 + below(3); axes > 0; --axes) {
            const dim out = length(size()), kernel = length(number(1, 3)), stride = number(1, 2);
            const dim dilation = number(0, 2), in = size();
            const dim last = times_plus(kernel, dilation, times_plus(out, stride, kernel));
            const dim reach = times_plus(-1, stride, times_plus(-1, dilation, last));
            dim left = number(0, 2), right = number(0, 2);
            if (below(4) == 3) right = times_plus(-1, in, times_plus(-1, left, reach));
            w.in.push_back(times_plus(-1, right, times_plus(-1, left, reach)));
            w.out.push_back(out);
            w.kernel.push_back(kernel);
            w.strides.push_back(stride);
            w.dilations.push_back(dilation);
            w.left.push_back(left);
            w.right.push_back(right);
        }
        return w;
    }

    primitive_desc_base convolution() {
        const dim mb = size(2), groups = below(2) == 0 ? 1 : size(20);
        const dim ic = size(pick({40, 2})), oc = size(pick({40, 2}));
        const window_t w =
            slide({{mb, times_plus(groups, ic)}, {mb, times_plus(groups, oc)}, {groups, oc, ic}});
        const desc src = tensor(w.in, src_type_), dst = tensor(w.out, dst_type_);
        const desc weights = tensor(w.kernel, weights_type_);
        const desc bias = below(2) == 0 ? desc() : tensor({w.out[1]}, f32);
        const algorithm alg = pick({algorithm::convolution_direct, algorithm::convolution_auto});
        switch (below(5)) {
        case 2:
            return convolution_backward_data::primitive_desc(
                cpu, alg, src, weights, dst, w.strides, w.dilations, w.left, w.right, {}, attr_);
        case 3:
            return convolution_backward_weights::primitive_desc(cpu, alg, src, weights, bias, dst,
                                                                w.strides, w.dilations, w.left,
                                                                w.right, {}, attr_);
        case 4: {
            dims exchanged = w.kernel;
            std::swap(exchanged[1], exchanged[2]);
            const desc from = tensor(w.out, src_type_), with = tensor(exchanged, weights_type_);
            const desc to = tensor(w.in, dst_type_);
            return deconvolution_forward::primitive_desc(
                cpu, inference, algorithm::deconvolution_direct, from, with, to, w.strides,
                w.dilations, w.left, w.right, attributes(w.in));
        }
        default:
            return convolution_forward::primitive_desc(cpu, inference, alg, src, weights, bias, dst,
                                                       w.strides, w.dilations, w.left, w.right,
                                                       attributes(w.out));
        }
    }

    primitive_desc_base attention() {
        const dim batch = size(2), heads = size(2), sharing = size(2), queries = size(40),
                  keys = size(40);
        const dim depth = size(20), all_heads = times_plus(heads, sharing);
        const auto of = [&](dim head_count, dim length) {
            return tensor({batch, head_count, length, depth}, src_type_);
        };
        const desc from = of(all_heads, queries), known = of(heads, keys),
                   to = of(all_heads, queries);
        const dims scores = broadcast({batch, all_heads, queries, keys});
        const desc mask = below(2) == 0 ? desc() : tensor(scores, pick({f32, u8}));
        return attention_forward::primitive_desc(cpu, from, known, known, mask, to, 0.25F,
                                                 causal_mask(below(3)), attr_);
    }

    primitive_desc_base product() {
        if (below(4) == 3) return attention();
        const dim batch = size(3), m = size(40), n = size(70), k = size(70);
        const bool inner = below(3) == 2;
        const dims out = inner ? dims{m, n} : dims{batch, m, n};
        const desc src = tensor(inner ? dims{m, k, batch} : dims{batch, m, k}, src_type_);
        const desc weights =
            tensor(inner ? dims{n, k, batch} : dims{broadcast({batch})[0], k, n}, weights_type_);
        const desc dst = tensor(out, dst_type_);
        if (inner)
            return inner_product_forward::primitive_desc(cpu, inference, src, weights, dst,
                                                         attributes(out));
        const desc bias = below(2) == 0 ? desc() : tensor(broadcast(out), f32);
        return matmul::primitive_desc(cpu, src, weights, bias, dst, attributes(out));
    }

    primitive_desc_base window() {
        using enum algorithm;
        const dims first{size(2), size(40)};
        const window_t w = slide({first, first, {}});
        const desc src = tensor(w.in, src_type_), dst = tensor(w.out, dst_type_);
        const algorithm alg = pick({pooling_max, pooling_avg_include_padding, resampling_nearest,
                                    pooling_avg_exclude_padding, resampling_linear});
        if (alg >= resampling_nearest)
            return resampling_forward::primitive_desc(cpu, inference, alg, src, dst,
                                                      attributes(w.out));
        return pooling_forward::primitive_desc(cpu, inference, alg, src, dst, w.strides, w.kernel,
                                               w.dilations, w.left, w.right, attributes(w.out));
    }

    primitive_desc_base pointwise() {
        using enum algorithm;
        dims sizes(1 + below(pick({5, 5, 13})));
        for (dim &one : sizes) one = size(pick({2, 4, 20}));
        const int family = below(13), axis = below(int(sizes.size())) - int(rarely());
        const desc src = tensor(sizes, src_type_, false),
                   dst = tensor(sizes, dst_type_, family > 0);
        const desc other =
            tensor(family == 1 || family == 9 ? broadcast(sizes) : sizes, src_type_, false);
        switch (family) {
        case 0: return reorder::primitive_desc(cpu, src, cpu, dst, attributes(sizes));
        case 1: return binary::primitive_desc(cpu, binary_sub, src, other, dst, attributes(sizes));
        case 2: return sum::primitive_desc(cpu, dst, {1.F, 2.F}, {src, other}, attr_);
        case 3: return concat::primitive_desc(cpu, axis, {src, other}, attr_);
        case 4:
            return softmax_forward::primitive_desc(cpu, inference, softmax_log, src, dst, axis,
                                                   attributes(sizes));
        case 5:
            return batch_normalization_forward::primitive_desc(
                cpu, inference, src, dst, 4, normalization_flags::use_global_stats, attr_);
        case 6:
            return layer_normalization_forward::primitive_desc(
                cpu, inference, src, dst, 4, normalization_flags::none, attributes(sizes));
        case 7:
            return group_normalization_forward::primitive_desc(
                cpu, inference, src, dst, size(3), 4, normalization_flags::none, attributes(sizes));
        case 8: {
            const dims reduced = broadcast(sizes);
            const desc result = tensor(reduced, dst_type_);
            return reduction::primitive_desc(cpu, pick({reduction_max, reduction_mean}), src,
                                             result, 0, 0, attributes(reduced));
        }
        case 9: return prelu_forward::primitive_desc(cpu, inference, src, other, dst, attr_);
        case 10:
            return shuffle_forward::primitive_desc(cpu, inference, src, dst, axis, below(4), attr_);
        case 11: {
            const algorithm alg = pick({lrn_across_channels, lrn_within_channel});
            return lrn_forward::primitive_desc(cpu, inference, alg, src, dst, size(7), 0.5F, 0.75F,
                                               1, attr_);
        }
        default:
            return eltwise_forward::primitive_desc(cpu, inference, eltwise_abs, src, dst,
                                                   attributes(sizes));
        }
    }

    std::span<const uint8_t> bytes_;
    size_t next_ = 0;
    primitive_attr attr_;
    memory::data_type src_type_{}, weights_type_{}, dst_type_{};
};

double elements_of(const desc &tensor) {
    const dims sizes = tensor.get_padded_dims();
    return std::accumulate(sizes.begin(), sizes.end(), 1.0, std::multiplies<double>());
}

// Whether the portable path finishes it in milliseconds.
bool is_small(const primitive_desc_base &pd) {
    constexpr double most = 1 << 14;
    double taps = 1;
    for (const dim size : pd.get_kernel()) taps *= double(size);
    return taps < 100 && std::ranges::all_of(tensor_ids(pd), [&](int id) {
               const desc tensor = pd.query_md(query::exec_arg_md, id);
               const dims sizes = tensor.get_dims();
               return elements_of(tensor) <= most && double(tensor.get_size()) <= 64 * most &&
                      double(std::ranges::max(sizes)) <= most;
           });
}

// Every implementation gets the same small whole numbers, in the layouts that it chose.
std::vector<float> result_of(const primitive_desc_base &pd) {
    arguments args;
    for (const int id : tensor_ids(pd)) {
        const desc tensor = pd.query_md(query::exec_arg_md, id);
        const dims strides = tensor.get_strides();
        args[id] = memory(tensor, cpu);
        if (std::ranges::count(strides, 0) == 0)
            args[id] = holding(tensor, {1, 3, 0, 2, 2, 1, 0, 3, 1, 0, 2});
        else if (tensor.get_size() > 0)
            std::fill_n(args[id].map_data<char>(), tensor.get_size(), 0);
    }
    static const memory scales = holding({{1 << 14}, f32, tag::a}, {2, 1, 0.5F});
    static const memory zero_points = holding({{1 << 14}, s32, tag::a}, {1, 2, 0});
    for (const int id : {KILN_ARG_SRC, KILN_ARG_WEIGHTS}) {
        args[KILN_ARG_ATTR_SCALES | id] = scales;
        args[KILN_ARG_ATTR_ZERO_POINTS | id] = zero_points;
    }
    primitive(pd).execute(alone, args);
    return values_of(args.at(output_id(pd)));
}

std::string difference(const std::vector<float> &got, const std::vector<float> &wanted) {
    float largest = 1;
    for (const float value : wanted) largest = std::max(largest, std::abs(value));
    // Loose enough for one rounding to bf16 or to an integer.
    const bool whole = std::ranges::all_of(got, [](float x) { return x == std::floor(x); });
    for (size_t i = 0; i < got.size(); ++i)
        if (got[i] != wanted[i] && !(std::isnan(got[i]) && std::isnan(wanted[i])) &&
            !(std::abs(got[i] - wanted[i]) <= largest / 100 + float(whole)))
            return "element " + std::to_string(i) + " is " + std::to_string(got[i]) +
                   ", but the portable path gives " + std::to_string(wanted[i]);
    return "";
}

} // namespace

trial_t try_drawn_problem(std::span<const uint8_t> bytes, trial_t::step_t last) {
    if (bytes.empty()) return {};
    constexpr std::array isas = {cpu_isa::isa_default, cpu_isa::avx2, cpu_isa::avx512_core,
                                 cpu_isa::avx2_vnni};
    set_max_cpu_isa(isas[bytes[0] % isas.size()]);
    bytes = bytes.subspan(1);
    primitive_desc_base pd;
    try {
        pd = decoder_t(bytes).problem();
    } catch (const error &refusal) {
        const bool explained =
            refusal.status == status::invalid_arguments || refusal.status == status::unimplemented;
        return {trial_t::refused, explained ? "" : refusal.what()};
    }
    if (last == trial_t::described) return {last, ""};
    const std::string name = pd.impl_info_str();
    try {
        const primitive created(pd);
        if (!is_small(pd)) return {trial_t::created, ""};
        const dim scratch = pd.query_s64(query::memory_consumption_s64), plenty = 16 << 20;
        if (scratch > plenty * pd.get_primitive_attr().get_max_threads())
            return {trial_t::created, name + " wants " + std::to_string(scratch) + " of scratch"};
        if (scratch > plenty) return {trial_t::created, ""};

        const std::vector<float> got = result_of(pd);
        set_max_cpu_isa(cpu_isa::sse41);
        const std::string wrong = difference(got, result_of(decoder_t(bytes).problem()));
        return {trial_t::compared, wrong.empty() ? "" : name + ": " + wrong};
    } catch (const error &failure) {
        return {trial_t::created, name + ": " + failure.what()};
    }
}

} // namespace kiln::test
