// Draws a network of all kinds of operator, and runs it fused and unfused.
#include "drawn_graphs.hpp"

#include <algorithm>

#include "harness.hpp"

namespace kiln::graph::test {
namespace {

class drawer_t {
public:
    drawer_t(builder_t &builder, const dims_t &input, std::span<const uint8_t> choices)
        : b_(builder), choices_(choices) {
        made_.push_back({b_.input(f32), input});
    }

    void draw_network() {
        for (dim_t count = between(3, 14); count > 0; --count) {
            const image_t x = between(0, 3) > 0 ? made_.back() : any();
            made_.push_back(between(0, 1) == 0   ? pointwise(x)
                            : between(0, 1) == 0 ? layer(x)
                                                 : moved(x));
        }
        b_.output(made_.back().value);
        for (dim_t count = between(0, 2); count > 0; --count) b_.output(any().value);
    }

private:
    struct image_t {
        value_t value;
        dims_t dims; // four
    };

    dim_t between(dim_t low, dim_t high) {
        const auto number = next_ < choices_.size() ? choices_[next_++] : b_.random();
        return low + dim_t(number % (high - low + 1));
    }
    image_t any() { return made_[between(0, std::ssize(made_) - 1)]; }

    // An earlier tensor that fits, or else a constant that broadcasts.
    value_t partner_of(const image_t &x) {
        for (int attempt = 0; attempt < 3; ++attempt)
            if (const image_t other = any(); other.dims == x.dims) return other.value;
        dims_t dims = x.dims;
        const dim_t kept = between(0, 5);
        for (dim_t axis = 0; axis < 4; ++axis)
            if (kept < 4 ? axis != kept : between(0, 1) == 0) dims[axis] = 1;
        return b_.uniform(dims);
    }

    image_t pointwise(const image_t &x) {
        constexpr std::array binaries{binary_add, binary_mul, binary_sub, binary_max};
        constexpr std::array unaries{eltwise_relu, eltwise_tanh, eltwise_linear, eltwise_clip};
        const value_t other = partner_of(x);
        const auto pick = size_t(between(0, 3));
        switch (between(0, 6)) {
        case 0: return {b_.unary(unaries.at(pick), x.value, -0.5F, 0.75F), x.dims};
        case 1: return {b_.batch_norm(x.value, x.dims[1]), x.dims};
        case 2: return {b_.add(op_t::prelu, {x.value, other}), x.dims};
        case 3: {
            const value_t condition = b_.binary(binary_gt, b_.uniform({x.dims[3]}), b_.number(0));
            return {b_.add(op_t::select, {condition, x.value, other}), x.dims};
        }
        case 4: return {b_.binary(binaries.at(pick), other, x.value), x.dims};
        default: return {b_.binary(binaries.at(pick), x.value, other), x.dims};
        }
    }

    image_t layer(image_t x) {
        dims_t &dims = x.dims;
        const dim_t channels = between(0, 1) == 0 ? dims[1] : between(1, 20), side = between(1, 3);
        const dim_t axis = between(0, 3), from = dims[1];
        const attributes_t window{.algorithm = between(0, 1) == 0 ? pooling_max
                                                                  : pooling_avg_exclude_padding,
                                  .kernel = {side},
                                  .padding = padding_t::same_upper};
        switch (between(0, 7)) {
        case 0: return {b_.add(op_t::pooling, {x.value}, window), dims};
        case 1: return {b_.add(op_t::softmax, {x.value}, {.axis = axis}), dims};
        case 2:
            return {b_.add(op_t::layer_norm, {x.value, b_.uniform({dims[3]})},
                           {.epsilon = 0.5F, .axis = axis}),
                    dims};
        case 3:
            return {b_.add(op_t::group_norm, {x.value}, {.epsilon = 0.5F, .groups = between(0, 1)}),
                    dims};
        case 4:
            return {b_.linear(x.value, dims[3], channels), {dims[0], dims[1], dims[2], channels}};
        case 5: dims[axis] = 1; return {b_.mean(x.value, {axis}), dims};
        default:
            dims[1] = channels;
            return {b_.convolution(x.value, {channels, from, side, side}, window), dims};
        }
    }

    image_t moved(image_t x) {
        dims_t &dims = x.dims;
        const dim_t axis = between(0, 3), size = dims[axis];
        dims_t order = row_major(4);
        std::ranges::shuffle(order, b_.random);
        switch (elements_of(dims) > 3000 ? 0 : between(0, 5)) {
        case 0: {
            const dim_t start = between(0, size - 1),
                        step = between(0, 3) == 0 ? -1 : between(1, 2);
            dims[axis] = step < 0 ? start + 1 : (size - start + step - 1) / step;
            return {b_.add(op_t::slice,
                           {x.value, b_.integers({start}), b_.integers({step * 99999}),
                            b_.integers({step})},
                           {.axes = {axis}}),
                    dims};
        }
        case 1: return {b_.transpose(x.value, order), permuted(dims, order)};
        case 2:
            dims[axis] = 1;
            dims[order[0]] *= size;
            return {b_.reshape(x.value, dims), dims};
        case 3:
            dims[axis] += 3;
            return {b_.add(op_t::pad, {x.value, b_.integers({1, 2})},
                           {.axes = {axis}, .fill = fill_t(between(0, 3))}),
                    dims};
        default: {
            const image_t other = pointwise(x);
            made_.push_back(other);
            dims[axis] *= 2;
            return {b_.add(op_t::concat, {x.value, other.value}, {.axis = axis}), dims};
        }
        }
    }

    builder_t &b_;
    std::span<const uint8_t> choices_;
    size_t next_ = 0;
    std::vector<image_t> made_;
};

} // namespace

std::string try_drawn_graph(unsigned seed, std::span<const uint8_t> choices,
                            precision_t precision) {
    std::mt19937 random(seed);
    dims_t dims{2, 18, 6, 7}, order = row_major(4);
    for (dim_t &size : dims) size = 1 + dim_t(random() % size);
    std::ranges::shuffle(order, random);
    const recipe_t recipe = [&](builder_t &b) {
        b.random.seed(seed + 1000000);
        drawer_t(b, dims, choices).draw_network();
    };
    const tensor_t input = drawn(random, f32, dims, order);
    const tensors_t expected =
        model_t(recipe, {.fuses = false}).run({{f32, dims, input.numbers()}}, {.count = 1});
    report_t report;
    const tensors_t got =
        model_t(recipe, {.precision = precision}).run({input}, {.count = 2}, &report, &random);
    const testing::AssertionResult same =
        agree(got, expected, precision == precision_t::f32 ? 1e-4 : 0.1);
    return same ? "" : same.message() + (": " + steps_of(report));
}

} // namespace kiln::graph::test
