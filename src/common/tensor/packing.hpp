// The layout of packed weights: panels of [tap][k / v][n][v], each followed by its int8 sums.
#pragma once

#include <array>

#include "common/arithmetic.hpp"
#include "common/types.hpp"

namespace kiln::impl {

// Weights are seen as [group][n][k][tap]: n is the output column and k the reduced channel. The
// layout depends on these sizes, the types and the ISA; never on batch, image size or threads.
struct packing_t {
    // Where n and k lie among the tensor's axes. Axes before both count groups, axes after both
    // count taps, the last one fastest.
    int n_axis = 0, k_axis = 1;
    dim_t groups = 1, n = 0, k = 0, taps = 1;

    data_type_t element = data_type_t::undef; // the tensor's type; s16 for s8, or bf16 for f32
    int v = 1;                                // consecutive k that lie together in a column
    int n_block = 1;                          // columns in a panel
    int k_multiple = 1;                       // a tap's k is padded to a multiple of this
    bool merged_groups = false;               // a panel holds the columns of several groups
    bool folded_taps = false;                 // all taps form one row of k: tap * k + channel
    bool has_sums = false;                    // s32 sums over k, [tap][n], follow each panel

    // For Winograd each panel goes on with `bytes` more: see cpu/x64/weights/transform_layout.hpp.
    struct winograd_t {
        // How one axis is computed: see cpu/x64/weights/scheme.hpp.
        struct axis_t {
            int kernel = 1, stride = 1, is_transposed = 0, offset = 0, segments = 1, outputs = 1;
            bool operator==(const axis_t &) const = default;
        };
        dim_t rows = 0; // transformed weights for each k and n; none for a direct convolution
        dim_t bytes = 0;
        std::array<axis_t, 2> schemes{}; // of height and width
        bool is_stored = false;          // or else each execution transforms the taps
        bool has_pairs = false;          // the stored transform is for paired products
        bool operator==(const winograd_t &) const = default;
    } winograd{};

    // For int8 without VNNI each panel may instead go on with the same weights in fours.
    struct quads_t {
        int lanes = 0; // of the vectors that will read them; 0 if there are none
        dim_t bytes = 0;
        bool operator==(const quads_t &) const = default;
    } quads{};

    // For paired products the f32 weights of one tap are scaled, and terms follow each panel.
    bool has_pairs = false;

    bool operator==(const packing_t &) const = default;

    // Columns that run on from panel to panel, and the number of such runs.
    dim_t columns() const { return merged_groups ? groups * n : n; }
    dim_t column_runs() const { return merged_groups ? 1 : groups; }
    dim_t panels_per_run() const { return div_up(columns(), n_block); }
    dim_t panels() const { return column_runs() * panels_per_run(); }

    dim_t tap_rows() const { return folded_taps ? 1 : taps; }
    dim_t padded_k() const { return round_up(folded_taps ? taps * k : k, k_multiple); }

    // Bytes. A step is v values of k for every column of a panel. All padding is zero.
    dim_t step_bytes() const { return dim_t(n_block) * v * size_of(element); }
    dim_t tap_bytes() const { return padded_k() / v * step_bytes(); }
    dim_t sums_offset() const { return round_up(tap_rows() * tap_bytes(), 32); }
    dim_t transform_offset() const {
        return round_up(sums_offset() + (has_sums ? taps * n_block * 4 : 0), 64);
    }
    dim_t pair_terms_bytes() const {
        return has_pairs ? round_up((2 * dim_t(n_block) + k) * 4, 64) : 0;
    }
    dim_t panel_bytes() const {
        return transform_offset() + winograd.bytes + quads.bytes + pair_terms_bytes();
    }
    dim_t bytes() const { return panels() * panel_bytes(); }

    dim_t column_of(dim_t group, dim_t at_n) const {
        return merged_groups ? group * n + at_n : at_n;
    }
    dim_t panel_of(dim_t group, dim_t at_n) const {
        return (merged_groups ? 0 : group * panels_per_run()) + column_of(group, at_n) / n_block;
    }

    // Byte offsets from the start of the packed weights.
    dim_t offset_of(dim_t group, dim_t at_n, dim_t at_k, dim_t tap) const {
        const dim_t depth = tap * (folded_taps ? k : padded_k()) + at_k;
        return panel_of(group, at_n) * panel_bytes() + depth / v * step_bytes() +
               (column_of(group, at_n) % n_block * v + depth % v) * size_of(element);
    }
    dim_t sum_offset_of(dim_t group, dim_t at_n, dim_t tap) const {
        return panel_of(group, at_n) * panel_bytes() + sums_offset() +
               (tap * n_block + column_of(group, at_n) % n_block) * 4;
    }
};

} // namespace kiln::impl
