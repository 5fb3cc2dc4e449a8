// One thread's loop over items, phases and groups. What follows depends on the reduction body.
#pragma once

#include "cpu/x64/conv/direct/conf.hpp"
#include "cpu/x64/microkernel/pair_rows.hpp"
#include "cpu/x64/weights/panel_kernels.hpp"

namespace kiln::impl::x64 {

// The kernels that both bodies need around them.
class dense_stage_t : public stage_t {
public:
    explicit dense_stage_t(const jit_conv_conf_t &conf);

    const jit_conv_conf_t &dense;
    const source_copiers_t source;
    const zero_point_kernels_t zero_points;
};

class vector_stage_t : public dense_stage_t {
public:
    explicit vector_stage_t(const jit_conv_conf_t &conf);
    void run(claims_t &claims, const stage_operands_t &operands) const override;

private:
    panel_kernels_t<reduction_kernel_t> kernels_;
    kernel_t<pair_rows_args_t> pair_rows_;
};

class amx_stage_t : public dense_stage_t {
public:
    explicit amx_stage_t(const jit_conv_conf_t &conf);
    void run(claims_t &claims, const stage_operands_t &operands) const override;

private:
    panel_kernels_t<kernel_t<amx_args_t>> kernels_;
};

// Panels that a kernel runs over in one call. They are of one group, or else each is a whole group.
struct pass_t {
    const char *weights, *next_weights;
    dim_t panels, column;
    bool is_whole;
    dim_t source_channel = 0; // of the first panel, in the window
};

class conv_worker_t {
public:
    conv_worker_t(const dense_stage_t &stage, const stage_operands_t &operands);
    conv_worker_t(const conv_worker_t &) = delete;
    conv_worker_t &operator=(const conv_worker_t &) = delete;
    virtual ~conv_worker_t() = default;

    void run(claims_t &claims);

protected:
    // Gives the window on what the body reads, which a fast method first has to write.
    virtual window_t recode(const window_t &window, const slab_t & /*slab*/,
                            const char * /*weights*/) {
        return window;
    }
    // The window and the table are ready; `is_new` if the table has changed.
    virtual void begin_slab(const slab_t &slab, bool is_new) = 0;
    virtual void run_pass(const pass_t &pass) = 0;

    // Points the loops at these taps, and gives the offsets of the first in the two operands.
    std::pair<dim_t, dim_t> aim(std::span<tap_loop_t, 3> loops, const tap_ranges_t &taps) const;

    const jit_conv_conf_t &conf_;
    const forward_problem_t &p_;
    const packing_t &packing_;
    const weights_strides_t strides_;
    const dim_t row_bytes_; // of the partial sums
    char *const partial_sums_;

    output_t::writer_t &writer_;
    corrector_t corrector_;
    region_table_t table_;
    phases_t phases_;
    source_reader_t source_;
    window_t window_{};
    // What is left to fetch of the next slab's source, and how much of it falls to each panel of
    // each phase; 0 for none.
    const char *next_source_ = nullptr;
    dim_t next_source_share_ = 0;
    bool is_first_unit_ = true; // of those that this thread runs of the item

private:
    void look_ahead(dim_t item, range_t block);
    // `part` is the panels of the block that one unit of work has.
    void run_unit(dim_t item, range_t block, range_t part);
    void run_group(dim_t group, range_t block, range_t part, const char *weights);
    void run_joined_groups(range_t block, const char *weights);
    dim_t column_of(dim_t panel) const;

    const dim_t group_panels_;

    weights_reader_t &weights_;
};

} // namespace kiln::impl::x64
