// The source as the reduction reads it: in place, or copied a slab at a time to the pbuffer.
#pragma once

#include "common/scratchpad.hpp"
#include "cpu/x64/conv/slab.hpp"
#include "cpu/x64/copy/box_copier.hpp"

namespace kiln::impl::x64 {

// Tap t of output i of a slab lies at origin + Σ i * output_bytes + Σ t * tap_bytes. Only valid
// taps may be read, but on a padded axis all of them.
struct window_t {
    const char *origin;
    extents_t output_bytes;
    std::array<dim_t, 3> tap_bytes;
};

struct source_conf_t {
    data_type_t type = data_type_t::undef; // as the reduction reads it
    dim_t channels = 0;                    // of one group, with zeros up to a whole step
    std::array<bool, 3> padded{};          // the pbuffer holds zeros for this axis's padding
    bool is_staged = false;
    scratch_t<char> pbuffer;

    source_conf_t() = default;
    source_conf_t(const forward_problem_t &p, data_type_t type, dim_t channels,
                  const std::array<bool, 3> &padded);

    // What a slab of one group reads, which is also the size of its pbuffer.
    dim_t slab_bytes(const forward_problem_t &p, const extents_t &slab) const;
    // What staging adds to each value: s8 becomes u8 for the instructions that need it.
    int32_t shift(const forward_problem_t &p) const {
        return p.src.type == data_type_t::s8 && type == data_type_t::u8 ? 128 : 0;
    }
};

box_copier_t make_source_copier(cpu_isa isa, const forward_problem_t &p, const source_conf_t &conf);

// One thread's reading in one execution.
class source_reader_t {
public:
    source_reader_t(const forward_problem_t &p, const source_conf_t &conf,
                    const box_copier_t &copier, const execution_t &execution, int thread);

    // The window lasts until the next call. Its strides follow from the phases and the extents.
    window_t read(const phases_t &phases, const slab_t &slab, dim_t group) const;

private:
    window_t in_place(const phases_t &phases, const slab_t &slab, dim_t group) const;
    window_t staged(const phases_t &phases, const slab_t &slab, dim_t group) const;

    const forward_problem_t &p_;
    const source_conf_t &conf_;
    const box_copier_t &copier_;
    const char *src_;
    char *pbuffer_;
};

} // namespace kiln::impl::x64
