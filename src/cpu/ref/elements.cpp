// Finds elements, scales and zero points.
#include "cpu/ref/elements.hpp"

#include "common/error.hpp"
#include "common/tensor/pairs.hpp"

namespace kiln::impl::ref {
namespace {

dim_t flatten(const dims_t &index, const dims_t &sizes, int first, int end) {
    dim_t flat = 0;
    for (int axis = first; axis < end; ++axis)
        if (sizes[axis] != 1) flat = flat * sizes[axis] + index[axis];
    return flat;
}

class function_executor_t : public executor_t {
public:
    struct conf_t {
        int written;
        std::function<void(const execution_t &)> run;
    };
    explicit function_executor_t(conf_t conf) : conf_(std::move(conf)) {}

    void execute(const execution_t &execution) const override {
        conf_.run(execution);
        parallel(execution, 1, 1, [&](range_t, int) {
            zero_padding(execution.tensor(conf_.written), execution.output(conf_.written));
        });
    }

private:
    conf_t conf_;
};

} // namespace

elements_t::elements_t(const execution_t &execution, int id) {
    if (const argument_t *argument = execution.find(id))
        *this = {*argument->tensor, argument->data};
}

char *elements_t::address(const dims_t &index) const {
    const tensor_t &t = *tensor_;
    if (t.is_packed()) {
        const packing_t &p = t.packing;
        const auto part = [&](int first, int end) { return flatten(index, t.dims, first, end); };
        return data_ + p.offset_of(part(0, std::min(p.n_axis, p.k_axis)),
                                   part(p.n_axis, p.n_axis + 1), part(p.k_axis, p.k_axis + 1),
                                   part(std::max(p.n_axis, p.k_axis) + 1, t.ndims));
    }
    dim_t offset = 0;
    for (int axis = 0; axis < t.ndims; ++axis) {
        if (t.dims[axis] == 1) continue;
        offset += t.is_plain() ? index[axis] * t.strides[axis] : t.offset_along(axis, index[axis]);
    }
    return data_ + offset * size_of(t.type);
}

float elements_t::load_paired(const dims_t &index) const {
    const paired_weights_t paired = paired_weights_t::of(tensor_->packing);
    const char *const weight = address(index);
    const dim_t in_panel = (weight - data_) % paired.panel_bytes;
    return paired.restored(weight - in_panel, in_panel / 4 / paired.n_block,
                           in_panel / 4 % paired.n_block);
}

void elements_t::store(const dims_t &index, float x) const {
    char *const to = address(index);
    if (size_of(stored_type()) < size_of(tensor_->type)) return store_float(to, stored_type(), x);
    store_float(to, tensor_->type, x);
    widen(to);
}

void elements_t::store_exact(const dims_t &index, int32_t x) const {
    char *const to = address(index);
    store_integer(to, tensor_->type, x);
    widen(to);
}

// A value is rounded to the tensor's type before it is widened, which is exact.
void elements_t::widen(char *element) const {
    if (stored_type() != tensor_->type)
        store_float(element, stored_type(), load_float(element, tensor_->type));
}

quantization_t::quantization_t(const execution_t &execution, const attributes_t &attributes, int of)
    : tensor_(execution.tensor(of)), scales_(execution.input(arg::scales(of))),
      zero_points_(execution.input(arg::zero_points(of))), scale_mask_(attributes.scale_mask(of)),
      zero_point_mask_(attributes.zero_point_mask(of)) {}

float quantization_t::scale(const dims_t &index) const {
    if (!has_scales()) return 1;
    return load_float(scales_ + position(index, scale_mask_) * 4, data_type_t::f32);
}

int32_t quantization_t::zero_point(const dims_t &index) const {
    if (!has_zero_points()) return 0;
    return load_integer(zero_points_ + position(index, zero_point_mask_) * 4, data_type_t::s32);
}

dim_t quantization_t::position(const dims_t &index, int mask) const {
    dim_t position = 0;
    for (int axis = 0; mask >> axis != 0; ++axis)
        if ((mask >> axis & 1) != 0 && tensor_.dims[axis] != 1)
            position = position * tensor_.dims[axis] + index[axis];
    return position;
}

void unflatten(dim_t flat, const dims_t &sizes, int first, int end, dims_t &index) {
    for (int axis = end - 1; axis >= first; --axis) {
        index[axis] = flat % sizes[axis];
        flat /= sizes[axis];
    }
}

plan_t plan_function(const char *family, int written, std::function<void(const execution_t &)> run,
                     const scratchpad_t &scratchpad) {
    return make_plan<function_executor_t>(text("ref_", family, ":any"), scratchpad,
                                          function_executor_t::conf_t{written, std::move(run)});
}

} // namespace kiln::impl::ref
