// The checks of shuffle descriptors.
#include "api/dispatch.hpp"

namespace kiln {

using namespace impl;

shuffle_forward::primitive_desc::primitive_desc(const engine &aengine, prop_kind aprop_kind,
                                                const memory::desc &src_desc,
                                                const memory::desc &dst_desc, int axis,
                                                int group_size, const primitive_attr &attr,
                                                bool allow_empty) {
    describe(*this, aengine, kind::shuffle, attr, allow_empty, [&](request_t &request) {
        shuffle_desc_t d{aprop_kind, *src_desc.get(), *dst_desc.get(), axis, group_size};
        require_forward(d.prop);
        check_pointwise(arg::src, d.src, arg::dst, d.dst);
        require(axis >= 0 && axis < d.src.ndims, "axis must be from 0 to ", d.src.ndims - 1,
                ", but is ", axis);
        require(group_size > 0 && d.src.dims[axis] % group_size == 0,
                "group_size must divide the axis's size, ", d.src.dims[axis], ", but is ",
                group_size);
        request.accept({}, d.dst);
        request.parameters = {.prop = d.prop, .axis = axis, .group_size = group_size};
        return d;
    });
}

} // namespace kiln
