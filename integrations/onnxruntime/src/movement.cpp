// Translators of the operators that move elements or work with sizes, and compute nothing.
#include <limits>

#include "translation.hpp"

namespace kiln::onnx {
namespace {

constexpr int64_t to_the_end = std::numeric_limits<int64_t>::max();

// An attribute at first, and an input from opset 13 on.
integers_t list_of(node_t &node, const char *attribute, size_t input) {
    return node.has(input) ? node.constant_integers(input) : node.integers(attribute);
}

value_t size_list(node_t &node, size_t input) {
    return node.has(input) ? node.cast(node.sizes(input), type_t::s64) : absent;
}

void dropout(node_t &node) {
    node.ignore({"ratio", "seed"});
    supported(!node.has(2), "it may be in training");
    node.gives(node.floats(0));
}

void reshape(node_t &node) {
    node.gives(node.add(op_t::reshape, {node.any(0), node.sizes(1)},
                        {.zero_keeps_size = node.integer("allowzero", 0) == 0}));
}

void squeeze(node_t &node) {
    node.gives(node.add(op_t::squeeze, {node.any(0)}, {.axes = list_of(node, "axes", 1)}));
}

void unsqueeze(node_t &node) {
    node.gives(node.add(op_t::unsqueeze, {node.any(0)}, {.axes = list_of(node, "axes", 1)}));
}

void slice(node_t &node) {
    supported(node.has(2), "it is older than opset 10");
    node.gives(node.add(op_t::slice,
                        {node.any(0), size_list(node, 1), size_list(node, 2), size_list(node, 4)},
                        {.axes = node.constant_integers(3)}));
}

void split(node_t &node) {
    using enum algorithm;
    node.ignore({"num_outputs"});
    const int64_t axis = node.integer("axis", 0), parts = int64_t(node.outputs());
    const value_t x = node.any(0);
    value_t lengths = node.sizes(1);
    if (const integers_t given = node.integers("split"); !given.empty()) lengths = node.list(given);
    // Without lengths the parts are equal, and the last may be shorter.
    const value_t rounded = node.binary(binary_add, node.size_of(x, axis), node.list({parts - 1}));
    const value_t equal = node.binary(binary_div, rounded, node.list({parts}));
    value_t start = node.list({0});
    for (int64_t part = 0; part < parts; part++) {
        const value_t length = lengths != absent ? node.slice(lengths, 0, part, part + 1) : equal;
        const value_t end = node.binary(binary_add, start, length);
        node.gives(node.add(op_t::slice, {x, start, end}, {.axes = {axis}}), size_t(part));
        start = end;
    }
}

void concat(node_t &node) {
    std::vector<value_t> parts(node.inputs());
    for (size_t i = 0; i < parts.size(); i++) parts[i] = node.any(i);
    node.gives(node.add(op_t::concat, parts, {.axis = node.integer("axis", 0)}));
}

void gather(node_t &node) {
    node.gives(
        node.add(op_t::gather, {node.any(0), node.any(1)}, {.axis = node.integer("axis", 0)}));
}

void pad(node_t &node) {
    using enum graph::fill_t;
    const std::map<std::string, graph::fill_t> fills{
        {"constant", constant}, {"reflect", reflect}, {"edge", edge}, {"wrap", wrap}};
    const std::string mode = node.word("mode", "constant");
    supported(fills.contains(mode), "kiln lacks the mode ", mode);
    supported(node.has(1), "it is older than opset 11");
    node.gives(node.add(op_t::pad, {node.any(0), node.sizes(1), node.any(2)},
                        {.axes = node.constant_integers(3), .fill = fills.at(mode)}));
}

void shape(node_t &node) {
    const value_t all = node.add(op_t::shape, {node.any(0)});
    const int64_t start = node.integer("start", 0), end = node.integer("end", to_the_end);
    node.gives(start == 0 && end == to_the_end ? all : node.slice(all, 0, start, end));
}

void constant_of_shape(node_t &node) {
    value_t value = node.tensor("value");
    if (value == absent) value = node.cast(node.list({0}), type_t::f32);
    const value_t scalar = node.add(op_t::squeeze, {value});
    node.gives(node.add(op_t::expand, {scalar, node.sizes(0)}));
}

void range(node_t &node) {
    node.ignore({"stash_type"});
    supported(impl::size_of(node.type(0)) >= 4, "kiln lacks it for the type ", node.type(0));
    node.gives(node.add(op_t::range, {node.sizes(0), node.sizes(1), node.sizes(2)}));
}

// Views an image as six axes, reorders those, and views the result as an image again.
void shuffle_blocks(node_t &node, const std::vector<value_t> &six, const integers_t &order,
                    const std::vector<value_t> &four) {
    const value_t split = node.add(op_t::reshape, {node.any(0), node.add(op_t::concat, six)});
    const value_t moved = node.add(op_t::transpose, {split}, {.axes = order});
    node.gives(node.add(op_t::reshape, {moved, node.add(op_t::concat, four)}));
}

template <bool to_space>
void move_blocks(node_t &node) {
    const bool is_depth_first = node.word("mode", "DCR") == "DCR";
    const value_t x = node.any(0), block = node.list({node.integer("blocksize", 1)});
    const value_t area = node.binary(algorithm::binary_mul, block, block);
    const auto up = [&](int64_t axis, value_t by) {
        return node.binary(algorithm::binary_mul, node.size_of(x, axis), by);
    };
    const auto down = [&](int64_t axis, value_t by) {
        return node.binary(algorithm::binary_div, node.size_of(x, axis), by);
    };
    const value_t n = node.size_of(x, 0);
    if (!to_space) {
        const value_t h = down(2, block), w = down(3, block);
        return shuffle_blocks(node, {n, node.size_of(x, 1), h, block, w, block},
                              is_depth_first ? integers_t{0, 3, 5, 1, 2, 4}
                                             : integers_t{0, 1, 3, 5, 2, 4},
                              {n, up(1, area), h, w});
    }
    const value_t c = down(1, area), h = node.size_of(x, 2), w = node.size_of(x, 3);
    const std::vector<value_t> result{n, c, up(2, block), up(3, block)};
    if (is_depth_first)
        shuffle_blocks(node, {n, block, block, c, h, w}, {0, 3, 4, 1, 5, 2}, result);
    else
        shuffle_blocks(node, {n, c, block, block, h, w}, {0, 1, 4, 2, 5, 3}, result);
}

} // namespace

translators_t movement_translators() {
    return {
        {"Identity", [](node_t &n) { n.gives(n.any(0)); }},
        {"Dropout", dropout},
        {"Reshape", reshape},
        {"Flatten",
         [](node_t &n) {
             n.gives(n.add(op_t::flatten, {n.any(0)}, {.axis = n.integer("axis", 1)}));
         }},
        {"Squeeze", squeeze},
        {"Unsqueeze", unsqueeze},
        {"Transpose",
         [](node_t &n) {
             n.gives(n.add(op_t::transpose, {n.any(0)}, {.axes = n.integers("perm")}));
         }},
        {"Expand",
         [](node_t &n) {
             n.gives(n.add(op_t::expand, {n.any(0), n.sizes(1)}));
         }},
        {"Slice", slice},
        {"Split", split},
        {"Concat", concat},
        {"Gather", gather},
        {"Pad", pad},
        {"Shape", shape},
        {"ConstantOfShape", constant_of_shape},
        {"Range", range},
        {"DepthToSpace", move_blocks<true>},
        {"SpaceToDepth", move_blocks<false>},
    };
}

} // namespace kiln::onnx
