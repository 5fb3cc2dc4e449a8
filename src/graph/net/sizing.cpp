// The walk over the network, and the sizing of the operators that compute without a window.
#include "graph/net/sizing.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace kiln::graph {
namespace {

using enum algorithm;

node_t *size_matmul(const use_t &use) {
    node_t *a = use.operands[0], *b = use.operands[1];
    require(a->rank() > 0 && b->rank() > 0, "it takes no scalars");
    const bool has_rows = a->rank() > 1, has_columns = b->rank() > 1;
    if (!has_columns) b = reshaped(b, {b->dims[0], 1});
    const dim_t rank = std::max(a->rank(), b->rank());
    a = with_rank(a, rank);
    b = with_rank(b, rank);
    require(a->dims[rank - 1] == b->dims[rank - 2], "a of ", sizes_name_t{use.operands[0]->dims},
            " does not multiply b of ", sizes_name_t{use.operands[1]->dims});
    dims_t dims =
        broadcast({a->dims.begin(), a->dims.end() - 2}, {b->dims.begin(), b->dims.end() - 2});
    dims.insert(dims.end(), {a->dims[rank - 2], b->dims[rank - 1]});

    std::vector<node_t *> operands(slot::of_products);
    operands[slot::src] = a;
    operands[slot::weights] = use.op == op_t::matmul ? converted(b, a->type) : b;
    const auto zero_points = [&](node_t *given, dim_t count) {
        if (is_zero(given)) return static_cast<node_t *>(nullptr);
        supported(given->elements() == 1 || given->elements() == count,
                  "it takes one zero point for a, and one or one a column for b, but was given ",
                  sizes_name_t{given->dims});
        return converted(reshaped(given, {given->elements()}), type_t::s32);
    };
    if (use.op == op_t::integer_matmul) {
        operands[slot::src_zero_point] = zero_points(use.operands[2], 1);
        operands[slot::weights_zero_points] = zero_points(use.operands[3], dims.back());
    }
    node_t *product = a->dims.back() == 0
                          ? expanded(scalar(*a->net, use.type, 0), dims)
                          : a->net->add({op_t::matmul, use.type, dims}, std::move(operands));
    if (!has_rows) dims.erase(dims.end() - 2);
    if (!has_columns) dims.pop_back();
    return reshaped(product, dims);
}

// Brings the operands to batch, heads, steps and channels.
node_t *size_attention(const use_t &use) {
    node_t *queries = use.x();
    std::vector<node_t *> operands = use.operands;
    for (const node_t *operand : std::span(operands).first(3))
        require(operand->rank() == queries->rank() && queries->rank() >= 2,
                "query, key and value need one rank of at least 2, but there are ",
                sizes_name_t{queries->dims}, " and ", sizes_name_t{operand->dims});
    dims_t dims = queries->dims;
    dims.back() = operands[slot::values]->dims.back();
    const dim_t rank = std::max<dim_t>(queries->rank(), 4);
    const dims_t batch(dims.begin(), dims.begin() + std::max<dim_t>(queries->rank() - 3, 0));
    for (node_t *&operand : operands) {
        if (operand == nullptr) continue;
        const bool is_mask = &operand == &operands[slot::mask];
        operand = with_rank(is_mask ? operand : converted(operand, use.type), rank);
        if (is_mask && rank == 4) continue;
        const dims_t last(operand->dims.end() - 3, operand->dims.end());
        dims_t whole = batch.empty() ? dims_t{1} : batch;
        whole.insert(whole.end(), last.begin(), last.end());
        operand =
            reshaped(expanded(operand, whole), {elements_of(batch), last[0], last[1], last[2]});
    }
    attributes_t attributes{.alpha = use.attributes.alpha, .is_causal = use.attributes.is_causal};
    if (attributes.alpha == 0) attributes.alpha = float(1 / std::sqrt(queries->dims.back()));
    dims_t result = operands[0]->dims;
    result.back() = dims.back();
    return reshaped(queries->net->add({op_t::attention, use.type, result, attributes}, operands),
                    dims);
}

node_t *size_power(const use_t &use) {
    const std::optional<double> exponent = scalar_of(use.operands[1]);
    if (!exponent || !is_float(use.type)) return pointwise(op_t::power, use.type, use.operands);
    node_t *x = with_rank(use.x(), use.operands[1]->rank());
    if (*exponent == 1) return x;
    if (*exponent == 2) return applied(eltwise_square, x);
    if (*exponent == 0.5) return applied(eltwise_sqrt, x);
    if (*exponent == -0.5) return applied(eltwise_pow, applied(eltwise_sqrt, x), 1, -1);
    if (*exponent == std::round(*exponent)) return applied(eltwise_pow, x, 1, *exponent);
    return pointwise(op_t::power, use.type, use.operands);
}

node_t *size_eltwise(const use_t &use) {
    const attributes_t &a = use.attributes;
    if (a.algorithm != eltwise_pow || a.alpha != 1)
        return applied(a.algorithm, use.x(), a.alpha, a.beta);
    return size_power(
        {op_t::power, use.type, a, {use.x(), scalar(*use.x()->net, type_t::f32, a.beta)}});
}

// An epilogue takes slopes that vary along one axis.
node_t *size_prelu(const use_t &use) {
    node_t *x = use.x(), *slopes = with_rank(use.operands[1], x->rank());
    require(broadcast(x->dims, slopes->dims) == x->dims, "slopes of ", sizes_name_t{slopes->dims},
            " do not broadcast to ", sizes_name_t{x->dims});
    if (const std::optional<double> slope = scalar_of(slopes))
        return applied(eltwise_relu, x, *slope);
    if (slopes->constant && std::ranges::count(slopes->dims, 1) + 1 == x->rank())
        return pointwise(op_t::prelu, use.type, {x, converted(slopes, type_t::f32)});
    return pointwise(
        op_t::select, use.type,
        {combined(binary_gt, x, scalar(*x->net, x->type, 0)), x, combined(binary_mul, x, slopes)});
}

// An f32 value for each channel of x.
node_t *per_channel(node_t *list, const node_t *x) {
    if (list == nullptr) return nullptr;
    require(x->rank() >= 2 && list->elements() == x->dims[1], "x of ", sizes_name_t{x->dims},
            " needs a value for each channel, but was given ", sizes_name_t{list->dims});
    return along(converted(list, type_t::f32), 1, x->rank());
}

// Fusion moves these two into the node before them.
node_t *scaled_and_shifted(node_t *x, node_t *scale, node_t *shift) {
    const dims_t dims = x->dims;
    if (scale != nullptr) x = combined(binary_mul, x, scale);
    if (shift != nullptr) x = combined(binary_add, x, shift);
    require(x->dims == dims, "scale and shift must broadcast to ", sizes_name_t{dims});
    return x;
}

node_t *size_batch_norm(const use_t &use) {
    const auto operand = [&](int index) { return per_channel(use.operands[index], use.x()); };
    net_t &net = *use.x()->net;
    node_t *scale = operand(1), *shift = operand(2);
    node_t *deviation =
        applied(eltwise_sqrt, applied(eltwise_linear, operand(4), 1, use.attributes.epsilon));
    scale = combined(binary_div, scale != nullptr ? scale : scalar(net, type_t::f32, 1), deviation);
    shift = combined(binary_sub, shift != nullptr ? shift : scalar(net, type_t::f32, 0),
                     combined(binary_mul, operand(3), scale));
    return scaled_and_shifted(use.x(), scale, shift);
}

node_t *normalized(const use_t &use, node_t *x, dim_t groups) {
    node_t *node = x->net->add(
        {use.op, x->type, x->dims, {.epsilon = use.attributes.epsilon, .groups = groups}},
        {x, nullptr, nullptr});
    return reshaped(node, use.x()->dims);
}

node_t *size_layer_norm(const use_t &use) {
    const dims_t &dims = use.x()->dims;
    const dim_t axis = checked_axis(use.attributes.axis, use.x()->rank());
    dims_t rows(dims.begin(), dims.begin() + axis);
    rows.push_back(elements_of(std::span(dims).subspan(axis)));
    return scaled_and_shifted(normalized(use, with_rank(reshaped(use.x(), rows), 2), 1),
                              use.operands[1], use.operands[2]);
}

node_t *size_group_norm(const use_t &use) {
    node_t *x = use.x();
    require(x->rank() >= 2, "x needs a batch and channels, but is ", sizes_name_t{x->dims});
    const dim_t channels = x->dims[1], given = use.attributes.groups;
    const dim_t groups = given == 0 ? std::max<dim_t>(channels, 1) : given;
    require(groups > 0 && channels % groups == 0, channels, " channels do not make ", groups,
            " groups");
    return scaled_and_shifted(normalized(use, x, groups), per_channel(use.operands[1], x),
                              per_channel(use.operands[2], x));
}

node_t *size_softmax(const use_t &use) {
    node_t *x = with_rank(use.x(), 1);
    const attributes_t attributes{
        .algorithm = use.attributes.algorithm == softmax_log ? softmax_log : softmax_accurate,
        .axis = checked_axis(use.attributes.axis, x->rank())};
    return reshaped(x->net->add({op_t::softmax, x->type, x->dims, attributes}, {x}), use.x()->dims);
}

node_t *size_reduce(const use_t &use) {
    dims_t axes = use.axes(use.x()->rank(), use.x()->rank());
    std::ranges::sort(axes);
    node_t *result = reduced(use.attributes.reduction, use.x(), axes);
    if (use.attributes.keeps_axes) return result;
    dims_t dims = result->dims;
    for (size_t i = axes.size(); i-- > 0;) dims.erase(dims.begin() + axes[i]);
    return reshaped(result, dims);
}

node_t *size_range(const use_t &use) {
    const auto bound = [&](int operand) {
        const std::vector<double> values = use.numbers(operand);
        require(values.size() == 1, "it takes scalars, but was given ", values.size(), " values");
        return values[0];
    };
    const double start = bound(0), step = bound(2), count = std::ceil((bound(1) - start) / step);
    require(step != 0 && count < 0x1p31, "it would have ", count, " elements");
    std::vector<double> values(size_t(std::max(count, 0.0)));
    for (size_t i = 0; i < values.size(); ++i) values[i] = start + double(i) * step;
    return numbers(*use.x()->net, use.type, {std::ssize(values)}, values);
}

// Scale and zero point get x's rank. A zero point of 0 is left out.
node_t *size_quantization(const use_t &use) {
    node_t *x = use.x();
    const auto spread = [&](node_t *list) {
        if (list->elements() == 1) return along(list, 0, x->rank());
        const dim_t axis = checked_axis(use.attributes.axis, x->rank());
        supported(list->elements() == x->dims[axis], "axis ", axis, " of ", sizes_name_t{x->dims},
                  " does not fit scales or zero points of ", sizes_name_t{list->dims});
        return along(list, axis, x->rank());
    };
    node_t *zero_point = use.operands[slot::zero_point];
    return pointwise(use.op, use.type,
                     {x, spread(converted(use.operands[slot::scale], type_t::f32)),
                      is_zero(zero_point) ? nullptr : spread(zero_point)});
}

struct dynamic_range_t {
    node_t *scale, *zero_point;
};

dynamic_range_t dynamic_range_of(node_t *x) {
    net_t &net = *x->net;
    const auto extreme = [&](reduction_t reduction, double lowest, double highest) {
        node_t *found = reshaped(reduced(reduction, x, row_major(x->rank())), {});
        return applied(eltwise_clip, converted(found, type_t::f32), lowest, highest);
    };
    node_t *low = extreme(reduction_t::min, -INFINITY, 0);
    node_t *width = combined(binary_sub, extreme(reduction_t::max, 0, INFINITY), low);
    node_t *scale = pointwise(op_t::select, type_t::f32,
                              {combined(binary_gt, width, scalar(net, type_t::f32, 0)),
                               combined(binary_div, width, scalar(net, type_t::f32, 255)),
                               scalar(net, type_t::f32, 1)});
    return {scale, pointwise(op_t::quantize, type_t::u8,
                             {applied(eltwise_linear, low, -1, 0), scale, nullptr})};
}

class sizer_t {
public:
    sizer_t(std::span<const buffer_t> inputs, net_t &net) : inputs_(inputs), net_(net) {}

    void append(const described_t &value) {
        net_.origin = value_t(nodes_.size());
        node_t *node = nullptr;
        if (value.is_needed && value.role == role_t::input) node = size_input(value);
        if (value.is_needed && value.role == role_t::constant) node = net_.constant(value.constant);
        if (value.is_needed && value.role == role_t::operation) node = size_operation(value);
        nodes_.push_back(node);
    }

    node_t *node_of(value_t value) const { return value == absent ? nullptr : nodes_[value]; }

private:
    node_t *size_input(const described_t &value) {
        const buffer_t &buffer = inputs_[value.input];
        layout_t layout = layout_of(value.type, buffer);
        if (!value.decides_sizes) return net_.input(value.input, value.type, layout.dims);
        return net_.literal({std::move(layout), static_cast<const char *>(buffer.data)});
    }

    node_t *size_operation(const described_t &value) {
        use_t use{value.op, value.type, value.attributes, {}};
        use.operands.reserve(value.operands.size());
        for (const value_t operand : value.operands) use.operands.push_back(node_of(operand));
        try {
            node_t *node = size(use);
            if (value.decides_sizes) net_.fold(node);
            label(node, value);
            return node;
        } catch (const error &cause) {
            blame(value, cause);
        }
    }

    // Of the nodes that an operator became, the one of its own kind or else the last has its name.
    void label(node_t *last, const described_t &value) const {
        node_t *named = nullptr;
        for (node_t *node = last;
             node->role == role_t::operation && node->origins[0] == net_.origin;
             node = node->source())
            if (!node->is_view() && (named == nullptr || node->op == value.op)) named = node;
        if (named != nullptr) named->labels = {label_of(value.op, value.attributes)};
    }

    const dynamic_range_t &dynamic_range(node_t *x) {
        if (!ranges_.contains(x)) ranges_[x] = dynamic_range_of(x);
        return ranges_[x];
    }

    node_t *size(const use_t &use) {
        node_t *x = use.x();
        const attributes_t &attributes = use.attributes;
        switch (use.op) {
        case op_t::convolution:
        case op_t::deconvolution: return size_convolution(use);
        case op_t::matmul:
        case op_t::integer_matmul: return size_matmul(use);
        case op_t::attention: return size_attention(use);
        case op_t::eltwise: return size_eltwise(use);
        case op_t::binary: return combined(attributes.algorithm, x, use.operands[1]);
        case op_t::power: return size_power(use);
        case op_t::prelu: return size_prelu(use);
        case op_t::cast: return converted(x, use.type);
        case op_t::batch_norm: return size_batch_norm(use);
        case op_t::layer_norm:
        case op_t::rms_norm: return size_layer_norm(use);
        case op_t::group_norm: return size_group_norm(use);
        case op_t::softmax: return size_softmax(use);
        case op_t::reduce: return size_reduce(use);
        case op_t::pooling: return size_pooling(use);
        case op_t::adaptive_pooling: return size_adaptive_pooling(use);
        case op_t::resize: return size_resize(use);
        case op_t::pad: return size_pad(use);
        case op_t::concat: return joined(use.operands, checked_axis(attributes.axis, x->rank()));
        case op_t::gather:
            return gathered(x, checked_axis(attributes.axis, x->rank()), use.operands[1]);
        case op_t::reshape:
        case op_t::flatten:
        case op_t::squeeze:
        case op_t::unsqueeze: return size_reshape(use);
        case op_t::transpose: return size_transpose(use);
        case op_t::slice: return size_slice(use);
        case op_t::expand: return size_expand(use);
        case op_t::shape: return integers(net_, x->dims);
        case op_t::range: return size_range(use);
        case op_t::quantize:
        case op_t::dequantize: return size_quantization(use);
        case op_t::dynamic_scale: return dynamic_range(x).scale;
        case op_t::dynamic_zero_point: return dynamic_range(x).zero_point;
        default: return pointwise(use.op, use.type, use.operands);
        }
    }

    std::span<const buffer_t> inputs_;
    net_t &net_;
    std::vector<node_t *> nodes_; // of the network's values so far
    std::map<node_t *, dynamic_range_t> ranges_;
};

} // namespace

dims_t use_t::integers(int operand) const {
    const node_t *node = operands[operand];
    return node != nullptr ? integers_of(*node->constant->values()) : dims_t{};
}

std::vector<double> use_t::numbers(int operand) const {
    const node_t *node = operands[operand];
    return node != nullptr ? numbers_of(*node->constant->values()) : std::vector<double>{};
}

dims_t use_t::axes(dim_t rank, dim_t count) const {
    dims_t axes = attributes.axes.empty() ? row_major(count) : attributes.axes;
    for (dim_t &axis : axes) axis = checked_axis(axis, rank);
    for (const dim_t axis : axes)
        require(std::ranges::count(axes, axis) == 1, "axis ", axis, " is named twice");
    return axes;
}

void size_network(const description_t &network, std::span<const buffer_t> inputs, net_t &net) {
    sizer_t sizer(inputs, net);
    for (const described_t &value : network.values) sizer.append(value);
    net.origin = absent;
    for (const value_t output : network.outputs) net.output(sizer.node_of(output));
}

} // namespace kiln::graph
