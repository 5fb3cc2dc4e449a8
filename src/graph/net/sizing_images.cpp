// The sizing of the operators that slide a window over an image, or resample it.
#include <algorithm>
#include <cmath>

#include "common/arithmetic.hpp"
#include "graph/net/sizing.hpp"

namespace kiln::graph {
namespace {

using impl::div_up;

void require_image(const node_t *x) {
    supported(x->rank() >= 3 && x->rank() <= 5,
              "x needs a batch, channels and one to three spatial axes, but is ",
              sizes_name_t{x->dims});
}

dims_t for_each_axis(const char *name, const dims_t &given, size_t axes, dim_t least) {
    require(given.size() <= 1 || given.size() == axes, name, " needs 1 or ", axes,
            " values, but has ", given.size());
    for (const dim_t value : given)
        require(value >= least && value <= INT32_MAX, name, " must be from ", least,
                " to 2^31 - 1, but has ", value);
    return given.size() == axes ? given : dims_t(axes, given.empty() ? least : given[0]);
}

dim_t extent_of(const attributes_t &window, size_t axis) {
    return (window.kernel[axis] - 1) * window.dilations[axis] + 1;
}

// The operation with its window spelled out, and the sizes that follow from that.
operation_t with_window(const use_t &use, const dims_t &kernel) {
    const attributes_t &given = use.attributes;
    const size_t axes = use.x()->dims.size() - 2;
    operation_t result{use.op, use.type, use.x()->dims};
    attributes_t &window =
        result.attributes = {.algorithm = given.algorithm,
                             .groups = given.groups,
                             .kernel = for_each_axis("the kernel", kernel, axes, 1),
                             .strides = for_each_axis("strides", given.strides, axes, 1),
                             .dilations = for_each_axis("dilations", given.dilations, axes, 1),
                             .pads_begin = for_each_axis("pads_begin", given.pads_begin, axes, 0),
                             .pads_end = for_each_axis("pads_end", given.pads_end, axes, 0)};
    const dims_t extra = for_each_axis("output_padding", given.output_padding, axes, 0);
    const bool is_transposed = use.op == op_t::deconvolution;
    for (size_t i = 0; i < axes; ++i) {
        const dim_t size = result.dims[2 + i], stride = window.strides[i];
        const dim_t extent = extent_of(window, i);
        dim_t &before = window.pads_begin[i], &behind = window.pads_end[i];
        if (given.padding != padding_t::given) {
            const dim_t total = is_transposed ? extent + extra[i] - stride
                                              : (div_up(size, stride) - 1) * stride + extent - size;
            const dim_t odd = given.padding == padding_t::same_lower ? 1 : 0;
            before = (std::max<dim_t>(total, 0) + odd) / 2;
            behind = (is_transposed ? total : std::max<dim_t>(total, 0)) - before;
        }
        dim_t &outputs = result.dims[2 + i];
        if (is_transposed) {
            behind -= extra[i];
            outputs = (size - 1) * stride + extent - before - behind;
        } else {
            const dim_t room = size + before + behind - extent;
            outputs = (given.rounds_up ? impl::ceil_div : impl::floor_div)(room, stride) + 1;
            if (given.rounds_up && (outputs - 1) * stride >= size + before) --outputs;
        }
        require(outputs > 0, "an image of ", sizes_name_t{use.x()->dims},
                " is too small for a kernel of ", sizes_name_t{window.kernel});
    }
    return result;
}

// The primitive keeps two axes and resamples up to three, so x may need other axes in front.
node_t *resized(node_t *x, dims_t dims, std::vector<float> scales, const attributes_t &rule) {
    const dims_t result = dims;
    const auto stays = [&](dim_t axis) {
        return dims[axis] == x->dims[axis] && (scales.empty() || scales[axis] == 1);
    };
    dims_t order = row_major(dims.size());
    const dim_t kept = std::ranges::count_if(order, stays);
    if (kept == x->rank()) return x;
    if (kept < 2) {
        x = with_rank(x, x->rank() + 2 - kept);
        dims.insert(dims.begin(), 2 - kept, 1);
        if (!scales.empty()) scales.insert(scales.begin(), 2 - kept, 1);
        order = row_major(dims.size());
    }
    if (!stays(0) || !stays(1)) std::stable_partition(order.begin(), order.end(), stays);
    require_image(x);
    operation_t resize{
        op_t::resize,
        x->type,
        permuted(dims, order),
        {.algorithm = rule.algorithm, .coordinates = rule.coordinates, .rounding = rule.rounding}};
    for (size_t i = 2; i < scales.size(); ++i) resize.scales.push_back(scales[order[i]]);
    node_t *node = x->net->add(std::move(resize), {transposed(x, order)});
    return reshaped(transposed(node, inverse(order)), result);
}

} // namespace

node_t *size_convolution(const use_t &use) {
    node_t *x = use.x(), *weights = use.operands[slot::weights], *bias = use.operands[slot::bias];
    require_image(x);
    const dim_t groups = use.attributes.groups;
    const dims_t &dims = weights->dims;
    const bool is_transposed = use.op == op_t::deconvolution;
    require(weights->rank() == x->rank() && groups > 0 && dims[0] % groups == 0 &&
                x->dims[1] == (is_transposed ? dims[0] : dims[1] * groups),
            "x of ", sizes_name_t{x->dims}, " does not fit weights of ", sizes_name_t{dims}, " in ",
            groups, groups == 1 ? " group" : " groups");
    operation_t operation = with_window(use, {dims.begin() + 2, dims.end()});
    const dim_t channels = operation.dims[1] = is_transposed ? dims[1] * groups : dims[0];

    std::vector<node_t *> operands(slot::of_products);
    operands[slot::src] = x;
    operands[slot::weights] = converted(weights, x->type);
    if (bias != nullptr) {
        require(bias->elements() == channels, "the bias needs ", channels, " values, but has ",
                bias->elements());
        operands[slot::bias] = converted(reshaped(bias, {channels}), type_t::f32);
    }
    return x->net->add(std::move(operation), std::move(operands));
}

node_t *size_pooling(const use_t &use) {
    node_t *x = use.x();
    require_image(x);
    require(!use.attributes.kernel.empty(), "it needs a kernel");
    operation_t operation = with_window(use, use.attributes.kernel);
    attributes_t &window = operation.attributes;

    dims_t overhangs(window.kernel.size());
    for (size_t i = 0; i < overhangs.size(); ++i) {
        const dim_t read = (operation.dims[2 + i] - 1) * window.strides[i] + extent_of(window, i);
        overhangs[i] =
            std::max<dim_t>(read - window.pads_begin[i] - x->dims[2 + i] - window.pads_end[i], 0);
    }
    // An average never counts what hangs over, so padding that it does count becomes pixels.
    if (window.algorithm == algorithm::pooling_avg_include_padding &&
        std::ranges::max(overhangs) > 0) {
        dims_t before(2), behind(2);
        before.insert(before.end(), window.pads_begin.begin(), window.pads_begin.end());
        behind.insert(behind.end(), window.pads_end.begin(), window.pads_end.end());
        x = padded(x, before, behind, fill_t::constant, nullptr);
        window.algorithm = algorithm::pooling_avg_exclude_padding;
        window.pads_begin = window.pads_end = dims_t(overhangs.size());
    }
    for (size_t i = 0; i < overhangs.size(); ++i) window.pads_end[i] += overhangs[i];
    return x->net->add(std::move(operation), {x});
}

node_t *size_adaptive_pooling(const use_t &use) {
    node_t *x = use.x();
    require_image(x);
    const dims_t sizes = for_each_axis("sizes", use.integers(1), x->dims.size() - 2, 1);
    dims_t dims = x->dims;
    std::ranges::copy(sizes, dims.begin() + 2);
    if (dims == x->dims) return x;
    return x->net->add(
        {op_t::adaptive_pooling, x->type, dims, {.algorithm = use.attributes.algorithm}}, {x});
}

node_t *size_resize(const use_t &use) {
    node_t *x = use.x();
    const attributes_t &rule = use.attributes;
    const dims_t sizes = use.integers(1);
    const std::vector<double> scales = use.numbers(2);
    const size_t count = std::max(sizes.size(), scales.size());
    require(count > 0 && count <= x->dims.size() &&
                (sizes.empty() || scales.empty() || sizes.size() == scales.size()),
            "x of ", sizes_name_t{x->dims}, " does not fit ", sizes.size(), " sizes and ",
            scales.size(), " scales");

    dims_t dims = x->dims;
    std::vector<float> factors(scales.empty() ? 0 : dims.size(), 1);
    for (size_t i = 0; i < count; ++i) {
        const size_t axis = dims.size() - count + i;
        if (!scales.empty()) factors[axis] = float(scales[i]);
        const double size =
            sizes.empty() ? std::floor(float(dims[axis]) * factors[axis]) : double(sizes[i]);
        require(size >= 0 && size <= INT32_MAX, "axis ", axis, " of ", sizes_name_t{x->dims},
                " cannot get the size ", size);
        dims[axis] = dim_t(size);
    }
    return resized(x, std::move(dims), std::move(factors), rule);
}

} // namespace kiln::graph
