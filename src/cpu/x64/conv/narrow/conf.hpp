// Which problems the narrow kernel takes, and how their work is cut up.
#pragma once

#include "cpu/x64/conv/direct/zero_points.hpp"
#include "cpu/x64/conv/narrow/kernel.hpp"
#include "cpu/x64/conv/weights.hpp"
#include "cpu/x64/injectors/output.hpp"

namespace kiln::impl::x64 {

constexpr int max_slab_rows = 64, max_strip_width = 128;

// The panels are cut into parts, and those into blocks. Rows are cut into segments, and those into
// strips. An item of work is a line, which is a segment of a row, for one part. A slab is some rows
// of one strip for one block, in every phase.
struct narrow_conf_t {
    forward_problem_t problem;
    narrow_kernel_conf_t kernel; // for a whole panel, and without the taps, which vary by phase
    weights_conf_t weights;
    zero_points_conf_t zero_points;
    output_conf_t output;
    bool stages_src;
    bool streams; // rows go by whole and in order, and the next is fetched meanwhile

    int threads;
    std::array<dim_t, 3> outputs; // of the largest phase
    dim_t widest_tile, strip_width, segment_width, segments, slab_rows, parts, blocks;
    dim_t pass_panels; // that are done for one tile before the next

    scratch_t<char> pbuffer, prepared, ones;
    scratch_t<uint32_t> corrections, multipliers;

    dim_t lines() const { return problem.mb * outputs[0] * segments * outputs[1]; }
    dim_t items() const { return parts * lines(); }
};

// Declines what the dense kernel does as well. Replaces the descriptor's `any` layouts.
narrow_conf_t init_narrow_conf(conv_desc_t &desc, const attributes_t &attributes,
                               const machine_t &machine, scratchpad_t &scratchpad);

std::string describe(const narrow_conf_t &conf);

} // namespace kiln::impl::x64
