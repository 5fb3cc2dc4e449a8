// The source as the reduction reads it: in place, or copied a slab at a time to the pbuffer.
#pragma once

#include <span>

#include "cpu/x64/conv/stage.hpp"

namespace kiln::impl::x64 {

// Tap t of output i of a slab lies at origin + Σ i * output_bytes + Σ t * tap_bytes. Only valid
// taps may be read, but on a padded axis all of them.
struct window_t {
    const char *origin;
    extents_t output_bytes;
    std::array<dim_t, 3> tap_bytes;
};

// The spatial padding that the pbuffer holds.
enum class padding_t {
    skipped,
    of_rows,
    for_tiles, // all of it, and the outputs of one image row lie in step with those of the next
};

struct source_conf_t {
    data_type_t type = data_type_t::undef; // as the reduction reads it
    dim_t channels = 0;                    // of one group, with zeros up to a whole step
    padding_t padding = padding_t::skipped;
    dim_t folded_channels = 0; // if not 0, each output gets a row this long with all of its taps
    // If not 0, a fast method writes each pixel anew, in so many bytes, before it multiplies.
    dim_t recoded_bytes = 0;
    dim_t groups = 1; // that a pixel of the pbuffer has room for
    dim_t gap = 0;    // unused channels after those
    bool is_staged = false;
    bool shares_padding = false; // the padding after an image row is also that before the next
    bool shares_phases = false;  // one copy holds what all phases of a transposed problem read
    bool spreads_taps = false;   // each output has its own copy of its taps along the width
    scratch_t<char> pbuffer, folded, recoded;

    source_conf_t() = default;
    source_conf_t(const forward_problem_t &p, data_type_t type, dim_t channels, padding_t padding);

    bool is_copied() const { return is_staged || recoded_bytes != 0; }
    dim_t pixel_channels() const { return groups * channels + gap; }
    // The most pixels that a slab reads in any phase.
    dim_t places(const forward_problem_t &p, const extents_t &slab) const;
    // What a slab of one group reads, or takes when it is staged.
    dim_t slab_bytes(const forward_problem_t &p, const extents_t &slab) const;
    void book(scratchpad_t &scratchpad, const forward_problem_t &p, extents_t slab);
    // What staging adds to each value: s8 becomes u8 for the instructions that need it.
    int32_t shift(const forward_problem_t &p) const {
        return p.src.type == data_type_t::s8 && type == data_type_t::u8 ? 128 : 0;
    }
};

// The places of padding that image rows of so many outputs can share with their neighbours.
dim_t shared_padding(const phase_t &width, dim_t outputs);

struct source_copiers_t {
    source_copiers_t(cpu_isa isa, const forward_problem_t &p, const source_conf_t &conf);

    stager_t stager;
    copy_kernel_t fold;
};

// One thread's reading in one execution.
class source_reader_t {
public:
    source_reader_t(const forward_problem_t &p, const source_conf_t &conf,
                    const source_copiers_t &copiers, const stage_operands_t &operands);

    // Spatial padding is zero unless this byte is given.
    void pad_with(uint8_t byte) { padding_byte_ = byte; }
    // The window lasts until the next call. Its strides follow from the phases and the extents.
    window_t read(const phases_t &phases, const slab_t &slab, range_t channels);
    // The run of a channels-last source that the slab reads; none for parts of several rows.
    std::span<const char> bytes_of(const slab_t &slab) const;

private:
    window_t in_place(const phases_t &phases, const slab_t &slab, range_t channels) const;
    window_t staged(const phases_t &phases, const slab_t &slab, range_t channels);
    window_t part_of_all_phases(const phases_t &phases, const slab_t &slab, range_t channels);
    window_t folded(const phases_t &phases, const slab_t &slab, const window_t &window) const;

    const forward_problem_t &p_;
    const source_conf_t &conf_;
    const source_copiers_t &copiers_;
    located_view_t src_;
    char *pbuffer_, *folded_;
    uint8_t padding_byte_ = 0;
    // What the buffers hold. Items that follow each other may read the same.
    slab_t held_slab_{};
    range_t held_channels_;
    window_t held_{};
    std::array<extents_t, 3> padding_key_{}; // all that the places of the padding depend on
};

} // namespace kiln::impl::x64
