// Access to the arguments of an execution by logical index, whatever their layout.
#pragma once

#include <utility>

#include "common/problem/plan.hpp"
#include "common/runtime/threading.hpp"
#include "common/tensor/convert.hpp"
#include "common/tensor/layout.hpp"

namespace kiln::impl::ref {

// A tensor and its buffer. Axes of size 1 broadcast. An absent argument converts to false.
class elements_t {
public:
    elements_t(const tensor_t &tensor, char *data) : tensor_(&tensor), data_(data) {}
    elements_t(const execution_t &execution, int id);

    explicit operator bool() const { return data_ != nullptr; }
    const tensor_t &tensor() const { return *tensor_; }
    // Packed weights may be stored in another type than they have.
    data_type_t stored_type() const {
        return tensor_->is_packed() ? tensor_->packing.element : tensor_->type;
    }

    char *address(const dims_t &index) const;
    float load(const dims_t &index) const {
        return tensor_->packing.has_pairs ? load_paired(index)
                                          : load_float(address(index), stored_type());
    }
    int32_t load_exact(const dims_t &index) const {
        return load_integer(address(index), stored_type());
    }
    void store(const dims_t &index, float x) const;
    void store_exact(const dims_t &index, int32_t x) const;

private:
    float load_paired(const dims_t &index) const;
    void widen(char *element) const;

    const tensor_t *tensor_ = nullptr;
    char *data_ = nullptr;
};

// The scales and zero points of one tensor: 1 and 0 where it has none.
class quantization_t {
public:
    quantization_t(const execution_t &execution, const attributes_t &attributes, int of);

    bool has_scales() const { return scales_ != nullptr; }
    bool has_zero_points() const { return zero_points_ != nullptr; }
    float scale(const dims_t &index) const;
    int32_t zero_point(const dims_t &index) const;

private:
    dim_t position(const dims_t &index, int mask) const;

    const tensor_t &tensor_;
    const char *scales_, *zero_points_;
    int scale_mask_, zero_point_mask_;
};

// Sets the axes [first, end) of `index` to the position that is number `flat` in row-major order.
void unflatten(dim_t flat, const dims_t &sizes, int first, int end, dims_t &index);

// Calls visit(index) for all indices of a tensor, on several threads.
template <typename visit_t>
void for_each_index(const execution_t &execution, int threads, const tensor_t &tensor,
                    const visit_t &visit) {
    parallel(execution, threads, tensor.elements(), [&](range_t range, int) {
        dims_t index{};
        unflatten(range.begin, tensor.dims, 0, tensor.ndims, index);
        for (dim_t i = 0; i < range.size(); ++i, advance(index, tensor.dims, tensor.ndims))
            visit(std::as_const(index));
    });
}

// The plan of an implementation that is one function. Afterwards the padding of the tensor
// `written` is zeroed.
plan_t plan_function(const char *family, int written, std::function<void(const execution_t &)> run,
                     const scratchpad_t &scratchpad = {});

} // namespace kiln::impl::ref
