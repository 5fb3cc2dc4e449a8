// The product as the kernels see it, and how it is cut up. For each instance of the batch,
//
//     sums[row][column] = Σ_k A[row][k] · B[k][column]
//
// A is src and B the weights, except that a matrix times a vector may be computed transposed.
#pragma once

#include <optional>

#include "common/problem/descriptors.hpp"
#include "cpu/x64/injectors/output.hpp"
#include "cpu/x64/machine/machine.hpp"
#include "cpu/x64/matmul/unpacked/kernels.hpp"
#include "cpu/x64/pointwise/outer_loops.hpp"

namespace kiln::impl::x64::unpacked {

// The sizes of a product, or of a block of it.
struct product_sizes_t {
    dim_t instances = 1, rows = 1, columns = 1, depth = 1;
};

struct conf_t {
    cpu_isa isa = cpu_isa::avx2;
    dot_t dot = dot_t::fma;
    bool uses_tiles = false, swaps_tiles = false;

    product_sizes_t sizes; // the instances are those of one axis of the batch...
    outer_loops_t outer;   // ...and these are its other axes
    int a_argument = arg::src, b_argument = arg::weights;
    // The height is the instance; width and channel are a matrix's row and column.
    view_t a, b;

    order_t order = order_t::by_rows;
    bool stages_a = false, stages_b = false; // the ends of B may be staged in any case
    bool shifts_a = false;                   // s8 is staged as u8, 128 higher
    bool has_a_zero_point = false, has_b_zero_points = false, b_zero_points_vary = false;
    output_conf_t output;
    bool sums_are_dst = false; // nothing is left for an epilogue to do

    // An item of work is one block but for its depth, which it walks a block at a time. A pass is
    // the depth of one call of a kernel on B in place, and `staged_depth` that on staged B.
    product_sizes_t block;
    dim_t pass_depth = 1, staged_depth = 1;
    bool prefetches = false; // B lies by columns, and comes from beyond L2
    int threads = 1;

    // In the scratch of one thread.
    scratch_t<char> staged_a, staged_b, sums;
    scratch_t<uint32_t> row_totals;
    scratch_t<char> thread_scratch;

    dim_t blocks(dim_t product_sizes_t::*axis) const { return div_up(sizes.*axis, block.*axis); }
    dim_t items() const { // of one pass of the outer loops
        return blocks(&product_sizes_t::instances) * blocks(&product_sizes_t::rows) *
               blocks(&product_sizes_t::columns);
    }

    // A's zero point needs the total of each column of B. A row of ones after A's own gives them.
    dim_t extra_rows() const { return has_a_zero_point || shifts_a ? 1 : 0; }
    // The depth of a call is a multiple of this.
    dim_t depth_unit(order_t of) const {
        if (of == order_t::dots) return 1;
        if (of == order_t::by_columns || uses_tiles) return 64 / size_of(b.type);
        return values_per_step(dot);
    }
    order_t staged_order() const { return order == order_t::dots ? order : order_t::by_rows; }
    // In elements, as are the next two.
    dim_t staged_a_pitch() const { return round_up(block.depth, depth_unit(staged_order())); }
    dim_t staged_b_pitch(dim_t length) const {
        const dim_t line = 64 / size_of(b.type);
        return length <= line / 2 ? length : round_up_to_odd(length, line);
    }
    dim_t sums_pitch() const { return round_up(block.columns, vector_lanes(isa)); }
};

std::optional<conf_t> init_conf(matmul_desc_t desc, attributes_t attributes,
                                const machine_t &machine, scratchpad_t &scratchpad);

std::string describe(const conf_t &conf);

} // namespace kiln::impl::x64::unpacked
