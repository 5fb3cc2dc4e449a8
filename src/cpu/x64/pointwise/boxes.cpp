// The choice of boxes and threads for primitives that memory bounds.
#include "cpu/x64/pointwise/boxes.hpp"

#include "common/runtime/threading.hpp"

namespace kiln::impl::x64 {
namespace {

// Less work than this does not repay waking a thread.
constexpr dim_t thread_elements = 16384;
// With so many boxes a thread, one more or less hardly matters.
constexpr dim_t ample_boxes = 16;

} // namespace

box_grid_t::box_grid_t(const point_t &sizes, const point_t &extent,
                       std::initializer_list<int> divisible, dim_t work, int max_threads)
    : threads_(threads_for(work, thread_elements, max_threads)) {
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
    if (conf.is_staged()) copier_ = {isa, conf.view, staging_view(conf.view.type)};
}

opened_input_t input_t::open(const char *src, const box_t &box, const execution_t &execution,
                             int thread) const {
    const int size = size_of(conf_.view.type);
    opened_input_t input{src, conf_.view.strides};
    if (conf_.is_staged()) {
        const view_t dense = dense_view(conf_.view.type, box.extent);
        char *staging = conf_.staging.get(execution, thread);
        copier_(src, conf_.view, box, staging, dense, {{}, box.extent});
        input = {staging - dense.offset_of(box.origin) * size, dense.strides};
    }
    for (dim_t &stride : input.strides) stride *= size;
    return input;
}

} // namespace kiln::impl::x64
