// One thread's loop over items, phases and groups. What follows depends on the reduction body.
#pragma once

#include "common/problem/plan.hpp"
#include "cpu/x64/conv/direct/conf.hpp"
#include "cpu/x64/weights/panel_kernels.hpp"

namespace kiln::impl::x64 {

// The kernels that both bodies need around them.
struct conv_stages_t {
    explicit conv_stages_t(const jit_conv_conf_t &conf);

    jit_conv_conf_t conf;
    source_copiers_t source;
    weights_packer_t packer;
    output_t output;
    zero_point_kernels_t zero_points;
};

// Panels of one group that a kernel runs over in one call.
struct pass_t {
    const char *weights, *next_weights;
    dim_t panels, column;
    bool is_whole;
};

class conv_worker_t {
public:
    conv_worker_t(const conv_stages_t &stages, const execution_t &execution, int thread);
    conv_worker_t(const conv_worker_t &) = delete;
    conv_worker_t &operator=(const conv_worker_t &) = delete;
    virtual ~conv_worker_t() = default;

    void run(range_t items);

protected:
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

    output_t::writer_t writer_;
    corrector_t corrector_;
    region_table_t table_;
    phases_t phases_;
    window_t window_{};
    // What is left to fetch of the next slab's source, and how much of it falls to each panel of
    // each phase; 0 for none.
    const char *next_source_ = nullptr;
    dim_t next_source_share_ = 0;

private:
    void look_ahead(dim_t item, range_t items);
    void run_item(dim_t item);
    void run_group(dim_t group, range_t block, const char *weights);
    dim_t column_of(dim_t panel) const;

    const dim_t group_panels_;
    source_reader_t source_;
    weights_reader_t weights_;
};

std::unique_ptr<executor_t> make_vector_executor(const jit_conv_conf_t &conf);
std::unique_ptr<executor_t> make_amx_executor(const jit_conv_conf_t &conf);

} // namespace kiln::impl::x64
