// Takes down a network, and checks what can be checked without sizes.
#include "api/state.hpp"
#include "common/problem/checks.hpp"
#include "graph/description.hpp"

namespace kiln::graph {
namespace {

void require_known_type(type_t type) {
    supported(is_float(type) || is_integer(type),
              "a tensor must be f32, bf16, f16, s64, s32, s8 or u8, but is ", type);
}

void require_value(const description_t &network, value_t value) {
    require(value >= 0 && size_t(value) < network.values.size(), "the network has no value ",
            value);
}

value_t append(description_t &network, described_t value) {
    network.values.push_back(std::move(value));
    return value_t(network.values.size() - 1);
}

value_t append(description_t &network, array_t array) {
    const type_t type = array.layout.type;
    return append(network, {.role = role_t::constant,
                            .type = type,
                            .constant = std::make_shared<constant_t>(std::move(array))});
}

array_t borrowed(type_t type, const buffer_t &values, std::shared_ptr<const void> owner) {
    require_known_type(type);
    array_t array{layout_of(type, values), static_cast<const char *>(values.data),
                  std::move(owner)};
    require(array.data != nullptr || elements_of(array.layout.dims) == 0, "a constant of ",
            sizes_name_t{values.dims}, " has no buffer");
    return array;
}

// Also makes room for the operands that are left out.
void check_operands(const description_t &network, described_t &value) {
    const std::string_view letters = traits_of(value.op).operands;
    const bool repeats = letters.back() == '+';
    const size_t count = repeats ? std::max<size_t>(value.operands.size(), 1) : letters.size();
    require(value.operands.size() <= count, "it takes at most ", count, " operands, but was given ",
            value.operands.size());
    value.operands.resize(count, absent);
    for (size_t i = 0; i < count; ++i) {
        if (value.operands[i] != absent)
            require_value(network, value.operands[i]);
        else
            require(!repeats && letters[i] <= 'Z', "operand ", i, " is needed, but is absent");
    }
}

type_t result_type(const description_t &network, const described_t &value) {
    const auto type_of = [&](int operand) { return network.values[value.operands[operand]].type; };
    const auto require_int8 = [](const char *what, type_t type) {
        require(is_int8(type), what, " must be u8 or s8, but is ", type);
    };
    const attributes_t &attributes = value.attributes;
    switch (value.op) {
    case op_t::eltwise:
        impl::require_eltwise(attributes.algorithm, attributes.alpha, attributes.beta);
        return type_of(0);
    case op_t::binary:
        impl::require_binary(attributes.algorithm, {});
        return is_comparison(attributes.algorithm) ? type_t::u8 : type_of(0);
    case op_t::select: return type_of(1);
    case op_t::cast: require_known_type(attributes.type); return attributes.type;
    case op_t::shape: return type_t::s64;
    case op_t::gather:
        require(is_integer(type_of(1)), "the indices must be integers, but are ", type_of(1));
        return type_of(0);
    case op_t::integer_matmul:
        require_int8("a", type_of(0));
        require_int8("b", type_of(1));
        return type_t::s32;
    case op_t::quantize: require_int8("the result", attributes.type); return attributes.type;
    case op_t::dequantize:
        require(is_int8(type_of(0)) || type_of(0) == type_t::s32,
                "x must be u8, s8 or s32, but is ", type_of(0));
        return type_t::f32;
    case op_t::dynamic_scale: return type_t::f32;
    case op_t::dynamic_zero_point: return type_t::u8;
    case op_t::convolution:
    case op_t::deconvolution:
    case op_t::matmul:
    case op_t::attention:
    case op_t::prelu:
    case op_t::batch_norm:
    case op_t::layer_norm:
    case op_t::rms_norm:
    case op_t::group_norm:
    case op_t::softmax:
        supported(is_float(type_of(0)), "it takes floats, but was given ", type_of(0));
        return type_of(0);
    default: return type_of(0);
    }
}

} // namespace

void description_t::mark_uses() {
    for (const value_t output : outputs) values[output].is_needed = true;
    for (size_t at = values.size(); at-- > 0;) {
        const described_t &user = values[at];
        if (!user.is_needed || user.role != role_t::operation) continue;
        const std::string_view letters = traits_of(user.op).operands;
        for (size_t i = 0; i < user.operands.size(); ++i) {
            if (user.operands[i] == absent) continue;
            described_t &operand = values[user.operands[i]];
            const bool holds_sizes = i < letters.size() && (letters[i] == 's' || letters[i] == 'S');
            operand.is_needed = true;
            operand.decides_sizes |= holds_sizes || (user.decides_sizes && user.op != op_t::shape);
        }
    }
}

network_t::network_t() : description_(std::make_unique<description_t>()) {}
network_t::network_t(network_t &&) noexcept = default;
network_t &network_t::operator=(network_t &&) noexcept = default;
network_t::~network_t() = default;

value_t network_t::input(type_t type) {
    require_known_type(type);
    return impl::with_kiln_errors([&] {
        std::vector<value_t> &inputs = description_->inputs;
        return inputs.emplace_back(append(
            *description_, {.role = role_t::input, .type = type, .input = int(inputs.size())}));
    });
}

value_t network_t::borrow(type_t type, const buffer_t &values, std::shared_ptr<const void> owner) {
    return impl::with_kiln_errors(
        [&] { return append(*description_, borrowed(type, values, std::move(owner))); });
}

value_t network_t::copy(type_t type, const buffer_t &values) {
    return impl::with_kiln_errors(
        [&] { return append(*description_, copy_of(borrowed(type, values, {}))); });
}

value_t network_t::integers(const std::vector<int64_t> &values) {
    const int64_t count = std::ssize(values);
    return copy(type_t::s64, {const_cast<int64_t *>(values.data()), {&count, 1}});
}

value_t network_t::scalar(type_t type, double value) {
    require_known_type(type);
    return impl::with_kiln_errors([&] {
        return append(*description_, array_of(type, {}, {&value, 1}));
    });
}

value_t network_t::add(op_t op, std::vector<value_t> operands, attributes_t attributes,
                       std::string name) {
    return impl::with_kiln_errors([&] {
        described_t value{.op = op,
                          .operands = std::move(operands),
                          .attributes = std::move(attributes),
                          .name = std::move(name)};
        try {
            check_operands(*description_, value);
            value.type = result_type(*description_, value);
        } catch (const error &cause) {
            blame(value, cause);
        }
        return append(*description_, std::move(value));
    });
}

void network_t::output(value_t value) {
    require_value(*description_, value);
    impl::with_kiln_errors([&] { description_->outputs.push_back(value); });
}

type_t network_t::type_of(value_t value) const {
    require_value(*description_, value);
    return description_->values[value].type;
}

} // namespace kiln::graph
