// Describes ONNX nodes as operators of kiln's graph. Nothing is fused here. A translator throws
// kiln::error, with the reason, for a node that kiln would not compute as the specification says.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "graph/graph.hpp"
#include "ort.hpp"

namespace kiln::onnx {

using graph::absent;
using graph::attributes_t;
using graph::op_t;
using graph::type_t;
using graph::value_t;
using impl::supported;
using integers_t = std::vector<int64_t>;

// What the model says of a tensor's sizes: nothing, or a list with -1 for those that change.
std::optional<integers_t> dims_of(Ort::ConstValueInfo value);
// -1 if the model does not say.
int64_t rank_of(Ort::ConstValueInfo value);
type_t type_from(ONNXTensorElementDataType type);

// A network, and its values by their names in the model.
class builder_t {
public:
    // A trial learns whether a node can be translated. All that the node reads become inputs.
    enum class purpose_t { trial, run };
    explicit builder_t(purpose_t purpose) : purpose_(purpose) {}

    value_t add_input(Ort::ConstValueInfo value);
    value_t value_of(Ort::ConstValueInfo value);
    void define(Ort::ConstValueInfo name, value_t value) { values_[name.GetName()] = value; }
    value_t copy(Ort::ConstValue constant);

    graph::network_t network;

private:
    purpose_t purpose_;
    std::map<std::string, value_t> values_;
};

struct translated_t {
    bool multiplies = false;                // it has a convolution or a matrix product
    std::vector<Ort::ConstValueInfo> sizes; // the inputs whose values decide its sizes
};

translated_t translate(Ort::ConstNode node, builder_t &builder);

// One node, as its translator sees it. Inputs and outputs go by their places in the specification.
class node_t {
public:
    node_t(Ort::ConstNode node, builder_t &builder);

    // The opset that last changed the operator.
    int version() const { return node_.GetSinceVersion(); }
    size_t inputs() const { return inputs_.size(); }
    size_t outputs() const { return outputs_.size(); }
    bool has(size_t input) const { return input < inputs_.size() && inputs_[input] != nullptr; }
    bool is_constant(size_t input) const;
    type_t type(size_t input) const;
    bool is_boolean(size_t input) const;
    std::optional<integers_t> dims(size_t input) const { return dims_of(inputs_.at(input)); }
    int64_t rank(size_t input) const { return rank_of(inputs_.at(input)); }
    // -1 if the model does not fix it.
    int64_t size(size_t input, int64_t axis) const;
    type_t result_type() const;

    // An input's value, or `absent`. In turn: of any type; of floats; of floats, s64 or s32; and
    // one whose values decide sizes.
    value_t any(size_t input);
    value_t floats(size_t input);
    value_t numbers(size_t input);
    value_t sizes(size_t input);
    // The contents of a constant input; none if it is absent.
    integers_t constant_integers(size_t input) const;
    std::vector<float> constant_floats(size_t input) const;

    // Attributes. A node with one that its translator neither reads nor ignores is refused.
    int64_t integer(const std::string &name, int64_t otherwise);
    float real(const std::string &name, float otherwise);
    std::string word(const std::string &name, const std::string &otherwise);
    integers_t integers(const std::string &name);
    value_t tensor(const std::string &name);
    void ignore(std::initializer_list<const char *> names);

    value_t add(op_t op, std::vector<value_t> operands, attributes_t attributes = {});
    value_t eltwise(algorithm function, value_t x, float alpha = 0, float beta = 0);
    value_t binary(algorithm function, value_t x, value_t y);
    value_t cast(value_t x, type_t type);
    value_t list(const integers_t &values) { return builder_.network.integers(values); }
    // A number of the same type as `like`.
    value_t number(double value, value_t like);
    value_t slice(value_t x, int64_t axis, int64_t start, int64_t end);
    // The size of one axis, as a list of one.
    value_t size_of(value_t x, int64_t axis);

    void gives(value_t value, size_t output = 0);
    translated_t finish();

private:
    Ort::ConstOpAttr attribute(const std::string &name);
    Ort::ConstValue constant(size_t input) const;

    Ort::ConstNode node_;
    builder_t &builder_;
    std::vector<Ort::ConstValueInfo> inputs_, outputs_;
    std::map<std::string, Ort::ConstOpAttr> unread_;
    std::set<size_t> given_;
    translated_t translated_;
};

// By operator. Those of Microsoft's domain have "com.microsoft." in front.
using translators_t = std::map<std::string, void (*)(node_t &)>;
translators_t layer_translators();
translators_t movement_translators();
translators_t pointwise_translators();
translators_t quantized_translators();

// Parts that the quantized operators share with the others.
value_t convolve(node_t &node, value_t x, value_t weights, value_t bias, int64_t rank);
value_t pool_average(node_t &node, value_t x);
value_t pool_globally(node_t &node, value_t x, graph::reduction_t reduction);
value_t softmax_of(node_t &node, value_t x, algorithm kind, int64_t opset);
value_t gemm_product(node_t &node, value_t a, value_t b);

} // namespace kiln::onnx
