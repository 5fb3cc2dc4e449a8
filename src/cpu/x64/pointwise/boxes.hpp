// Cuts a destination into boxes for the threads, and stages the source of a box.
#pragma once

#include "common/runtime/scratchpad.hpp"
#include "cpu/x64/copy/stager.hpp"

namespace kiln::impl::x64 {

// The elements of a box whose staging buffers should stay in L1.
constexpr dim_t staged_box_elements = 4096;

// The threads that repay waking for `work`, which is counted in elements of a plain copy.
int threads_for_elements(dim_t work, int max_threads);

inline range_t range_along(const box_t &box, int axis) {
    return {box.origin[axis], box.origin[axis] + box.extent[axis]};
}

// Boxes of one extent, smaller at the far edges, that cover a tensor.
class box_grid_t {
public:
    box_grid_t() = default;
    // Shrinks `extent` along the `divisible` axes, in their order, until the threads that `work`
    // (in elements) deserves get even shares. Channels are cut at whole vectors.
    box_grid_t(const point_t &sizes, const point_t &extent, std::initializer_list<int> divisible,
               dim_t work, int max_threads);

    int threads() const { return threads_; }
    const point_t &extent() const { return extent_; }
    dim_t box_elements() const { return box_t{{}, extent_}.pixels() * extent_[channel_axis]; }
    dim_t boxes() const;

    // Calls visit(box) for a range of the boxes, which are counted with channels fastest.
    template <typename visit_t>
    void for_each(range_t range, const visit_t &visit) const {
        box_t box{origin_of(range.begin)};
        for (dim_t i = 0; i < range.size(); ++i) {
            for (int axis = 0; axis <= channel_axis; ++axis)
                box.extent[axis] = std::min(extent_[axis], sizes_[axis] - box.origin[axis]);
            visit(box);
            for (int axis = channel_axis; axis >= 0; --axis) {
                box.origin[axis] += extent_[axis];
                if (box.origin[axis] < sizes_[axis]) break;
                box.origin[axis] = 0;
            }
        }
    }

private:
    dim_t boxes_along(int axis) const { return div_up(sizes_[axis], extent_[axis]); }
    point_t origin_of(dim_t index) const;

    point_t sizes_{}, extent_{};
    int threads_ = 1;
};

// A source is read in place if it is channels-last.
struct input_conf_t {
    view_t view;
    scratch_t<char> staging = {};

    bool is_staged() const { return !view.is_channels_last(); }
    void book(scratchpad_t &scratchpad, int threads, dim_t elements) {
        if (is_staged()) staging = scratchpad.book<char>(elements * size_of(view.type), threads);
    }
};

class input_t {
public:
    input_t(cpu_isa isa, const input_conf_t &conf);
    // Channels-last memory that is valid within the box.
    located_view_t open(const char *src, const box_t &box, const execution_t &execution,
                        int thread) const;

private:
    input_conf_t conf_;
    stager_t stager_;
};

} // namespace kiln::impl::x64
