// Builds networks with seeded constants, runs them, and compares the results.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <random>

#include "graph/net/constants.hpp"

namespace kiln::graph::test {

using enum kiln::algorithm;
constexpr type_t f32 = type_t::f32, s64 = type_t::s64, s32 = type_t::s32, s8 = type_t::s8,
                 u8 = type_t::u8;

struct tensor_t {
    layout_t layout;
    std::vector<char> bytes;

    // `order` lists the axes from the outermost in memory; none is row-major.
    tensor_t(type_t type, const dims_t &dims, const std::vector<double> &numbers = {},
             const dims_t &order = {});
    buffer_t buffer() const;
    std::vector<double> numbers() const; // in row-major order
};
using tensors_t = std::vector<tensor_t>;

// Floats from -1 to 1, or integers over all of an 8-bit type.
tensor_t drawn(std::mt19937 &random, type_t type, const dims_t &dims, const dims_t &order = {});
tensor_t drawn(const dims_t &dims);

struct builder_t : network_t {
    std::mt19937 random{1};
    std::vector<type_t> output_types;

    void output(value_t value);

    value_t constant(type_t type, const dims_t &dims, const std::vector<double> &numbers);
    value_t uniform(const dims_t &dims, double low = -1, double high = 1, type_t type = f32);
    value_t number(double value) { return scalar(f32, value); }

    value_t unary(algorithm function, value_t x, float alpha = 0, float beta = 0);
    value_t binary(algorithm function, value_t x, value_t y);
    value_t reshape(value_t x, const dims_t &dims);
    value_t transpose(value_t x, const dims_t &axes);
    value_t mean(value_t x, const dims_t &axes);
    // These draw their weights, so that results are about as large as x.
    value_t convolution(value_t x, const dims_t &weights, const attributes_t &attributes = {});
    value_t linear(value_t x, dim_t from, dim_t to);
    value_t batch_norm(value_t x, dim_t channels);
    // Quantizes and dequantizes again.
    value_t rounded(value_t x, double scale, int zero_point, type_t type = u8);
    // Weights that are dequantized, with a scale for each index of `axis`.
    value_t int8_weights(const dims_t &dims, dim_t axis, type_t type = s8);
};
using recipe_t = std::function<void(builder_t &)>;

class model_t {
public:
    explicit model_t(const recipe_t &recipe, const options_t &options = {});

    // The outputs have their axes in random orders if there is a `shuffler`.
    tensors_t run(const tensors_t &inputs, const threads_t &threads = {},
                  report_t *report = nullptr, std::mt19937 *shuffler = nullptr) const;
    report_t report(const tensors_t &inputs) const;
    const graph_t &graph() const { return graph_; }

private:
    std::vector<type_t> output_types_;
    graph_t graph_;
};

std::vector<buffer_t> buffers_of(const tensors_t &tensors);
// The `what` of each step, between bars.
std::string steps_of(const report_t &report);

// Whether the L2 norm of each difference is within this share of the expected tensor's.
testing::AssertionResult agree(const tensors_t &got, const tensors_t &expected,
                               double tolerance = 2e-5);

// Whether the fused graph has these steps, and the results of the one that is not fused.
testing::AssertionResult fuses_to(const std::string &steps, const tensors_t &inputs,
                                  const recipe_t &recipe, double tolerance = 2e-5);

// Whether `work` throws a kiln::error that has this text in it.
testing::AssertionResult fails_with(const std::string &part, const std::function<void()> &work);

} // namespace kiln::graph::test
