// The checks of matmul and inner product descriptors.
#include "api/dispatch.hpp"

namespace kiln {

using namespace impl;

namespace {

// Run-time sizes match anything, so this runs again on the tensors of each execution.
void check_matmul_sizes(const tensor_t &src, const tensor_t &weights, const tensor_t &dst) {
    const int rows = dst.ndims - 2, columns = dst.ndims - 1;
    require_same_size("M", arg::dst, dst.dims[rows], arg::src, src.dims[rows]);
    require_same_size("K", arg::weights, weights.dims[rows], arg::src, src.dims[columns]);
    require_same_size("N", arg::dst, dst.dims[columns], arg::weights, weights.dims[columns]);
    for (int axis = 0; axis < rows; ++axis) {
        const dim_t of_src = src.dims[axis], of_weights = weights.dims[axis], size = dst.dims[axis];
        if (of_src != 1) require_same_size("a batch size", arg::dst, size, arg::src, of_src);
        if (of_weights != 1 || of_src == 1)
            require_same_size("a batch size", arg::dst, size, arg::weights, of_weights);
    }
}

void check_runtime_sizes(const execution_t &execution) {
    const tensor_t &dst = execution.tensor(arg::dst);
    check_matmul_sizes(execution.tensor(arg::src), execution.tensor(arg::weights), dst);
    for (const argument_t &argument : execution.arguments)
        if (argument.id == arg::bias || argument.id >= arg::post_op(0, 0))
            require_broadcast(argument.id, *argument.tensor, dst);
}

void check(request_t &request, matmul_desc_t &d) {
    require_tensor(arg::src, d.src);
    require_tensor(arg::weights, d.weights);
    require_tensor(arg::dst, d.dst);
    require_rank(arg::src, d.src, 2, max_ndims);
    require_rank(arg::weights, d.weights, d.src.ndims, d.src.ndims);
    require_rank(arg::dst, d.dst, d.src.ndims, d.src.ndims);
    check_matmul_sizes(d.src, d.weights, d.dst);
    require_product_types(arg::src, d.src, d.weights);
    if (!d.bias.is_absent()) {
        require_tensor(arg::bias, d.bias);
        require_broadcast(arg::bias, d.bias, d.dst);
    }
    for (tensor_t *tensor : {&d.src, &d.weights, &d.bias, &d.dst}) {
        const bool is_open = has_runtime_sizes(*tensor);
        if (is_open) request.check_sizes = check_runtime_sizes;
        if (tensor->is_any() && (is_open || tensor != &d.weights))
            *tensor = with_strides(*tensor, {});
    }
    const int per_column = 1 << (d.dst.ndims - 1);
    attribute_rules_t rules = product_rules(d.src.type, d.dst.type, per_column, {0, per_column});
    std::ranges::find(rules.scales, arg::src, &mask_rule_t::of)->masks.clear();
    request.accept(rules, d.dst);
    const int mask = request.attributes.scale_mask(arg::src);
    supported(mask < per_column, "src scales may vary by row and by batch, with a mask below ",
              per_column, ", but the mask is ", mask);
}

void check(request_t &request, const inner_product_desc_t &d) {
    require_forward(d.prop);
    require_fixed_tensor(arg::src, d.src);
    require_fixed_tensor(arg::weights, d.weights);
    require_fixed_tensor(arg::dst, d.dst);
    require_rank(arg::src, d.src, 2, 5);
    require_rank(arg::weights, d.weights, d.src.ndims, d.src.ndims);
    require_rank(arg::dst, d.dst, 2, 2);
    require_same_size("the batch", arg::dst, d.dst.dims[0], arg::src, d.src.dims[0]);
    require_same_size("OC", arg::dst, d.dst.dims[1], arg::weights, d.weights.dims[0]);
    for (int axis = 1; axis < d.src.ndims; ++axis)
        require_same_size(axis == 1 ? "IC" : "a spatial size", arg::weights, d.weights.dims[axis],
                          arg::src, d.src.dims[axis]);
    require_product_types(arg::src, d.src, d.weights);
    if (!d.bias.is_absent()) {
        require_fixed_tensor(arg::bias, d.bias);
        require_rank(arg::bias, d.bias, 1, 1);
        require_same_size("OC", arg::bias, d.bias.dims[0], arg::weights, d.weights.dims[0]);
    }
    request.accept(product_rules(d.src.type, d.dst.type, 2, {0, 1}), d.dst);
}

} // namespace

matmul::primitive_desc::primitive_desc(const engine &aengine, const memory::desc &src_desc,
                                       const memory::desc &weights_desc,
                                       const memory::desc &bias_desc, const memory::desc &dst_desc,
                                       const primitive_attr &attr, bool allow_empty) {
    describe(*this, aengine, kind::matmul, attr, allow_empty, [&](request_t &request) {
        matmul_desc_t desc{*src_desc.get(), *weights_desc.get(), *bias_desc.get(), *dst_desc.get()};
        check(request, desc);
        return desc;
    });
}

inner_product_forward::primitive_desc::primitive_desc(
    const engine &aengine, prop_kind aprop_kind, const memory::desc &src_desc,
    const memory::desc &weights_desc, const memory::desc &bias_desc, const memory::desc &dst_desc,
    const primitive_attr &attr, bool allow_empty) {
    describe(*this, aengine, kind::inner_product, attr, allow_empty, [&](request_t &request) {
        const inner_product_desc_t desc{aprop_kind, *src_desc.get(), *weights_desc.get(),
                                        *bias_desc.get(), *dst_desc.get()};
        check(request, desc);
        request.parameters.prop = aprop_kind;
        return desc;
    });
}

} // namespace kiln
