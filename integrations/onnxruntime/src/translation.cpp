// Reads a node's inputs and attributes for its translator.
#include "translation.hpp"

namespace kiln::onnx {
namespace {

// The translators were written against the specifications up to this one.
constexpr int newest_opset = 29;

ONNXTensorElementDataType element_type_of(Ort::ConstValueInfo value) {
    const Ort::ConstTypeInfo info = value.TypeInfo();
    supported(info != nullptr && info.GetONNXType() == ONNX_TYPE_TENSOR, "'", value.GetName(),
              "' is not known to be a tensor");
    return info.GetTensorTypeAndShapeInfo().GetElementType();
}

bool is_float(type_t type) {
    return type == type_t::f32 || type == type_t::f16 || type == type_t::bf16;
}

template <typename element_t>
std::span<const element_t> elements_of(Ort::ConstValue constant) {
    return {static_cast<const element_t *>(constant.GetTensorRawData()),
            constant.GetTensorTypeAndShapeInfo().GetElementCount()};
}

template <typename result_t>
result_t attribute_value(Ort::ConstOpAttr attribute, result_t value) {
    if (attribute != nullptr) Ort::ThrowOnError(attribute.GetValue(value));
    return value;
}

} // namespace

std::optional<integers_t> dims_of(Ort::ConstValueInfo value) {
    const Ort::ConstTypeInfo info = value.TypeInfo();
    if (info == nullptr || info.GetONNXType() != ONNX_TYPE_TENSOR) return std::nullopt;
    const auto tensor = info.GetTensorTypeAndShapeInfo();
    return tensor.HasShape() ? std::optional(tensor.GetShape()) : std::nullopt;
}

int64_t rank_of(Ort::ConstValueInfo value) {
    const auto dims = dims_of(value);
    return dims ? int64_t(dims->size()) : -1;
}

type_t type_from(ONNXTensorElementDataType type) {
    switch (type) {
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT: return type_t::f32;
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16: return type_t::f16;
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_BFLOAT16: return type_t::bf16;
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64: return type_t::s64;
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32: return type_t::s32;
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_INT8: return type_t::s8;
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8:
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_BOOL: return type_t::u8;
    default: impl::fail(status::unimplemented, impl::text("kiln lacks ONNX's type ", int(type)));
    }
}

value_t builder_t::add_input(Ort::ConstValueInfo value) {
    return values_[value.GetName()] = network.input(type_from(element_type_of(value)));
}

value_t builder_t::value_of(Ort::ConstValueInfo value) {
    if (const auto found = values_.find(value.GetName()); found != values_.end())
        return found->second;
    if (purpose_ == purpose_t::trial) return add_input(value);
    Ort::ConstValue constant;
    Ort::ThrowOnError(value.GetInitializer(constant));
    impl::require(constant != nullptr, "nothing gives '", value.GetName(), "'");
    return values_[value.GetName()] = copy(constant);
}

value_t builder_t::copy(Ort::ConstValue constant) {
    const auto info = constant.GetTensorTypeAndShapeInfo();
    const integers_t dims = info.GetShape();
    return network.copy(type_from(info.GetElementType()),
                        {.data = const_cast<void *>(constant.GetTensorRawData()), .dims = dims});
}

translated_t translate(Ort::ConstNode node, builder_t &builder) {
    static const translators_t translators = [] {
        translators_t all;
        for (translators_t some : {layer_translators(), movement_translators(),
                                   pointwise_translators(), quantized_translators()})
            all.merge(some);
        return all;
    }();
    const std::string domain = node.GetDomain();
    const bool is_standard = domain.empty() || domain == "ai.onnx";
    const auto found = translators.find((is_standard ? "" : domain + ".") + node.GetOperatorType());
    supported(found != translators.end(), "kiln lacks this operator");
    supported(node.GetSinceVersion() <= (is_standard ? newest_opset : 1),
              "kiln knows no version of it as new as ", node.GetSinceVersion());
    node_t reader(node, builder);
    found->second(reader);
    return reader.finish();
}

node_t::node_t(Ort::ConstNode node, builder_t &builder)
    : node_(node), builder_(builder), inputs_(node.GetInputs()), outputs_(node.GetOutputs()) {
    for (const Ort::ConstOpAttr &attribute : node.GetAttributes())
        unread_[attribute.GetName()] = attribute;
    constexpr int64_t most_axes = 12;
    for (const auto *values : {&inputs_, &outputs_})
        for (const Ort::ConstValueInfo &value : *values)
            supported(value == nullptr || rank_of(value) <= most_axes, "a tensor has more than ",
                      most_axes, " axes");
}

bool node_t::is_constant(size_t input) const {
    return has(input) && inputs_[input].IsConstantInitializer();
}

type_t node_t::type(size_t input) const { return type_from(element_type_of(inputs_.at(input))); }

bool node_t::is_boolean(size_t input) const {
    return element_type_of(inputs_.at(input)) == ONNX_TENSOR_ELEMENT_DATA_TYPE_BOOL;
}

int64_t node_t::size(size_t input, int64_t axis) const {
    const integers_t sizes = dims(input).value_or(integers_t{});
    const auto place = size_t(axis < 0 ? axis + int64_t(sizes.size()) : axis);
    return place < sizes.size() ? sizes[place] : -1;
}

type_t node_t::result_type() const { return type_from(element_type_of(outputs_.at(0))); }

value_t node_t::any(size_t input) {
    return has(input) ? builder_.value_of(inputs_[input]) : absent;
}

value_t node_t::floats(size_t input) {
    if (has(input)) supported(is_float(type(input)), "kiln lacks it for the type ", type(input));
    return any(input);
}

value_t node_t::numbers(size_t input) {
    const bool is_wide = has(input) && (type(input) == type_t::s64 || type(input) == type_t::s32);
    return is_wide ? any(input) : floats(input);
}

value_t node_t::sizes(size_t input) {
    if (has(input)) translated_.sizes.push_back(inputs_[input]);
    return any(input);
}

Ort::ConstValue node_t::constant(size_t input) const {
    supported(is_constant(input), "its input ", input, " is not a constant");
    Ort::ConstValue value;
    Ort::ThrowOnError(inputs_[input].GetInitializer(value));
    return value;
}

integers_t node_t::constant_integers(size_t input) const {
    if (!has(input)) return {};
    const auto widened = [](auto values) { return integers_t(values.begin(), values.end()); };
    return type(input) == type_t::s32 ? widened(elements_of<int32_t>(constant(input)))
                                      : widened(elements_of<int64_t>(constant(input)));
}

std::vector<float> node_t::constant_floats(size_t input) const {
    if (!has(input)) return {};
    supported(type(input) == type_t::f32, "its input ", input, " is not of the type f32");
    const auto values = elements_of<float>(constant(input));
    return {values.begin(), values.end()};
}

Ort::ConstOpAttr node_t::attribute(const std::string &name) {
    const auto found = unread_.extract(name);
    return found.empty() ? Ort::ConstOpAttr(nullptr) : found.mapped();
}

int64_t node_t::integer(const std::string &name, int64_t otherwise) {
    return attribute_value(attribute(name), otherwise);
}

float node_t::real(const std::string &name, float otherwise) {
    return attribute_value(attribute(name), otherwise);
}

std::string node_t::word(const std::string &name, const std::string &otherwise) {
    return attribute_value(attribute(name), otherwise);
}

integers_t node_t::integers(const std::string &name) {
    integers_t values;
    if (const auto found = attribute(name); found != nullptr)
        Ort::ThrowOnError(found.GetValueArray(values));
    return values;
}

value_t node_t::tensor(const std::string &name) {
    const auto found = attribute(name);
    if (found == nullptr) return absent;
    Ort::Value value;
    Ort::ThrowOnError(found.GetTensorAttributeAsOrtValue(value));
    return builder_.copy(value.GetConst());
}

void node_t::ignore(std::initializer_list<const char *> names) {
    for (const char *name : names) unread_.erase(name);
}

value_t node_t::add(op_t op, std::vector<value_t> operands, attributes_t attributes) {
    using enum op_t;
    translated_.multiplies |= op == convolution || op == deconvolution || op == matmul ||
                              op == integer_matmul || op == attention;
    const std::string name = node_.GetName();
    return builder_.network.add(op, std::move(operands), std::move(attributes),
                                name.empty() ? node_.GetOperatorType() : name);
}

value_t node_t::eltwise(algorithm function, value_t x, float alpha, float beta) {
    return add(op_t::eltwise, {x}, {.algorithm = function, .alpha = alpha, .beta = beta});
}

value_t node_t::binary(algorithm function, value_t x, value_t y) {
    return add(op_t::binary, {x, y}, {.algorithm = function});
}

value_t node_t::cast(value_t x, type_t type) {
    return builder_.network.type_of(x) == type ? x : add(op_t::cast, {x}, {.type = type});
}

value_t node_t::number(double value, value_t like) {
    return builder_.network.scalar(builder_.network.type_of(like), value);
}

value_t node_t::slice(value_t x, int64_t axis, int64_t start, int64_t end) {
    return add(op_t::slice, {x, list({start}), list({end})}, {.axes = {axis}});
}

value_t node_t::size_of(value_t x, int64_t axis) {
    return add(op_t::gather, {add(op_t::shape, {x}), list({axis})});
}

void node_t::gives(value_t value, size_t output) {
    if (outputs_.at(output) == nullptr) return;
    builder_.define(outputs_[output], cast(value, type_from(element_type_of(outputs_[output]))));
    given_.insert(output);
}

translated_t node_t::finish() {
    for (const auto &[name, attribute] : unread_)
        supported(false, "kiln lacks its attribute ", name);
    for (size_t i = 0; i < outputs_.size(); i++) {
        const Ort::ConstValueInfo output = outputs_[i];
        if (output == nullptr || given_.contains(i)) continue;
        supported(!output.IsGraphOutput() && output.GetConsumers().empty(),
                  "kiln lacks its output ", i);
    }
    return std::move(translated_);
}

} // namespace kiln::onnx
