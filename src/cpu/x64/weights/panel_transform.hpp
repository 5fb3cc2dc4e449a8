// Works out what a panel of packed taps needs for Winograd (transform_layout.hpp), either when the
// weights are packed or in each execution.
#pragma once

#include "cpu/x64/weights/energy_kernel.hpp"
#include "cpu/x64/weights/transform_layout.hpp"
#include "cpu/x64/weights/transforms.hpp"

namespace kiln::impl::x64::winograd {

class panel_transform_t {
public:
    // With a packing that is not for Winograd, complete() does nothing and there are no joins.
    panel_transform_t(cpu_isa isa, const packing_t &packing);

    // Transforms a chunk of some columns to rows of [depth tap][step][column]. The columns are
    // whole vectors.
    void transform(const char *panel, range_t columns, const chunk_t &chunk, char *to,
                   dim_t row_bytes) const;

    // The taps that transform() reads for a chunk's first depth tap and segment: how many, and
    // where the first step of each lies in the panel.
    dim_t segment_taps() const { return std::ssize(segments_[0].offsets); }
    dim_t offset_of_tap(const chunk_t &chunk, dim_t tap) const;

    // Writes all of a panel that follows its taps.
    void complete(char *panel) const;

    // Floats have scales that follow from all panels of a group. Once those are complete, each of
    // these joins must run for the group, in any order or side by side.
    dim_t joins() const;
    void join(char *first_panel, dim_t index) const;

private:
    struct segment_t {
        kernel_t<forward_args_t> kernel;
        std::vector<dim_t> offsets; // of its taps, within one depth tap
    };

    segment_t make_segment(int row, int column) const;
    dim_t offset_of_depth(dim_t depth) const;
    void find_channel_scales(char *panel) const;

    cpu_isa isa_;
    packing_t packing_;
    dim_t tap_bytes_;
    transform_layout_t layout_;
    std::vector<segment_t> segments_;
    kernel_t<energy_args_t> energy_;
};

} // namespace kiln::impl::x64::winograd
