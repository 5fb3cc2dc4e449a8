// The choice of boxes and threads for primitives that memory bounds.
#include "cpu/x64/pointwise/boxes.hpp"

#include "cpu/x64/machine/machine.hpp"
#include "cpu/x64/machine/tuning.hpp"

namespace kiln::impl::x64 {
namespace {

// With so many boxes a thread, one more or less hardly matters.
constexpr dim_t ample_boxes = 16;

} // namespace

int threads_for_elements(dim_t work, int max_threads) {
    const machine_t machine = this_machine(max_threads);
    return machine.for_work(double(work) * sizeof(float) * machine.tuning->read_cycles).threads;
}

box_grid_t::box_grid_t(const point_t &sizes, const point_t &extent,
                       std::initializer_list<int> divisible, dim_t work, int max_threads)
    : threads_(threads_for_elements(work, max_threads)) {
    for (int axis = 0; axis <= channel_axis; ++axis) {
        sizes_[axis] = std::max<dim_t>(sizes[axis], 1);
        extent_[axis] = std::clamp<dim_t>(extent[axis], 1, sizes_[axis]);
    }
    for (const int axis : divisible) {
        const dim_t others = boxes() / boxes_along(axis);
        dim_t parts = boxes_along(axis);
        const auto is_even = [&] {
            return parts * others % threads_ == 0 || parts * others >= ample_boxes * threads_;
        };
        while (!is_even() && parts < sizes_[axis]) ++parts;
        const dim_t even = round_up(div_up(sizes_[axis], parts), axis == channel_axis ? 16 : 1);
        extent_[axis] = std::min(extent_[axis], even);
    }
}

dim_t box_grid_t::boxes() const {
    dim_t count = 1;
    for (int axis = 0; axis <= channel_axis; ++axis) count *= boxes_along(axis);
    return count;
}

point_t box_grid_t::origin_of(dim_t index) const {
    point_t origin{};
    for (int axis = channel_axis; index > 0; --axis) {
        origin[axis] = index % boxes_along(axis) * extent_[axis];
        index /= boxes_along(axis);
    }
    return origin;
}

input_t::input_t(cpu_isa isa, const input_conf_t &conf) : conf_(conf) {
    if (conf.is_staged()) stager_ = {isa, conf.view, conf.view.type};
}

located_view_t input_t::open(const char *src, const box_t &box, const execution_t &execution,
                             int thread) const {
    const located_view_t source{src, conf_.view};
    if (!conf_.is_staged()) return source;
    return stager_.stage(source, box, conf_.staging.get(execution, thread),
                         box.extent[channel_axis]);
}

} // namespace kiln::impl::x64
