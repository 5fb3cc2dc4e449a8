// The forms of a layer that several algorithms share.
#include "cpu/x64/conv/stage.hpp"

namespace kiln::impl::x64 {

forward_problem_t layer_t::merged_problem() const {
    forward_problem_t p = problem;
    axis_t &width = p.axes[2];
    if (!width.is_pointwise() || width.in == 1 || p.src.border.exists()) return p;
    for (int axis = height_axis; axis >= depth_axis; --axis) {
        axis_t &outer = p.axes[axis - 1];
        const auto runs_on = [&](const view_t &view) {
            return outer.in == 1 || view.strides[axis] == view.strides[width_axis] * width.in;
        };
        const auto operand_runs_on = [&](const tensor_t &operand) {
            return operand.ndims <= 1 || runs_on(view_of(operand));
        };
        bool merges =
            outer.is_pointwise() && runs_on(p.src) && runs_on(p.dst) && operand_runs_on(desc.bias);
        for (const post_op_t &post_op : attributes.post_ops)
            merges =
                merges && operand_runs_on(post_op.operand) && operand_runs_on(post_op.condition);
        if (attributes.row_scales) merges = merges && operand_runs_on(*attributes.row_scales);
        if (!merges) return p;
        width.in = width.out = width.in * outer.in;
        outer.in = outer.out = 1;
    }
    return p;
}

} // namespace kiln::impl::x64
