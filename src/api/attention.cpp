// The checks of an attention descriptor.
#include <cmath>

#include "api/dispatch.hpp"

namespace kiln {

using namespace impl;

namespace {

void check_attention_tensor(int id, tensor_t &tensor) {
    require_fixed_tensor(id, tensor);
    require_rank(id, tensor, 4, 4);
    if (id != arg::mask || !is_int8(tensor.type)) require_float(id, tensor);
    if (tensor.is_any()) tensor = tensor.as_row_major();
    supported(tensor.is_plain(), argument_name_t{id}, " must not be blocked, but is ", tensor);
}

void check_attention_sizes(const attention_desc_t &d) {
    const dims_t &queries = d.queries.dims, &keys = d.keys.dims, &values = d.values.dims,
                 &dst = d.dst.dims;
    require_same_size("the batch", arg::keys, keys[0], arg::queries, queries[0]);
    require_same_size("the batch", arg::values, values[0], arg::queries, queries[0]);
    require_same_size("the batch", arg::dst, dst[0], arg::queries, queries[0]);
    require(keys[1] == queries[1] || (keys[1] > 0 && queries[1] % keys[1] == 0),
            "the heads of keys must divide the ", queries[1], " of queries, but are ", keys[1]);
    require_same_size("the number of heads", arg::values, values[1], arg::keys, keys[1]);
    require_same_size("the number of heads", arg::dst, dst[1], arg::queries, queries[1]);
    require_same_size("the length", arg::values, values[2], arg::keys, keys[2]);
    require_same_size("the length", arg::dst, dst[2], arg::queries, queries[2]);
    require_same_size("the head size", arg::keys, keys[3], arg::queries, queries[3]);
    require_same_size("the head size", arg::dst, dst[3], arg::values, values[3]);
    const std::array scores{queries[0], queries[1], queries[2], keys[2]};
    for (int axis = 0; axis < d.mask.ndims; ++axis)
        require(d.mask.dims[axis] == 1 || d.mask.dims[axis] == scores[axis],
                "mask must broadcast to the scores, ", name_of_sizes(scores), ", but is ",
                shape_of{d.mask});
}

void check(request_t &request, attention_desc_t &d, causal_mask causal) {
    check_attention_tensor(arg::queries, d.queries);
    check_attention_tensor(arg::keys, d.keys);
    check_attention_tensor(arg::values, d.values);
    check_attention_tensor(arg::dst, d.dst);
    if (!d.mask.is_absent()) check_attention_tensor(arg::mask, d.mask);
    check_attention_sizes(d);
    require(std::isfinite(d.scale), "the scale must be finite, but is ", d.scale);
    require(causal >= causal_mask::none && causal <= causal_mask::bottom_right,
            "causal must be none, top_left or bottom_right, but is ", int(causal));
    if (causal != causal_mask::top_left) d.keys_ahead = d.keys.dims[2];
    if (causal == causal_mask::bottom_right) d.keys_ahead -= d.queries.dims[2];
    request.accept({}, d.dst);
    request.parameters.alpha = d.scale;
}

} // namespace

attention_forward::primitive_desc::primitive_desc(
    const engine &aengine, const memory::desc &queries_desc, const memory::desc &keys_desc,
    const memory::desc &values_desc, const memory::desc &mask_desc, const memory::desc &dst_desc,
    float scale, causal_mask causal, const primitive_attr &attr, bool allow_empty) {
    describe(*this, aengine, kind::attention, attr, allow_empty, [&](request_t &request) {
        attention_desc_t desc{*queries_desc.get(), *keys_desc.get(), *values_desc.get(),
                              *mask_desc.get(),    *dst_desc.get(),  scale};
        check(request, desc, causal);
        return desc;
    });
}

} // namespace kiln
