// Which problems the narrow kernel takes, and how their work is cut up.
#pragma once

#include "cpu/x64/conv/direct/zero_points.hpp"
#include "cpu/x64/conv/narrow/kernel.hpp"
#include "cpu/x64/conv/stage.hpp"

namespace kiln::impl::x64 {

constexpr int max_slab_rows = 64, max_strip_width = 128;

// A slab holds rows of one plane of one image. The grid counts its width in strips: runs of
// `strip_width` outputs, which the kernel sweeps down one at a time. An item's block of panels is
// taken a bank at a time: as many panels as the staging buffers and L2 hold.
struct narrow_conf_t : stage_conf_t {
    narrow_kernel_conf_t kernel; // for a whole panel, and without the taps, which vary by phase
    zero_points_conf_t zero_points;
    bool stages_src;
    bool streams; // rows go by whole and in order, and the next is fetched meanwhile

    std::array<dim_t, 3> outputs; // of the largest phase
    dim_t widest_tile, strip_width;
    dim_t slab_rows;   // at most
    dim_t banks;       // of all blocks together
    dim_t pass_panels; // that are done for one tile before the next

    // Whether the strips of an image's only row can run as if each were a row below the one before.
    bool folds_row() const {
        return outputs[1] == 1 && problem.phase_count() == 1 && !stages_src && !output.is_staged();
    }

    scratch_t<char> pbuffer, prepared, ones;
    scratch_t<uint32_t> corrections, multipliers;
};

// Why the dense algorithm does as well, or null.
const char *narrow_refusal(const layer_t &layer, const machine_t &machine);
estimate_t estimate_narrow(const layer_t &layer, const machine_t &machine);
// It books the scratch of one thread.
narrow_conf_t init_narrow_conf(const layer_t &layer, const machine_t &machine,
                               scratchpad_t &scratchpad);

std::string describe(const narrow_conf_t &conf);

} // namespace kiln::impl::x64
