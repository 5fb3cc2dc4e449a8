#include "graph/net/constants.hpp"

#include <cstring>

#include "graph/net/elements.hpp"

namespace kiln::graph {
namespace {

constexpr dim_t most_kept_elements = 16384;

// An array of its own, which fill(bytes) writes.
template <typename fill_function_t>
array_t filled(type_t type, const dims_t &dims, const fill_function_t &fill) {
    const auto bytes = std::make_shared_for_overwrite<char[]>(elements_of(dims) * size_of(type));
    fill(bytes.get());
    return {dense(type, dims), bytes.get(), bytes};
}

// Calls visit(index of the first element, its address, stride, count) for runs in row-major order.
template <typename visit_t>
void for_each_run(const array_t &array, const visit_t &visit) {
    const layout_t &layout = array.layout;
    // Arithmetic on sizes makes thousands of short lists, which need no nest.
    if (const dim_t count = elements_of(layout.dims);
        count == 1 || (count > 0 && layout.dims.size() == 1))
        return visit(0, array.first(), count == 1 ? 1 : layout.strides[0], count);
    const nest_t nest(layout.dims, {dense(layout.type, layout.dims).strides, layout.strides});
    nest.for_each_run({0, nest.elements()}, [&](const nest_t::offsets_t &at, dim_t count) {
        visit(at[0], array.first() + at[1] * size_of(layout.type), nest.stride(1), count);
    });
}

template <typename number_t>
std::vector<number_t> listed(const array_t &array) {
    std::vector<number_t> list(elements_of(array.layout.dims));
    for_each_run(array, [&](dim_t first, const char *from, dim_t stride, dim_t count) {
        load(array.layout.type, from, stride, std::span(list).subspan(first, count));
    });
    return list;
}

array_t joined_lists(const operation_t &concat, const std::vector<constant_ptr> &lists) {
    const int bytes = size_of(concat.type);
    return filled(concat.type, concat.dims, [&](char *to) {
        for (const constant_ptr &list : lists) {
            const array_ptr part = list->values();
            copy_elements(bytes, part->first(), part->layout.strides[0], to, 1,
                          part->layout.dims[0]);
            to += part->layout.dims[0] * bytes;
        }
    });
}

template <typename... fields_t>
void append_bytes(std::string &key, const fields_t &...fields) {
    (key.append(reinterpret_cast<const char *>(&fields), sizeof fields), ...);
}

} // namespace

array_t copy_of(const array_t &array) {
    const int bytes = size_of(array.layout.type);
    return filled(array.layout.type, array.layout.dims, [&](char *to) {
        for_each_run(array, [&](dim_t first, const char *from, dim_t stride, dim_t count) {
            copy_elements(bytes, from, stride, to + first * bytes, 1, count);
        });
    });
}

array_t array_of(type_t type, const dims_t &dims, std::span<const double> numbers) {
    return filled(type, dims, [&](char *to) { store(type, to, 1, numbers); });
}

std::vector<double> numbers_of(const array_t &array) { return listed<double>(array); }

dims_t integers_of(const array_t &array) { return listed<dim_t>(array); }

constant_t::constant_t(array_t values)
    : operation_{.type = values.layout.type, .dims = values.layout.dims},
      kept_(std::make_shared<const array_t>(std::move(values))) {}

constant_t::constant_t(operation_t operation, std::vector<constant_ptr> operands)
    : operation_(std::move(operation)), operands_(std::move(operands)) {}

type_t constant_t::given_type() const {
    const bool follows =
        !operands_.empty() && is_float(operation_.type) && is_float(operands_[0]->operation_.type);
    return follows ? operands_[0]->given_type() : operation_.type;
}

array_ptr constant_t::values() const {
    if (kept_) return kept_;
    if (array_ptr values = lent_.lock()) return values;
    array_t result;
    if (is_view(operation_.op)) {
        const array_ptr source = operands_[0]->values();
        const std::optional<layout_t> layout = viewed(operation_, source->layout);
        result = layout ? array_t{{}, source->data, source} : copy_of(*source);
        result.layout = layout ? *layout : dense(operation_.type, operation_.dims);
    } else if (operation_.op == op_t::concat && operation_.rank() == 1) {
        result = joined_lists(operation_, operands_);
    } else {
        result = evaluate(operation_, operands_);
    }
    auto values = std::make_shared<const array_t>(std::move(result));
    if (operation_.elements() <= most_kept_elements) kept_ = values;
    lent_ = values;
    return values;
}

std::string key_of(const operation_t &operation) {
    const attributes_t &a = operation.attributes;
    std::string key;
    key.reserve(256);
    append_bytes(key, operation.op, operation.type, a.algorithm, a.alpha, a.beta, a.epsilon, a.axis,
                 a.groups, a.reduction, a.fill, a.coordinates, a.rounding, a.is_causal);
    for (const dims_t *list : {&operation.dims, &operation.starts, &operation.steps, &a.axes,
                               &a.kernel, &a.strides, &a.dilations, &a.pads_begin, &a.pads_end}) {
        key += char(list->size());
        for (const dim_t number : *list) append_bytes(key, number);
    }
    for (const float scale : operation.scales) append_bytes(key, scale);
    return key;
}

std::weak_ptr<const constant_t> &constant_pool_t::entry(std::string key) {
    if (entries_.size() >= sweep_at_) {
        std::erase_if(entries_, [](const auto &one) { return one.second.expired(); });
        sweep_at_ = 2 * entries_.size() + 64;
    }
    return entries_[std::move(key)];
}

constant_ptr constant_pool_t::literal(const array_t &values) {
    array_t own = copy_of(values);
    std::string key = "literal" + key_of({.type = own.layout.type, .dims = own.layout.dims});
    key.append(own.data, elements_of(own.layout.dims) * size_of(own.layout.type));
    std::weak_ptr<const constant_t> &known = entry(std::move(key));
    constant_ptr constant = known.lock();
    if (!constant) known = constant = std::make_shared<constant_t>(std::move(own));
    return constant;
}

// A constant holds its operands, so their addresses are not reused while its entry is alive.
constant_ptr constant_pool_t::derived(const operation_t &operation,
                                      std::vector<constant_ptr> operands) {
    std::string key = key_of(operation);
    for (const constant_ptr &operand : operands)
        append_bytes(key, reinterpret_cast<uintptr_t>(operand.get()));
    std::weak_ptr<const constant_t> &known = entry(std::move(key));
    constant_ptr constant = known.lock();
    if (!constant) known = constant = std::make_shared<constant_t>(operation, std::move(operands));
    return constant;
}

} // namespace kiln::graph
