// Translators of products, normalizations, reductions, pooling and resizing.
#include <cmath>

#include "translation.hpp"

namespace kiln::onnx {
namespace {

using graph::reduction_t;

void need_image(int64_t rank) {
    supported(rank >= 3 && rank <= 5, "it is not known to have one to three spatial axes");
}

attributes_t window_of(node_t &node) {
    attributes_t window{.strides = node.integers("strides"),
                        .dilations = node.integers("dilations")};
    const integers_t pads = node.integers("pads");
    const std::string rule = node.word("auto_pad", "NOTSET");
    if (rule == "SAME_UPPER" || rule == "SAME_LOWER") {
        window.padding =
            rule == "SAME_UPPER" ? graph::padding_t::same_upper : graph::padding_t::same_lower;
    } else if (rule != "VALID") {
        supported(rule == "NOTSET" || rule.empty(), "kiln lacks the auto_pad ", rule);
        const auto middle = pads.begin() + std::ssize(pads) / 2;
        window.pads_begin = {pads.begin(), middle};
        window.pads_end = {middle, pads.end()};
    }
    window.rounds_up = node.integer("ceil_mode", 0) != 0;
    // The specification and the CPU provider disagree on this one.
    supported(!window.rounds_up || rule != "VALID", "it has both ceil_mode and auto_pad VALID");
    return window;
}

void conv(node_t &node) {
    const int64_t rank = std::max(node.rank(0), node.rank(1));
    node.gives(convolve(node, node.floats(0), node.floats(1), node.floats(2), rank));
}

// Turns the sizes that a ConvTranspose asks for into pads.
void fit_output(node_t &node, const integers_t &wanted, attributes_t &window) {
    const auto at = [](const integers_t &list, size_t axis, int64_t otherwise) {
        return axis < list.size() ? list[axis] : otherwise;
    };
    const auto axes = size_t(node.rank(1) - 2);
    supported(wanted.size() == axes, "its output_shape is not that of the spatial axes");
    window.pads_begin = window.pads_end = integers_t(axes);
    window.output_padding.resize(axes);
    for (size_t axis = 0; axis < axes; axis++) {
        const int64_t size = node.size(0, 2 + axis), taps = node.size(1, 2 + axis);
        supported(size > 0 && taps > 0, "it has an output_shape, and sizes that change");
        const int64_t full = (size - 1) * at(window.strides, axis, 1) +
                             window.output_padding[axis] +
                             (taps - 1) * at(window.dilations, axis, 1) + 1;
        const int64_t excess = std::max<int64_t>(full - wanted[axis], 0);
        const bool is_upper = window.padding == graph::padding_t::same_upper;
        window.pads_begin[axis] = is_upper ? excess / 2 : excess - excess / 2;
        window.pads_end[axis] = excess - window.pads_begin[axis];
        window.output_padding[axis] += std::max<int64_t>(wanted[axis] - full, 0);
    }
    window.padding = graph::padding_t::given;
}

void conv_transpose(node_t &node) {
    need_image(std::max(node.rank(0), node.rank(1)));
    node.ignore({"kernel_shape"});
    attributes_t window = window_of(node);
    window.groups = node.integer("group", 1);
    window.output_padding = node.integers("output_padding");
    if (const integers_t wanted = node.integers("output_shape"); !wanted.empty())
        fit_output(node, wanted, window);
    node.gives(node.add(op_t::deconvolution, {node.floats(0), node.floats(1), node.floats(2)},
                        std::move(window)));
}

value_t times(node_t &node, value_t x, float factor) {
    return factor == 1 ? x : node.binary(algorithm::binary_mul, x, node.number(factor, x));
}

void gemm(node_t &node) {
    const value_t product = gemm_product(node, node.floats(0), node.floats(1));
    const float beta = node.real("beta", 1);
    if (!node.has(2) || beta == 0) return node.gives(product);
    node.gives(node.binary(algorithm::binary_add, product, times(node, node.floats(2), beta)));
}

void attention(node_t &node) {
    supported(!node.has(4) && !node.has(5) && !node.has(6), "it has a cache of keys");
    supported(node.real("softcap", 0) == 0, "it has a softcap");
    supported(node.integer("left_window_size", -1) < 0 && node.integer("right_window_size", -1) < 0,
              "it has a window");
    node.ignore({"qk_matmul_output_mode", "softmax_precision"});
    const bool is_flat = node.rank(0) == 3;
    supported(is_flat || node.rank(0) == 4, "its rank is not known");
    supported(node.type(0) == node.type(2), "its values have a type of their own");
    if (node.has(3)) {
        // The specification pads a mask that is shorter than the keys.
        const int64_t masked = node.size(3, -1), keys = node.size(1, -2);
        supported(masked < 0 || keys < 0 || masked == keys, "its mask is shorter than its keys");
    }
    const attributes_t swap{.axes = {0, 2, 1, 3}}, keeping{.zero_keeps_size = true};
    const auto by_head = [&](size_t input, int64_t heads) {
        if (!is_flat) return node.floats(input);
        const value_t sizes = node.list({0, 0, heads, -1});
        const value_t split = node.add(op_t::reshape, {node.floats(input), sizes}, keeping);
        return node.add(op_t::transpose, {split}, swap);
    };
    const int64_t heads = node.integer("q_num_heads", 0), shared = node.integer("kv_num_heads", 0);
    const value_t mask = node.has(3) && node.is_boolean(3) ? node.any(3) : node.floats(3);
    const float scale = node.real("scale", NAN);
    supported(scale != 0, "its scale is 0");
    const value_t result = node.add(
        op_t::attention, {by_head(0, heads), by_head(1, shared), by_head(2, shared), mask},
        {.alpha = std::isnan(scale) ? 0 : scale, .is_causal = node.integer("is_causal", 0) != 0});
    if (!is_flat) return node.gives(result);
    const value_t by_step = node.add(op_t::transpose, {result}, swap);
    node.gives(node.add(op_t::reshape, {by_step, node.list({0, 0, -1})}, keeping));
}

void batch_norm(node_t &node) {
    node.ignore({"momentum"});
    supported(node.integer("training_mode", 0) == 0 && node.outputs() == 1, "it is in training");
    supported(node.integer("spatial", 1) == 1 && node.rank(0) != 1, "it has no channels");
    node.gives(
        node.add(op_t::batch_norm,
                 {node.floats(0), node.floats(1), node.floats(2), node.floats(3), node.floats(4)},
                 {.epsilon = node.real("epsilon", 1e-5F)}));
}

void normalize_groups(node_t &node, int64_t groups) {
    node.gives(node.add(op_t::group_norm, {node.floats(0), node.floats(1), node.floats(2)},
                        {.epsilon = node.real("epsilon", 1e-5F), .groups = groups}));
}

void group_norm(node_t &node) {
    supported(node.version() >= 21, "its scales are for groups, as before opset 21");
    node.ignore({"stash_type"});
    normalize_groups(node, node.integer("num_groups", 1));
}

template <op_t op>
void normalize_rows(node_t &node) {
    node.ignore({"stash_type"});
    const attributes_t how{.epsilon = node.real("epsilon", 1e-5F),
                           .axis = node.integer("axis", -1)};
    const auto is_a_row = [&](size_t input) {
        if (!node.has(input)) return true;
        const int64_t axes = how.axis < 0 ? -how.axis : node.rank(0) - how.axis;
        bool matches = axes > 0 && node.rank(input) == axes;
        for (int64_t axis = -axes; matches && axis < 0; axis++)
            matches = node.size(input, axis) > 1 || node.size(0, axis) == 1;
        return matches;
    };
    if (is_a_row(1) && is_a_row(2))
        return node.gives(node.add(op, {node.floats(0), node.floats(1), node.floats(2)}, how));
    // Scale and shift may also broadcast.
    const value_t normal = node.cast(node.add(op, {node.floats(0)}, how), node.type(1));
    const value_t scaled = node.binary(algorithm::binary_mul, normal, node.floats(1));
    node.gives(node.has(2) ? node.binary(algorithm::binary_add, scaled, node.floats(2)) : scaled);
}

value_t reduced(node_t &node, value_t x, reduction_t reduction) {
    const integers_t axes = node.has(1) ? node.constant_integers(1) : node.integers("axes");
    const bool skips = node.integer("noop_with_empty_axes", 0) != 0 && axes.empty();
    supported(!skips, "it reduces no axes");
    return node.add(
        op_t::reduce, {x},
        {.axes = axes, .reduction = reduction, .keeps_axes = node.integer("keepdims", 1) != 0});
}

template <reduction_t reduction>
void reduce(node_t &node) {
    node.gives(reduced(node, node.floats(0), reduction));
}

void sum_squares(node_t &node) {
    const value_t squares = node.eltwise(algorithm::eltwise_square, node.floats(0));
    node.gives(reduced(node, squares, reduction_t::sum));
}

value_t pooled(node_t &node, value_t x, algorithm kind) {
    attributes_t window = window_of(node);
    window.algorithm = kind;
    window.kernel = node.integers("kernel_shape");
    need_image(std::ssize(window.kernel) + 2);
    // ONNX's own test of this divides the last window by taps that lie beyond the padding.
    const bool is_dilated = std::ranges::any_of(window.dilations, [](int64_t d) { return d > 1; });
    supported(kind != algorithm::pooling_avg_include_padding || !window.rounds_up || !is_dilated,
              "it has ceil_mode, dilations and count_include_pad together");
    return node.add(op_t::pooling, {x}, std::move(window));
}

void max_pool(node_t &node) {
    node.ignore({"storage_order"});
    node.gives(pooled(node, node.any(0), algorithm::pooling_max));
}

template <typename choice_t>
choice_t choice_of(node_t &node, const char *attribute,
                   const std::vector<std::pair<std::string, choice_t>> &choices) {
    const std::string name = node.word(attribute, choices[0].first);
    const auto found = std::ranges::find(choices, name, &std::pair<std::string, choice_t>::first);
    supported(found != choices.end(), "kiln lacks the ", attribute, " ", name);
    return found->second;
}

attributes_t resizing_of(node_t &node) {
    using graph::coordinates_t, graph::rounding_t;
    supported(node.integer("antialias", 0) == 0, "it antialiases");
    supported(node.word("keep_aspect_ratio_policy", "stretch") == "stretch",
              "it keeps the aspect ratio");
    // These belong to modes that kiln lacks.
    node.ignore({"cubic_coeff_a", "exclude_outside", "extrapolation_value"});
    return {.algorithm = choice_of<algorithm>(node, "mode",
                                              {{"nearest", algorithm::resampling_nearest},
                                               {"linear", algorithm::resampling_linear}}),
            .coordinates =
                choice_of<coordinates_t>(node, "coordinate_transformation_mode",
                                         {{"half_pixel", coordinates_t::half_pixel},
                                          {"pytorch_half_pixel", coordinates_t::half_pixel_or_zero},
                                          {"align_corners", coordinates_t::align_corners},
                                          {"asymmetric", coordinates_t::asymmetric}}),
            .rounding = choice_of<rounding_t>(node, "nearest_mode",
                                              {{"round_prefer_floor", rounding_t::half_down},
                                               {"round_prefer_ceil", rounding_t::half_up},
                                               {"floor", rounding_t::down},
                                               {"ceil", rounding_t::up}})};
}

void resize(node_t &node) {
    supported(node.version() >= 11, "it is older than opset 11");
    const int64_t rank = node.rank(0);
    need_image(rank);
    const integers_t axes = node.integers("axes");
    for (int64_t i = 0; i < std::ssize(axes); i++)
        supported((axes[i] + rank) % rank == rank - std::ssize(axes) + i,
                  "its axes are not the last ones, in order");
    // Before opset 13, an empty list stands for the one of sizes and scales that is left out.
    const bool has_sizes = node.has(3) && node.size(3, 0) != 0;
    node.gives(node.add(
        op_t::resize,
        {node.floats(0), has_sizes ? node.sizes(3) : absent, has_sizes ? absent : node.sizes(2)},
        resizing_of(node)));
}

} // namespace

value_t convolve(node_t &node, value_t x, value_t weights, value_t bias, int64_t rank) {
    need_image(rank);
    node.ignore({"kernel_shape"});
    attributes_t window = window_of(node);
    window.groups = node.integer("group", 1);
    return node.add(op_t::convolution, {x, weights, bias}, std::move(window));
}

value_t gemm_product(node_t &node, value_t a, value_t b) {
    if (node.integer("transA", 0) != 0) {
        supported(node.version() < 29 || node.rank(0) == 2, "it transposes a batch of matrices");
        a = node.add(op_t::transpose, {a});
    }
    if (node.integer("transB", 0) != 0) b = node.add(op_t::transpose, {b});
    return times(node, node.add(op_t::matmul, {a, b}), node.real("alpha", 1));
}

value_t pool_average(node_t &node, value_t x) {
    const bool counts_padding = node.integer("count_include_pad", 0) != 0;
    return pooled(node, x,
                  counts_padding ? algorithm::pooling_avg_include_padding
                                 : algorithm::pooling_avg_exclude_padding);
}

value_t pool_globally(node_t &node, value_t x, reduction_t reduction) {
    supported(node.rank(0) >= 3, "its rank is not known");
    integers_t axes;
    for (int64_t axis = 2; axis < node.rank(0); axis++) axes.push_back(axis);
    return node.add(op_t::reduce, {x}, {.axes = axes, .reduction = reduction, .keeps_axes = true});
}

// Before opset 13, all axes from `axis` on count as one.
value_t softmax_of(node_t &node, value_t x, algorithm kind, int64_t opset) {
    const int64_t axis = node.integer("axis", opset < 13 ? 1 : -1);
    if (opset >= 13 || axis == -1 || axis == node.rank(0) - 1)
        return node.add(op_t::softmax, {x}, {.algorithm = kind, .axis = axis});
    const value_t rows = node.add(op_t::flatten, {x}, {.axis = axis});
    const value_t result = node.add(op_t::softmax, {rows}, {.algorithm = kind, .axis = 1});
    return node.add(op_t::reshape, {result, node.add(op_t::shape, {x})});
}

translators_t layer_translators() {
    using enum algorithm;
    return {
        {"Conv", conv},
        {"ConvTranspose", conv_transpose},
        {"MatMul",
         [](node_t &n) {
             n.gives(n.add(op_t::matmul, {n.floats(0), n.floats(1)}));
         }},
        {"Gemm", gemm},
        {"Attention", attention},
        {"BatchNormalization", batch_norm},
        {"InstanceNormalization", [](node_t &n) { normalize_groups(n, 0); }},
        {"GroupNormalization", group_norm},
        {"LayerNormalization", normalize_rows<op_t::layer_norm>},
        {"RMSNormalization", normalize_rows<op_t::rms_norm>},
        {"Softmax",
         [](node_t &n) { n.gives(softmax_of(n, n.floats(0), softmax_accurate, n.version())); }},
        {"LogSoftmax",
         [](node_t &n) { n.gives(softmax_of(n, n.floats(0), softmax_log, n.version())); }},
        {"ReduceSum", reduce<reduction_t::sum>},
        {"ReduceMean", reduce<reduction_t::mean>},
        {"ReduceMax", reduce<reduction_t::max>},
        {"ReduceMin", reduce<reduction_t::min>},
        {"ReduceProd", reduce<reduction_t::product>},
        {"ReduceL1", reduce<reduction_t::norm_l1>},
        {"ReduceL2", reduce<reduction_t::norm_l2>},
        {"ReduceSumSquare", sum_squares},
        {"MaxPool", max_pool},
        {"AveragePool", [](node_t &n) { n.gives(pool_average(n, n.floats(0))); }},
        {"GlobalAveragePool",
         [](node_t &n) { n.gives(pool_globally(n, n.floats(0), reduction_t::mean)); }},
        {"GlobalMaxPool",
         [](node_t &n) { n.gives(pool_globally(n, n.floats(0), reduction_t::max)); }},
        {"Resize", resize},
    };
}

} // namespace kiln::onnx
