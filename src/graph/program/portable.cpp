#include "graph/program/portable.hpp"

#include <cmath>

#include "common/runtime/threading.hpp"
#include "cpu/ref/functions.hpp"
#include "graph/net/elements.hpp"

namespace kiln::graph {
namespace {

using enum algorithm;
using impl::execution_t;

// Numbers are widened and computed so many at a time.
constexpr dim_t batch = 128;
constexpr dim_t least_elements_a_thread = 4096;

template <typename visit_t>
void in_parallel(const execution_t &execution, const nest_t &nest, dim_t longest,
                 const visit_t &visit) {
    const int threads = impl::threads_for(nest.elements(), least_elements_a_thread, INT32_MAX);
    impl::parallel(execution, threads, nest.elements(),
                   [&](range_t range, int) { nest.for_each_run(range, visit, longest); });
}

// Integers wrap around, and a division by 0 gives 0.
template <typename number_t>
number_t arithmetic(algorithm function, number_t x, number_t y) {
    using wide_t = std::conditional_t<std::is_integral_v<number_t>, uint64_t, number_t>;
    switch (function) {
    case binary_add: return number_t(wide_t(x) + wide_t(y));
    case binary_sub: return number_t(wide_t(x) - wide_t(y));
    case binary_mul: return number_t(wide_t(x) * wide_t(y));
    case binary_div:
        if (std::is_integral_v<number_t> && (y == 0 || y == -1))
            return arithmetic(binary_mul, x, y);
        return x / y;
    case binary_max: return x > y || std::isnan(x) ? x : y;
    case binary_min: return x < y || std::isnan(x) ? x : y;
    case binary_ge: return x >= y;
    case binary_gt: return x > y;
    case binary_le: return x <= y;
    case binary_lt: return x < y;
    case binary_eq: return x == y;
    default: return x != y;
    }
}

// The quotient rounded down, and what is left.
template <typename number_t>
std::pair<number_t, number_t> divided(number_t x, number_t y) {
    number_t quotient = arithmetic(binary_div, x, y), rest = 0;
    if constexpr (std::is_integral_v<number_t>) {
        if (y != 0 && y != -1) rest = x % y;
    } else if (y != 0) {
        rest = std::fmod(x, y);
        quotient = std::round((x - rest) / y);
    } else {
        rest = NAN;
    }
    if (rest != 0 && y != 0 && (rest < 0) != (y < 0)) return {quotient - 1, rest + y};
    return {quotient, rest};
}

// The functions that make sense of integers keep more bits than a float has.
double eltwise_of(const attributes_t &a, double x) {
    switch (a.algorithm) {
    case eltwise_linear: return a.alpha * x + a.beta;
    case eltwise_relu: return x > 0 ? x : a.alpha == 0 && !std::isnan(x) ? 0 : a.alpha * x;
    case eltwise_abs: return std::abs(x);
    case eltwise_square: return x * x;
    case eltwise_clip: return std::clamp<double>(x, a.alpha, a.beta);
    default: return impl::ref::eltwise(a.algorithm, float(x), a.alpha, a.beta);
    }
}

template <typename number_t>
class pointwise_t : public impl::executor_t {
public:
    pointwise_t(const operation_t &operation, const std::vector<layout_t> &operands,
                const layout_t &result)
        : operation_(operation), nest_(result.dims, strides_of(operands, result)) {
        for (const layout_t &operand : operands) types_.push_back(operand.type);
    }

    void execute(const execution_t &execution) const override {
        in_parallel(execution, nest_, batch, [&](const nest_t::offsets_t &at, dim_t count) {
            std::array<std::array<number_t, batch>, 3> numbers;
            for (size_t i = 0; i < types_.size(); ++i)
                load(types_[i], execution.arguments[i].data + at[i + 1] * size_of(types_[i]),
                     nest_.stride(i + 1), std::span(numbers[i].data(), count));
            const std::span results(numbers[0].data(), count);
            compute(results, numbers[1].data(), numbers[2].data());
            store<number_t>(operation_.type,
                            execution.arguments.back().data + at[0] * size_of(operation_.type),
                            nest_.stride(0), results);
        });
    }

private:
    static std::vector<dims_t> strides_of(const std::vector<layout_t> &operands,
                                          const layout_t &result) {
        std::vector<dims_t> strides{result.strides};
        for (const layout_t &operand : operands)
            strides.push_back(expanded(operand, result.dims).strides);
        return strides;
    }

    void compute(std::span<number_t> x, const number_t *y, const number_t *z) const {
        const auto each = [&](const auto &function) {
            for (size_t i = 0; i < x.size(); ++i) x[i] = number_t(function(i));
        };
        const attributes_t &a = operation_.attributes;
        switch (operation_.op) {
        case op_t::binary:
            return each([&](size_t i) { return arithmetic(a.algorithm, x[i], y[i]); });
        case op_t::floor_divide: return each([&](size_t i) { return divided(x[i], y[i]).first; });
        case op_t::remainder: return each([&](size_t i) { return divided(x[i], y[i]).second; });
        case op_t::select: return each([&](size_t i) { return x[i] != 0 ? y[i] : z[i]; });
        case op_t::eltwise: return each([&](size_t i) { return eltwise_of(a, double(x[i])); });
        case op_t::power: return each([&](size_t i) { return std::pow(x[i], y[i]); });
        case op_t::floor: return each([&](size_t i) { return std::floor(x[i]); });
        case op_t::ceil: return each([&](size_t i) { return std::ceil(x[i]); });
        case op_t::erf: return each([&](size_t i) { return std::erf(float(x[i])); });
        case op_t::sin: return each([&](size_t i) { return std::sin(float(x[i])); });
        case op_t::cos: return each([&](size_t i) { return std::cos(float(x[i])); });
        default: return;
        }
    }

    operation_t operation_;
    nest_t nest_; // the result, then the operands
    std::vector<type_t> types_;
};

class gather_t : public impl::executor_t {
public:
    gather_t(dim_t axis, const layout_t &x, const layout_t &indices, const layout_t &result)
        : nest_(result.dims, strides_of(axis, x, indices, result)), size_(x.dims[axis]),
          stride_(x.strides[axis]), bytes_(size_of(x.type)), index_type_(indices.type) {}

    void execute(const execution_t &execution) const override {
        const char *x = execution.arguments[0].data, *indices = execution.arguments[1].data;
        char *result = execution.arguments[2].data;
        const bool has_one_index = nest_.stride(2) == 0;
        const auto copy_run = [&](const nest_t::offsets_t &at, dim_t count) {
            std::array<dim_t, batch> list;
            const std::span own(list.data(), has_one_index ? 1 : count);
            load(index_type_, indices + at[2] * size_of(index_type_), nest_.stride(2), own);
            for (dim_t i = 0; i < std::ssize(own); ++i) {
                require(own[i] >= -size_ && own[i] < size_, "gather: index ", own[i],
                        " is outside an axis of size ", size_);
                const dim_t from = at[1] + (own[i] < 0 ? own[i] + size_ : own[i]) * stride_;
                copy_elements(bytes_, x + from * bytes_, nest_.stride(1),
                              result + (at[0] + i * nest_.stride(0)) * bytes_, nest_.stride(0),
                              has_one_index ? count : 1);
            }
        };
        in_parallel(execution, nest_, has_one_index ? INT64_MAX : batch, copy_run);
    }

private:
    static std::vector<dims_t> strides_of(dim_t axis, const layout_t &x, const layout_t &indices,
                                          const layout_t &result) {
        dims_t in_x = x.strides, in_indices(result.dims.size());
        in_x.insert(in_x.erase(in_x.begin() + axis), indices.dims.size(), 0);
        std::ranges::copy(indices.strides, in_indices.begin() + axis);
        return {result.strides, in_x, in_indices};
    }

    nest_t nest_; // the result, x and the indices
    dim_t size_, stride_;
    int bytes_;
    type_t index_type_;
};

template <typename number_t>
class reducer_t : public impl::executor_t {
public:
    reducer_t(const operation_t &operation, const layout_t &x, const layout_t &result)
        : reduction_(operation.attributes.reduction),
          results_(result.dims, {result.strides, x.strides}),
          terms_(reduced_sizes(operation, x), {x.strides}), from_(x.type), to_(result.type) {}

    void execute(const execution_t &execution) const override {
        in_parallel(execution, results_, 1, [&](const nest_t::offsets_t &at, dim_t) {
            const number_t result = reduce(execution.arguments[0].data + at[1] * size_of(from_));
            char *to = execution.arguments[1].data + at[0] * size_of(to_);
            if (reduction_ != reduction_t::mean && reduction_ != reduction_t::norm_l2)
                return store(to_, to, 1, std::span(&result, 1));
            const double finished = reduction_ == reduction_t::mean
                                        ? double(result) / double(terms_.elements())
                                        : std::sqrt(double(result));
            store(to_, to, 1, std::span(&finished, 1));
        });
    }

private:
    static dims_t reduced_sizes(const operation_t &operation, const layout_t &x) {
        dims_t dims(x.dims.size(), 1);
        for (const dim_t axis : operation.attributes.axes) dims[axis] = x.dims[axis];
        return dims;
    }

    number_t reduce(const char *first) const {
        using limits_t = std::numeric_limits<number_t>;
        const number_t highest = limits_t::has_infinity ? limits_t::infinity() : limits_t::max();
        const number_t lowest = limits_t::has_infinity ? -highest : limits_t::min();
        algorithm function = binary_add;
        number_t result = 0;
        if (reduction_ == reduction_t::max)
            std::tie(function, result) = std::pair(binary_max, lowest);
        if (reduction_ == reduction_t::min)
            std::tie(function, result) = std::pair(binary_min, highest);
        if (reduction_ == reduction_t::product)
            std::tie(function, result) = std::pair(binary_mul, 1);
        const auto add_run = [&](const nest_t::offsets_t &at, dim_t count) {
            std::array<number_t, batch> list;
            const std::span terms(list.data(), count);
            load(from_, first + at[0] * size_of(from_), terms_.stride(0), terms);
            for (number_t term : terms) {
                if (reduction_ == reduction_t::norm_l1 && term < 0)
                    term = arithmetic<number_t>(binary_sub, 0, term);
                if (reduction_ == reduction_t::norm_l2) term = arithmetic(binary_mul, term, term);
                result = arithmetic(function, result, term);
            }
        };
        terms_.for_each_run({0, terms_.elements()}, add_run, batch);
        return result;
    }

    reduction_t reduction_;
    nest_t results_, terms_; // the result and x; x
    type_t from_, to_;
};

template <typename number_t>
std::unique_ptr<impl::executor_t> computing_in(const operation_t &operation,
                                               const std::vector<layout_t> &operands,
                                               const layout_t &result) {
    if (operation.op == op_t::reduce)
        return std::make_unique<reducer_t<number_t>>(operation, operands[0], result);
    return std::make_unique<pointwise_t<number_t>>(operation, operands, result);
}

} // namespace

bool has_portable_form(op_t op) {
    return (op >= op_t::eltwise && op <= op_t::select) || op == op_t::cast || op == op_t::gather ||
           op == op_t::reduce;
}

std::unique_ptr<impl::executor_t> make_portable(const operation_t &operation,
                                                const std::vector<layout_t> &operands,
                                                const layout_t &result) {
    if (operation.op == op_t::gather)
        return std::make_unique<gather_t>(operation.attributes.axis, operands[0], operands[1],
                                          result);
    const bool are_integers =
        operation.op != op_t::eltwise && operation.op != op_t::power &&
        std::ranges::all_of(operands, [](const layout_t &x) { return is_integer(x.type); });
    return are_integers ? computing_in<dim_t>(operation, operands, result)
                        : computing_in<double>(operation, operands, result);
}

} // namespace kiln::graph
