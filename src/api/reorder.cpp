// The checks of reorder and concat, the primitives that move elements.
#include "api/dispatch.hpp"

namespace kiln {

using namespace impl;

namespace {

void require_reorderable(int id, const tensor_t &tensor) {
    require(!tensor.is_any(), "a reorder needs the layout of ", argument_name_t{id},
            ", but it is `any`");
    if (!tensor.is_packed()) require_fixed_tensor(id, tensor);
}

attribute_rules_t reorder_rules(const reorder_desc_t &desc) {
    attribute_rules_t rules{{{arg::src, {}}, {arg::dst, {}}}};
    if (is_integer(desc.src.type)) rules.zero_points.push_back({arg::src, {}});
    if (is_integer(desc.dst.type)) rules.zero_points.push_back({arg::dst, {}});
    if (!desc.dst.is_packed()) rules.post_ops = {post_op_t::kind_t::sum};
    return rules;
}

// The sizes that the sources make together, with the type of the first.
tensor_t joined(const std::vector<tensor_t> &srcs, int axis) {
    require(axis >= 0 && axis < srcs[0].ndims, "concat_dimension must be from 0 to ",
            srcs[0].ndims - 1, ", but is ", axis);
    tensor_t all = srcs[0];
    for (size_t i = 1; i < srcs.size(); ++i) {
        tensor_t expected = srcs[0];
        expected.dims[axis] = srcs[i].dims[axis];
        require(same_dims(srcs[i], expected), "src ", i, " may differ from src 0, ",
                shape_of{srcs[0]}, ", on axis ", axis, " only, but is ", shape_of{srcs[i]});
        all.dims[axis] += srcs[i].dims[axis];
    }
    return any_tensor(dims_of(all), all.type);
}

} // namespace

reorder::primitive_desc::primitive_desc(const engine &src_engine, const memory::desc &src_md,
                                        const engine &dst_engine, const memory::desc &dst_md,
                                        const primitive_attr &attr, bool allow_empty) {
    describe(*this, src_engine, kind::reorder, attr, allow_empty, [&](request_t &request) {
        require(bool(dst_engine), "dst_engine is an empty handle");
        const reorder_desc_t desc{*src_md.get(), *dst_md.get()};
        require_reorderable(arg::src, desc.src);
        require_reorderable(arg::dst, desc.dst);
        require_same_dims(arg::dst, desc.dst, arg::src, desc.src);
        request.accept(reorder_rules(desc), desc.dst);
        supported(request.attributes.post_ops.size() <= 1,
                  "a reorder takes one sum, but was given ", request.attributes.post_ops.size());
        return desc;
    });
}

concat::primitive_desc::primitive_desc(const engine &aengine, const memory::desc &dst,
                                       int concat_dimension, const std::vector<memory::desc> &srcs,
                                       const primitive_attr &attr, bool allow_empty) {
    describe(*this, aengine, kind::concat, attr, allow_empty, [&](request_t &request) {
        concat_desc_t desc{checked_sources(srcs), *dst.get(), concat_dimension};
        const tensor_t all = joined(desc.srcs, desc.axis);
        if (desc.dst.is_absent()) desc.dst = all;
        require_fixed_tensor(arg::dst, desc.dst);
        require(same_dims(desc.dst, all), "the sources make ", shape_of{all}, ", but dst is ",
                shape_of{desc.dst});
        default_layout(desc.dst, desc.srcs[0]);

        attribute_rules_t rules;
        for (int i = 0; i < int(srcs.size()); ++i)
            rules.scales.push_back({arg::multiple_src(i), {0}});
        request.accept(rules, desc.dst);
        request.parameters.axis = desc.axis;
        return desc;
    });
}

} // namespace kiln
