#include "harness.hpp"

#include <algorithm>
#include <cmath>

#include "graph/net/elements.hpp"

namespace kiln::graph::test {
namespace {

std::vector<double> uniform_numbers(std::mt19937 &random, dim_t count, double low, double high) {
    std::vector<double> numbers(count);
    for (double &number : numbers) number = low + (high - low) * double(random()) * 0x1p-32;
    return numbers;
}

network_t built(const recipe_t &recipe, std::vector<type_t> &output_types) {
    builder_t builder;
    recipe(builder);
    output_types = builder.output_types;
    return std::move(static_cast<network_t &>(builder));
}

} // namespace

tensor_t::tensor_t(type_t type, const dims_t &dims, const std::vector<double> &numbers,
                   const dims_t &order)
    : layout(dense(type, dims, order.empty() ? row_major(dims.size()) : order)),
      bytes(elements_of(dims) * size_of(type), char(-1)) {
    const nest_t nest(dims, {dense(type, dims).strides, layout.strides});
    nest.for_each_run({0, std::ssize(numbers)}, [&](const nest_t::offsets_t &at, dim_t count) {
        store(type, bytes.data() + at[1] * size_of(type), nest.stride(1),
              std::span(numbers).subspan(at[0], count));
    });
}

buffer_t tensor_t::buffer() const {
    return {const_cast<char *>(bytes.data()), layout.dims, layout.strides};
}

std::vector<double> tensor_t::numbers() const { return numbers_of({layout, bytes.data()}); }

tensor_t drawn(std::mt19937 &random, type_t type, const dims_t &dims, const dims_t &order) {
    const double low = type == u8 ? 0 : type == s8 ? -129 : -1;
    const double high = type == u8 ? 256 : type == s8 ? 128 : 1;
    return {type, dims, uniform_numbers(random, elements_of(dims), low, high), order};
}

tensor_t drawn(const dims_t &dims) {
    std::mt19937 random(elements_of(dims));
    return drawn(random, f32, dims);
}

void builder_t::output(value_t value) {
    network_t::output(value);
    output_types.push_back(type_of(value));
}

value_t builder_t::constant(type_t type, const dims_t &dims, const std::vector<double> &numbers) {
    return copy(type, tensor_t(type, dims, numbers).buffer());
}

value_t builder_t::uniform(const dims_t &dims, double low, double high, type_t type) {
    return constant(type, dims, uniform_numbers(random, elements_of(dims), low, high));
}

value_t builder_t::unary(algorithm function, value_t x, float alpha, float beta) {
    return add(op_t::eltwise, {x}, {.algorithm = function, .alpha = alpha, .beta = beta});
}

value_t builder_t::binary(algorithm function, value_t x, value_t y) {
    return add(op_t::binary, {x, y}, {.algorithm = function});
}

value_t builder_t::reshape(value_t x, const dims_t &dims) {
    return add(op_t::reshape, {x, integers(dims)}, {.zero_keeps_size = true});
}

value_t builder_t::transpose(value_t x, const dims_t &axes) {
    return add(op_t::transpose, {x}, {.axes = axes});
}

value_t builder_t::mean(value_t x, const dims_t &axes) {
    return add(op_t::reduce, {x},
               {.axes = axes, .reduction = reduction_t::mean, .keeps_axes = true});
}

value_t builder_t::convolution(value_t x, const dims_t &weights, const attributes_t &attributes) {
    const double bound = std::sqrt(3.0 * double(weights[0]) / double(elements_of(weights)));
    return add(op_t::convolution, {x, uniform(weights, -bound, bound), uniform({weights[0]})},
               attributes);
}

value_t builder_t::linear(value_t x, dim_t from, dim_t to) {
    const double bound = std::sqrt(3 / double(from));
    const value_t weights = transpose(uniform({to, from}, -bound, bound), {});
    const value_t product = add(op_t::matmul, {x, weights});
    return binary(binary_add, product, uniform({to}));
}

value_t builder_t::batch_norm(value_t x, dim_t channels) {
    return add(op_t::batch_norm,
               {x, uniform({channels}), uniform({channels}), uniform({channels}),
                uniform({channels}, 0.5, 2)},
               {.epsilon = 1e-5F});
}

value_t builder_t::rounded(value_t x, double scale, int zero_point, type_t type) {
    const value_t step = number(scale), zero = scalar(type, zero_point);
    return add(op_t::dequantize,
               {add(op_t::quantize, {x, step, zero}, {.type = type}), step, zero});
}

value_t builder_t::int8_weights(const dims_t &dims, dim_t axis, type_t type) {
    const double middle = type == u8 ? 128 : 0;
    const double step = std::sqrt(3.0 * double(dims[axis]) / double(elements_of(dims))) / 128;
    return add(op_t::dequantize,
               {uniform(dims, middle - 128, middle + 128, type),
                uniform({dims[axis]}, step / 2, step),
                type == u8 ? uniform({dims[axis]}, 120, 136, u8) : absent},
               {.axis = axis});
}

model_t::model_t(const recipe_t &recipe, const options_t &options)
    : graph_(built(recipe, output_types_), options) {}

tensors_t model_t::run(const tensors_t &inputs, const threads_t &threads, report_t *report,
                       std::mt19937 *shuffler) const {
    const call_t call = graph_.prepare(buffers_of(inputs));
    tensors_t outputs;
    for (size_t i = 0; i < output_types_.size(); ++i) {
        const dims_t dims(call.dims(i).begin(), call.dims(i).end());
        dims_t order = row_major(dims.size());
        if (shuffler != nullptr) std::ranges::shuffle(order, *shuffler);
        outputs.emplace_back(output_types_[i], dims, std::vector<double>(), order);
    }
    call.run(buffers_of(inputs), buffers_of(outputs), threads, report);
    return outputs;
}

report_t model_t::report(const tensors_t &inputs) const {
    report_t report;
    run(inputs, {}, &report);
    return report;
}

std::vector<buffer_t> buffers_of(const tensors_t &tensors) {
    std::vector<buffer_t> buffers(tensors.size());
    std::ranges::transform(tensors, buffers.begin(), &tensor_t::buffer);
    return buffers;
}

std::string steps_of(const report_t &report) {
    std::string all;
    for (const report_step_t &step : report.steps) all += (all.empty() ? "" : " | ") + step.what;
    return all;
}

testing::AssertionResult agree(const tensors_t &got, const tensors_t &expected, double tolerance) {
    for (size_t i = 0; i < expected.size(); ++i) {
        if (got.at(i).layout.dims != expected[i].layout.dims)
            return testing::AssertionFailure()
                   << text("output ", i, " is ", sizes_name_t{got[i].layout.dims}, ", not ",
                           sizes_name_t{expected[i].layout.dims});
        const std::vector<double> a = got[i].numbers(), b = expected[i].numbers();
        double difference = 0, size = 0;
        for (size_t at = 0; at < a.size(); ++at) {
            difference += (a[at] - b[at]) * (a[at] - b[at]);
            size += b[at] * b[at];
        }
        if (!(difference <= tolerance * tolerance * size))
            return testing::AssertionFailure()
                   << text("output ", i, " is off by ", std::sqrt(difference / size));
    }
    return testing::AssertionSuccess();
}

testing::AssertionResult fuses_to(const std::string &steps, const tensors_t &inputs,
                                  const recipe_t &recipe, double tolerance) {
    report_t report;
    const tensors_t got = model_t(recipe).run(inputs, {}, &report);
    if (steps_of(report) != steps)
        return testing::AssertionFailure() << "the steps are " << steps_of(report);
    return agree(got, model_t(recipe, {.fuses = false}).run(inputs), tolerance);
}

testing::AssertionResult fails_with(const std::string &part, const std::function<void()> &work) {
    try {
        work();
    } catch (const error &failure) {
        if (std::string(failure.what()).find(part) != std::string::npos)
            return testing::AssertionSuccess();
        return testing::AssertionFailure() << "the error is: " << failure.what();
    }
    return testing::AssertionFailure() << "there is no error";
}

} // namespace kiln::graph::test
