// What follows the taps in a panel that is packed for Winograd:
//
//   floats only:   the scale of each input channel, by which the guard weighs the source
//   if stored:     a row for each transformed weight of a tile, [piece][depth tap][step][column],
//                  and after each row the terms of its paired products, if it has any
//
// A step's column is four bytes, an f32 or two s16. The steps of a depth tap run through the
// channels of each segment in turn. The widest panels of floats are stored as two pieces of half
// the columns, so that two threads can each stream one.
#pragma once

#include "common/tensor/pairs.hpp"
#include "cpu/x64/weights/scheme.hpp"

namespace kiln::impl::x64::winograd {

// The depth taps and steps that one call of the microkernel sums.
struct chunk_t {
    range_t depths, steps;
};

// Cuts a sum into chunks, the steps fastest.
struct chunks_t {
    dim_t depths = 1, steps = 0;             // of the whole sum
    dim_t chunk_depths = 1, chunk_steps = 1; // the last ones may be shorter

    dim_t count() const { return div_up(depths, chunk_depths) * div_up(steps, chunk_steps); }
    chunk_t whole() const { return {{0, depths}, {0, steps}}; }
    chunk_t operator[](dim_t index) const;
};

struct transform_layout_t {
    transform_layout_t() = default;
    // Reads neither `rows` nor `bytes` of packing.winograd.
    explicit transform_layout_t(const packing_t &packing);

    dim_t rows = 0, segment_steps = 0;
    chunks_t chunks; // so short that integer sums cannot overflow; floats have one

    // In bytes. Offsets count from the start of the panel.
    dim_t scales_offset = 0, rows_offset = 0;
    dim_t step_bytes = 0, piece_bytes = 0, row_bytes = 0; // a step is that of one piece
    dim_t panels = 0, panel_bytes = 0;                    // of one group

    dim_t piece_columns() const { return step_bytes / 4; }
    // Of its first step in the first row.
    dim_t offset_of_column(dim_t column) const {
        return rows_offset + column / piece_columns() * piece_bytes + column % piece_columns() * 4;
    }

    // The matrix of one chunk of a row, which has one depth tap.
    paired_weights_t paired(dim_t chunk) const;
};

// Rows lie an odd number of cache lines apart, since they are written side by side.
constexpr dim_t transform_row_bytes(dim_t used) { return round_up_to_odd(used, 64); }

} // namespace kiln::impl::x64::winograd
