// Moves pointwise operators into the node before them, their head:
//
//   while the head's result has one user
//       a reshape or transpose        step over it
//       a pointwise operator          bring its other operands back through those views, and
//           by constant channels          fold it into the weights, scale or bias, or else
//           any other                     append it to the head's epilogue
#include <algorithm>
#include <cmath>

#include "graph/fusion/fusion.hpp"
#include "graph/fusion/links.hpp"

namespace kiln::graph {
namespace {

using enum algorithm;

// With room for the links of one more operator, within the 32 post-ops of a primitive.
constexpr size_t most_links = 24;

bool has_s64(const node_t &node) {
    return node.type == type_t::s64 || std::ranges::any_of(node.operands, [](const node_t *x) {
               return x != nullptr && x->type == type_t::s64;
           });
}

// Whether f32 arithmetic gives the node's results. Integers wrap around and have more bits.
bool can_be_link(const node_t &node) {
    if (node.role != role_t::operation || !node.epilogue.empty() || has_s64(node)) return false;
    switch (node.op) {
    case op_t::quantize:
    case op_t::dequantize: return true;
    case op_t::binary:
        if (!is_comparison(node.attributes.algorithm)) return is_float(node.type);
        return node.operands[0]->type != type_t::s32 && node.operands[1]->type != type_t::s32;
    case op_t::select: return is_float(node.type) && is_int8(node.source()->type);
    case op_t::eltwise:
    case op_t::prelu:
    case op_t::cast: return is_float(node.type);
    default: return false;
    }
}

// Whether an epilogue can compute the node when this operand is the value that it has in hand.
bool can_follow(const node_t &node, size_t place) {
    if (node.is(op_t::select)) return place == 1;
    return place == 0 || node.is(binary_add) || node.is(binary_mul) || node.is(binary_sub) ||
           node.is(binary_max) || node.is(binary_min);
}

// A quantize or dequantize as x = scale * integer + shift, if one such line is known now.
std::optional<affine_t> units_of(const node_t &node) {
    const node_t *zero_point = node.operands[slot::zero_point];
    const std::optional<double> scale = scalar_of(node.operands[slot::scale]);
    const std::optional<double> zero = zero_point != nullptr ? scalar_of(zero_point) : 0.0;
    if (!scale || !zero || !std::isnormal(float(*scale)) || !std::isnormal(float(1 / *scale)))
        return {};
    return affine_t{*scale, -*zero * *scale};
}

class chain_t {
public:
    explicit chain_t(node_t *head) : head_(head), net_(*head->net) {}

    // Makes a chain whose first link is this node.
    static chain_t start_with(node_t *node) {
        size_t place = node->is(op_t::select) ? 1 : 0;
        if (node->is(op_t::binary) && can_follow(*node, 1) && node->source()->dims != node->dims &&
            node->operands[1]->dims == node->dims)
            place = 1;
        node_t *source = expanded(node->operands[place], node->dims);
        chain_t chain(node->net->add_unfolded({op_t::cast, source->type, node->dims}, {source}));
        chain.take(node, place);
        return chain;
    }

    void extend() {
        while (node_t *user = end()->only_user()) {
            if (user->is_rearrangement()) {
                views_.push_back(user);
                continue;
            }
            const size_t place = std::ranges::find(user->operands, end()) - user->operands.begin();
            if (!can_take(*user, place)) break;
            take(user, place);
        }
        if (is_quantized_) shorten_epilogue(head_);
    }

private:
    node_t *end() const { return views_.empty() ? head_ : views_.back(); }

    bool can_take(const node_t &user, size_t place) const {
        if (is_closed_ || head_->epilogue.size() >= most_links || !can_be_link(user) ||
            !can_follow(user, place) || user.dims != end()->dims)
            return false;
        const bool widens = user.is(op_t::dequantize) || (user.is(op_t::cast) && !is_quantized_);
        return (is_float(head_->type) || widens) &&
               std::ranges::all_of(user.operands, [&](const node_t *operand) {
                   return operand == nullptr || can_bring_back(operand->dims);
               });
    }

    bool can_bring_back(dims_t dims) const {
        for (size_t i = views_.size(); i-- > 0;) {
            const node_t &view = *views_[i];
            const std::optional<dims_t> before =
                view.is(op_t::transpose) ? permuted(dims, inverse(view.attributes.axes))
                                         : regrouped(dims, view.dims, view.source()->dims);
            if (!before) return false;
            dims = *before;
        }
        return true;
    }

    // An operand of the end's user, with the axes of the head.
    node_t *brought_back(node_t *x) const {
        for (size_t i = views_.size(); i-- > 0;) {
            const node_t &view = *views_[i];
            x = view.is(op_t::transpose)
                    ? transposed(x, inverse(view.attributes.axes))
                    : reshaped(x, regrouped(x->dims, view.dims, view.source()->dims).value());
        }
        return x;
    }

    void take(node_t *user, size_t place) {
        const attributes_t &a = user->attributes;
        const bool narrows = user->is(op_t::cast) && user->type != type_t::f32;
        if (user->is(op_t::eltwise)) append({a.algorithm, a.alpha, a.beta});
        if (user->is(op_t::prelu)) append(eltwise_relu, user->operands[1]);
        if (user->is(op_t::binary)) take_binary(a.algorithm, user->operands[1 - place], place);
        if (user->is(op_t::quantize)) take_quantize(*user);
        if (user->is(op_t::dequantize)) take_dequantize(*user);
        if (user->is(op_t::select)) {
            append(binary_select, user->operands[2]);
            head_->epilogue.back().condition = net_.attach(head_, brought_back(user->source()));
        }
        is_closed_ = narrows || (user->is(op_t::binary) && is_comparison(a.algorithm));
        is_quantized_ = user->is(op_t::quantize);
        head_->type = user->type;
        for (node_t *view : views_) view->type = user->type;
        head_->labels.insert(head_->labels.end(), user->labels.begin(), user->labels.end());
        net_.replace(user, end());
    }

    void append(const link_t &link) { head_->epilogue.push_back(link); }
    void append(algorithm function, node_t *operand) {
        append({.function = function, .operand = net_.attach(head_, brought_back(operand))});
    }

    void take_binary(algorithm function, node_t *operand, size_t place) {
        if (function == binary_sub && place == 1) {
            append(linear_link(-1, 0));
            function = binary_add;
        }
        const std::optional<affine_t> units =
            operand->is(op_t::dequantize) ? units_of(*operand) : std::nullopt;
        if (function == binary_add && units && is_int8(operand->source()->type)) {
            // Adds in the operand's own units, so that it is read as int8.
            append(linear_link(1 / units->scale, units->shift / units->scale));
            append(binary_add, operand->source());
            append(linear_link(units->scale, 0));
        } else if (!operand->constant || !fold(function, brought_back(operand))) {
            append(function, operand);
        }
    }

    // Alone it divides and rounds as the definition does. After other work, whose own rounding
    // hides the difference, it multiplies and leaves the rounding to the store.
    void take_quantize(const node_t &node) {
        const std::optional<affine_t> units = units_of(node);
        if (units && !(head_->is(op_t::cast) && head_->epilogue.empty()))
            return append(linear_link(1 / units->scale, -units->shift / units->scale));
        append(binary_div, node.operands[slot::scale]);
        if (node_t *zero_point = node.operands[slot::zero_point]) {
            append({eltwise_round});
            append(binary_add, zero_point);
        }
    }

    void take_dequantize(const node_t &node) {
        if (is_quantized_) {
            append({eltwise_round});
            append(saturating_link(head_->type));
        }
        node_t *zero_point = node.operands[slot::zero_point];
        if (const std::optional<affine_t> units = units_of(node)) {
            if (zero_point != nullptr) append(linear_link(1, units->shift / units->scale));
            return append(linear_link(units->scale, 0));
        }
        if (zero_point != nullptr) append(binary_sub, zero_point);
        append(binary_mul, node.operands[slot::scale]);
    }

    // Puts a constant factor or addend for each channel into the head's own operands.
    bool fold(algorithm function, node_t *constant) {
        const bool is_norm =
            head_->is(op_t::layer_norm) || head_->is(op_t::rms_norm) || head_->is(op_t::group_norm);
        if (!head_->epilogue.empty() || (!is_norm && !head_->is_product()) ||
            (function != binary_add && function != binary_mul))
            return false;
        const dim_t axis = head_->channel_axis(), channels = head_->dims[axis];
        if (constant->elements() != channels || constant->dims[axis] != channels) return false;
        node_t *list = converted(reshaped(constant, {channels}), type_t::f32);
        const auto update = [&](int place) {
            node_t *old = head_->operands[place];
            net_.set_operand(head_, place, old != nullptr ? combined(function, old, list) : list);
        };
        const int addends = is_norm ? slot::shift : slot::bias;
        if (function == binary_mul) {
            if (is_norm || is_int8(head_->source()->type))
                update(is_norm ? slot::scale : slot::scales);
            else if (!scale_weights(list))
                return false;
        }
        if (function == binary_add || head_->operands[addends] != nullptr) update(addends);
        return true;
    }

    bool scale_weights(node_t *factors) {
        node_t *weights = head_->operands[slot::weights];
        if (!weights->constant || weights->type == type_t::f16) return false;
        node_t *scaled = nullptr;
        if (head_->is(op_t::deconvolution)) {
            const dim_t groups = head_->attributes.groups, columns = weights->dims[1];
            const dim_t taps = elements_of(head_->attributes.kernel);
            scaled = combined(binary_mul,
                              reshaped(weights, {groups, weights->dims[0] / groups, columns, taps}),
                              reshaped(factors, {groups, 1, columns, 1}));
        } else {
            const dim_t axis = head_->is(op_t::matmul) ? weights->rank() - 1 : 0;
            scaled = combined(binary_mul, weights, along(factors, axis, weights->rank()));
        }
        net_.set_operand(head_, slot::weights, reshaped(scaled, weights->dims));
        return true;
    }

    node_t *head_;
    net_t &net_;
    std::vector<node_t *> views_; // from the head to the end
    bool is_quantized_ = false;   // the last link leaves rounding and saturation to the store
    bool is_closed_ = false;      // only the store gives the last operator's results
};

} // namespace

bool takes_epilogue(const node_t &node) {
    if (node.role != role_t::operation || has_s64(node)) return false;
    switch (node.op) {
    case op_t::convolution:
    case op_t::deconvolution:
    case op_t::matmul:
    case op_t::layer_norm:
    case op_t::rms_norm:
    case op_t::group_norm:
    case op_t::softmax: return true;
    case op_t::pooling:
    case op_t::adaptive_pooling:
    case op_t::resize:
    case op_t::reduce:
    case op_t::cast:
        return node.source()->elements() > 0 && (is_float(node.type) || !node.epilogue.empty());
    default: return false;
    }
}

void fill_epilogues(net_t &net) {
    net.for_each_operation([](node_t *node) {
        if (takes_epilogue(*node) && !node->is(op_t::cast)) chain_t(node).extend();
    });
}

void start_chains(net_t &net, bool lets_others_join) {
    net.for_each_operation([&](node_t *node) {
        if (!can_be_link(*node)) return;
        chain_t chain = chain_t::start_with(node);
        if (lets_others_join) chain.extend();
    });
}

} // namespace kiln::graph
