// A shuffle is a reorder between two ways to see its axis as a pair of axes. Channels in blocks
// cannot be seen so, and pass through channels-last buffers.
#include "common/error.hpp"
#include "common/runtime/threading.hpp"
#include "common/tensor/layout.hpp"
#include "cpu/x64/injectors/output.hpp"
#include "cpu/x64/pointwise/boxes.hpp"
#include "cpu/x64/pointwise/candidates.hpp"
#include "cpu/x64/reorder/jit_reorder.hpp"

namespace kiln::impl::x64 {
namespace {

// Each of the three copies of a box is costly to start, so boxes are larger than L1.
constexpr dim_t shuffled_box_elements = 16384;

struct blocked_shuffle_conf_t {
    cpu_isa isa;
    dim_t groups, group_size;
    input_conf_t input;
    output_conf_t output;
    box_grid_t grid = {};
};

class blocked_shuffle_t : public executor_t {
public:
    explicit blocked_shuffle_t(const blocked_shuffle_conf_t &conf)
        : conf_(conf), input_(conf.isa, conf.input), output_(conf.output),
          copier_({conf.isa, conf.input.view.type, conf.output.epilogue().dst}) {
        const dim_t channels = conf.groups * conf.group_size;
        copier_.expect(nest_of(2, channels, channels));
    }

    void execute(const execution_t &execution) const override {
        parallel(execution, conf_.grid.threads(), conf_.grid.boxes(),
                 [&](range_t boxes, int thread) {
                     output_t::writer_t writer(output_, execution, thread);
                     conf_.grid.for_each(boxes, [&](const box_t &box) {
                         const located_view_t input =
                             input_.open(execution.input(arg::src), box, execution, thread);
                         const point_t strides = writer.open(box);
                         for (point_t line = box.origin;
                              line[height_axis] < range_along(box, height_axis).end;
                              ++line[height_axis]) {
                             copy_nest_t nest =
                                 nest_of(box.extent[width_axis], input.view.strides[width_axis],
                                         strides[width_axis]);
                             nest.to = (line[height_axis] - box.origin[height_axis]) *
                                       strides[height_axis];
                             copier_(input.at(line), writer.values().dst, nest);
                         }
                         writer.close();
                     });
                 });
    }

private:
    copy_nest_t nest_of(dim_t pixels, dim_t from_pixel, dim_t to_pixel) const {
        copy_nest_t nest;
        nest.add({conf_.groups, conf_.group_size, 1});
        nest.add({conf_.group_size, 1, conf_.groups});
        nest.add({pixels, from_pixel, to_pixel});
        return nest;
    }

    blocked_shuffle_conf_t conf_;
    input_t input_;
    output_t output_;
    nest_copier_t copier_;
};

plan_t plan_blocked_shuffle(cpu_isa isa, const shuffle_desc_t &desc, int max_threads) {
    supported(desc.axis == 1 && desc.src.ndims <= 5,
              "the axis may lie in blocks only if it is the channels of up to 5 axes");
    const point_t sizes = sizes_of(desc.dst);
    const dim_t channels = sizes[channel_axis],
                pixels = std::max<dim_t>(shuffled_box_elements / std::max<dim_t>(channels, 1), 16);
    blocked_shuffle_conf_t conf{
        isa,
        channels / desc.group_size,
        desc.group_size,
        {view_of(desc.src)},
        {isa, {desc.dst, arg::dst, data_type_t::f32, {}}, std::span<const link_t>()}};
    conf.grid = {sizes,
                 {1, 1, pixels / std::max<dim_t>(sizes[width_axis], 1), pixels, channels},
                 {height_axis, width_axis},
                 2 * desc.dst.elements(),
                 max_threads};
    scratchpad_t scratchpad;
    conf.input.book(scratchpad, conf.grid.threads(), conf.grid.box_elements());
    conf.output.book(scratchpad, conf.grid.threads(), conf.grid.box_elements());
    return make_plan<blocked_shuffle_t>(implementation_name("jit_shuffle", isa), scratchpad, conf);
}

// The axis counts the groups, and a new last one the members of a group.
tensor_t with_split_axis(tensor_t tensor, const shuffle_desc_t &desc, dim_t group_step,
                         dim_t member_step) {
    const int last = tensor.ndims++;
    tensor.padded_dims[desc.axis] = tensor.dims[desc.axis] /= desc.group_size;
    tensor.padded_dims[last] = tensor.dims[last] = desc.group_size;
    tensor.strides[last] = tensor.strides[desc.axis] * member_step;
    tensor.strides[desc.axis] *= group_step;
    return tensor;
}

} // namespace

plan_t jit_shuffle(shuffle_desc_t &desc, const attributes_t &attributes) {
    const cpu_isa isa = isa_for_generated_code();
    if (block_of(desc.src, desc.axis) > 1 || block_of(desc.dst, desc.axis) > 1)
        return plan_blocked_shuffle(isa, desc, attributes.max_threads);
    supported(desc.src.ndims < max_ndims, "the tensors may have ", max_ndims - 1, " axes at most");
    const dim_t groups = desc.src.dims[desc.axis] / desc.group_size;
    reorder_desc_t copy{with_split_axis(desc.src, desc, desc.group_size, 1),
                        with_split_axis(desc.dst, desc, 1, groups)};
    plan_t plan = nested_reorder(isa, copy, attributes);
    plan.name = implementation_name("jit_shuffle", isa);
    return plan;
}

} // namespace kiln::impl::x64
