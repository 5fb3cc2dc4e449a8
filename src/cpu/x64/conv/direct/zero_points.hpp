// Zero points as corrections from which the sums start. Over the valid taps, modulo 2³²:
//   Σ (a − za)(w − zw) = Σ a·w − Σ za·w − zw · (Σ a − Σ za)
#pragma once

#include <optional>

#include "common/problem/attributes.hpp"
#include "common/runtime/scratchpad.hpp"
#include "cpu/x64/conv/direct/zero_point_kernel.hpp"
#include "cpu/x64/conv/stage.hpp"
#include "cpu/x64/microkernel/vector_body.hpp"

namespace kiln::impl::x64 {

struct zero_points_conf_t {
    int32_t shift = 0; // what staging added to the source
    bool has_source = false, source_by_channel = false, has_weights = false,
         weights_by_channel = false;
    scratch_t<char> planes, row_sums;
    scratch_t<int32_t> plane_sums, tap_sums, weights_values;

    zero_points_conf_t() = default;
    zero_points_conf_t(const attributes_t &attributes, int32_t shift);

    bool any() const { return has_source || has_weights || shift != 0; }
    // For slabs of up to `rows` rows, and passes over up to `panels` panels.
    void book(scratchpad_t &scratchpad, const packing_t &packing, dim_t rows, dim_t panels);
};

struct zero_point_kernels_t {
    zero_point_kernels_t(cpu_isa isa, dot_t dot, const packing_t &packing,
                         const zero_points_conf_t &conf);

    dot_t dot;
    int lanes;
    kernel_t<zero_point_args_t> correct;
    reduction_kernel_t weigh, sum_rows;
};

// One thread's corrections in one execution.
class corrector_t {
public:
    corrector_t(const zero_points_conf_t &conf, const zero_point_kernels_t &kernels,
                const packing_t &packing, const axes_t &axes, const stage_operands_t &operands);

    // Zero points that are all zero need no correction.
    bool is_needed() const { return factor_ != 0 || differs_by_row(); }
    bool differs_by_row() const { return conf_.has_weights; }

    // The byte that adds nothing to a corrected sum, if one value of this type does so everywhere.
    std::optional<uint8_t> neutral_value(data_type_t source) const;

    // Where corrections differ by row: takes Σ a of the rows that `reduction` would run over,
    // which are those of the slab from `first_row` on.
    void sum_rows(reduction_args_t reduction, dim_t first_row) const;

    // Readies `count` panels of one group, the first of them being panel `first`, at `weights`.
    void begin_pass(const char *weights, dim_t panel_bytes, dim_t first, dim_t count);

    struct rows_t {
        dim_t first, count, step; // in the slab
    };
    // Writes the corrections of rows with these valid taps. Row i is at to + i * row_bytes.
    void write(const phases_t &phases, const tap_ranges_t &taps, rows_t rows, char *to,
               dim_t row_bytes) const;

private:
    void begin_group(dim_t group);
    void weigh_taps(const char *weights, dim_t panel_bytes);

    const zero_points_conf_t &conf_;
    const zero_point_kernels_t &kernels_;
    const packing_t &packing_;
    const axes_t &axes_;
    char *scratch_;
    const int32_t *source_values_, *weights_values_;
    uint32_t factor_;      // of the tap sums
    uint32_t tap_sum_ = 0; // Σ za over the channels of one tap
    int planes_ = 0;       // the bytes that the group's zero points need
    dim_t group_ = -1;
    range_t pass_;
    const char *tap_sums_ = nullptr;
    dim_t tap_sums_stride_ = 0; // between panels
};

} // namespace kiln::impl::x64
