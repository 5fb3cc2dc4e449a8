// Tensors that are known before a call. One that follows from others is a recipe, which is worked
// out when its values are asked for. So folded weights exist only while they are being packed.
#pragma once

#include <unordered_map>

#include "graph/net/operation.hpp"

namespace kiln::graph {

struct array_t {
    layout_t layout;
    const char *data = nullptr;
    std::shared_ptr<const void> owner{};

    const char *first() const { return data + layout.offset * size_of(layout.type); }
};
using array_ptr = std::shared_ptr<const array_t>;

// These are dense and row-major, and own their memory.
array_t copy_of(const array_t &array);
array_t array_of(type_t type, const dims_t &dims, std::span<const double> numbers);

// The elements, in row-major order.
std::vector<double> numbers_of(const array_t &array);
dims_t integers_of(const array_t &array);

class constant_t;
using constant_ptr = std::shared_ptr<const constant_t>;

// Only the thread that plans may use it.
class constant_t {
public:
    explicit constant_t(array_t values);
    constant_t(operation_t operation, std::vector<constant_ptr> operands);

    const operation_t &operation() const { return operation_; }
    // The type that it had before any cast from one float to another.
    type_t given_type() const;
    // Small ones are kept. Large ones last while someone holds them.
    array_ptr values() const;

private:
    operation_t operation_;
    std::vector<constant_ptr> operands_;
    mutable array_ptr kept_;
    mutable std::weak_ptr<const array_t> lent_;
};

// Gives one object for equal constants, for as long as anyone holds it. That is how the plans for
// different sizes come to share their weights.
class constant_pool_t {
public:
    constant_ptr literal(const array_t &values);
    constant_ptr derived(const operation_t &operation, std::vector<constant_ptr> operands);

private:
    std::weak_ptr<const constant_t> &entry(std::string key);

    std::unordered_map<std::string, std::weak_ptr<const constant_t>> entries_;
    size_t sweep_at_ = 0;
};

// Bytes that are equal for equal operations.
std::string key_of(const operation_t &operation);

// Runs an operation on the calling thread. Absent operands are null.
array_t evaluate(const operation_t &operation, const std::vector<constant_ptr> &operands);

} // namespace kiln::graph
