// Sorts the outputs of a slab into regions that have the same valid taps. A tile stays within one
// region, so padding is skipped and costs neither a copy nor a product.
#pragma once

#include <span>

#include "cpu/x64/conv/direct/source.hpp"
#include "cpu/x64/microkernel/vector_body.hpp"

namespace kiln::impl::x64 {

struct region_t {
    tap_ranges_t taps;
    range_t rows; // in the row table, the width fastest
    std::array<range_t, 3> outputs;
};

// The run of outputs from `first` on that make one region on this axis, and their taps. With
// `least` above 1, short runs are merged, and some of their taps then read padding.
struct span_t {
    range_t outputs, taps;
};
span_t span_at(const phase_t &phase, dim_t first, dim_t end, dim_t least = 1);

// The most regions that a slab of these extents can have.
dim_t most_regions(const phases_t &largest, const extents_t &slab);

class region_table_t {
public:
    // Without `rows` it only counts them.
    region_table_t(region_t *regions, row_t *rows, dim_t least_width)
        : regions_(regions), rows_(rows), least_width_(least_width) {}

    // For a source that holds its padding: no regions are listed, and slabs of one size are alike.
    void ignore_padding() { ignores_padding_ = true; }

    // `output_strides` are those of the slab's output box. Slabs that are alike reuse the table;
    // the result tells whether it is new.
    bool update(const phases_t &phases, const slab_t &slab, const window_t &window,
                const point_t &output_strides);

    std::span<const region_t> regions() const { return {regions_, count_}; }
    const row_t *rows() const { return rows_; }
    dim_t row_count() const { return row_count_; }
    // The output of the slab's first row, and what a step along each axis adds to it.
    dim_t first_output() const { return first_output_; }
    const extents_t &output_steps() const { return output_steps_; }

private:
    void add(const std::array<span_t, 3> &spans, const slab_t &slab, const window_t &window);

    region_t *regions_;
    row_t *rows_;
    dim_t least_width_;
    bool ignores_padding_ = false;
    size_t count_ = 0;
    dim_t row_count_ = 0, first_output_ = 0;
    extents_t output_steps_{};
    std::array<dim_t, 14> key_{}; // all that the table depends on
};

} // namespace kiln::impl::x64
