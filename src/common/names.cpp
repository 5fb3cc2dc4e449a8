// Tables of names.
#include "common/names.hpp"

#include <initializer_list>
#include <utility>

#include "common/error.hpp"
#include "common/problem/arguments.hpp"

namespace kiln::impl {

std::string name_of(argument_name_t argument) {
    const int id = argument.id, post_op_step = arg::post_op(0, 0);
    if (id >= post_op_step)
        return text("post-op ", id / post_op_step - 1, "'s ", argument_name_t{id % post_op_step});
    if (id >= arg::depthwise(0))
        return text("fused depthwise ", argument_name_t{id - arg::depthwise(0)});
    if (id >= arg::zero_points(0))
        return text(argument_name_t{id - arg::zero_points(0)}, " zero points");
    if (id >= arg::scales(0)) return text(argument_name_t{id - arg::scales(0)}, " scales");
    if (id >= arg::multiple_src(0)) return text("src ", id - arg::multiple_src(0));
    static constexpr std::pair<int, const char *> names[] = {
        {arg::src, "src"},
        {arg::src_1, "src_1"},
        {arg::src_2, "src_2"},
        {arg::dst, "dst"},
        {arg::weights, "weights"},
        {arg::bias, "bias"},
        {arg::mean, "mean"},
        {arg::variance, "variance"},
        {arg::scale, "scale"},
        {arg::shift, "shift"},
        {arg::scratchpad, "scratchpad"},
        {arg::queries, "queries"},
        {arg::keys, "keys"},
        {arg::values, "values"},
        {arg::mask, "mask"},
        {arg::diff_src, "diff_src"},
        {arg::diff_dst, "diff_dst"},
        {arg::diff_weights, "diff_weights"},
        {arg::diff_bias, "diff_bias"},
    };
    for (const auto &[known, name] : names)
        if (known == id) return name;
    return text("argument ", id);
}

std::string name_of(algorithm_name_t name) {
    std::string found = text("algorithm ", int(name.alg));
    // Algorithms that are numbered in a row from `first`.
    const auto run = [&](algorithm first, const char *prefix,
                         std::initializer_list<const char *> names, const char *suffix = "") {
        const auto index = size_t(name.alg) - size_t(first);
        if (index < names.size()) found = text(prefix, names.begin()[index], suffix);
    };
    using enum algorithm;
    run(undef, "", {"undef"});
    run(convolution_direct, "convolution_", {"direct", "winograd", "auto"});
    run(deconvolution_direct, "deconvolution_", {"direct", "winograd"});
    run(eltwise_relu, "eltwise_",
        {"relu",      "tanh",        "elu",      "square",   "abs",       "sqrt",  "linear",
         "soft_relu", "hardsigmoid", "logistic", "exp",      "gelu_tanh", "swish", "log",
         "clip",      "clip_v2",     "pow",      "gelu_erf", "round",     "mish",  "hardswish"});
    run(eltwise_relu_use_dst_for_bwd, "eltwise_",
        {"relu", "tanh", "elu", "sqrt", "logistic", "exp", "clip_v2"}, "_use_dst_for_bwd");
    run(pooling_max, "pooling_", {"max"});
    run(pooling_avg_include_padding, "pooling_", {"avg_include_padding"});
    run(pooling_avg_exclude_padding, "pooling_", {"avg_exclude_padding"});
    run(binary_add, "binary_",
        {"add", "mul", "max", "min", "div", "sub", "ge", "gt", "le", "lt", "eq", "ne", "select"});
    run(resampling_nearest, "resampling_", {"nearest", "linear"});
    run(lrn_across_channels, "lrn_", {"across_channels"});
    run(lrn_within_channel, "lrn_", {"within_channel"});
    run(reduction_max, "reduction_",
        {"max", "min", "sum", "mul", "mean", "norm_lp_max", "norm_lp_sum", "norm_lp_power_p_max",
         "norm_lp_power_p_sum"});
    run(softmax_accurate, "softmax_", {"accurate", "log"});
    return found;
}

std::string name_of(direction_name_t name) {
    switch (name.prop) {
    case prop_kind::undef: return "undef";
    case prop_kind::forward_training: return "forward_training";
    case prop_kind::forward_inference: return "forward_inference";
    case prop_kind::backward: return "backward";
    case prop_kind::backward_data: return "backward_data";
    case prop_kind::backward_weights: return "backward_weights";
    case prop_kind::backward_bias: return "backward_bias";
    }
    return text(int(name.prop));
}

std::string name_of(post_op_t::kind_t kind) {
    constexpr std::array names = {"sum", "eltwise", "binary", "prelu", "convolution"};
    return names[size_t(kind)];
}

} // namespace kiln::impl
