// The vector body: D[row, column] = epilogue(start + Σ_tap Σ_k A[row, tap, k] · B[tap, k, column]).
#pragma once

#include "cpu/x64/injectors/epilogue.hpp"
#include "cpu/x64/microkernel/dot.hpp"

namespace kiln::impl::x64 {

// Without quads, a zero-padded panel may be a half or a quarter of a vector wide. Two or four steps
// then share each product, and a row of raw sums is as narrow as the panel. And where `columns`
// exceeds what a step holds, up to three zero-padded panels that lie `ldb` apart run as one.
struct reduction_conf_t {
    cpu_isa isa = cpu_isa::avx2;
    dot_t dot = dot_t::fma;
    data_type_t weights = data_type_t::f32;
    int columns = 0;    // of each panel
    int step_bytes = 0; // between the steps of a zero-padded panel; 0: B lies as it is, with `ldb`
    int prefetches = 0; // cache lines for each pass through the unrolled loop
    int has_epilogue = 0;
    epilogue_conf_t epilogue{};
    // `ldb` parts the columns, not the steps. There is one tap, with none or at least a vector's
    // lanes of steps; the panels are at most one vector wide, and `prefetches` is 0.
    int is_column_major = 0;
};

// The most rows in a tile beside a square of column-major weights.
constexpr int transposing_tile_rows(cpu_isa isa) { return has_avx512(isa) ? 8 : 7; }

// Rows are arbitrary: a tile may span image rows and images.
struct row_t {
    dim_t a_bytes;
    dim_t output; // the epilogue's row offset
};

struct tap_loop_t {
    dim_t count = 1; // at least 1
    dim_t a_bytes = 0, b_bytes = 0;
};

// One more step for one vector of columns.
struct spill_t {
    const char *weights; // null ends the list
    const char *a;       // the rows' offsets count from here
};

// The rows are cut into even tiles, and each tile runs over all panels.
struct reduction_args_t {
    const char *a = nullptr;
    const row_t *rows = nullptr;
    dim_t row_count = 0; // at least 1

    const char *b = nullptr;
    dim_t panels = 1, panel_bytes = 0, ldb = 0;

    dim_t steps = 0;                  // of each tap; possibly none
    std::array<tap_loop_t, 3> taps{}; // outermost first

    const spill_t *spills = nullptr; // for maddubs: null, or a list for each vector of each panel

    // For paired products, which have one tap. `a` and `b` lie at the start of a round. Sums
    // without `start` start from the terms, which lie so many bytes after a row's and a panel's
    // first step.
    dim_t row_terms = 0, column_terms = 0;
    dim_t applies_scales = 0; // of floats: these steps end the sums

    // Raw sums lie in rows of whole vectors, panel after panel.
    const char *start = nullptr; // null: zero
    dim_t start_row_bytes = 0;
    char *sums = nullptr; // null: the epilogue runs
    dim_t sums_row_bytes = 0;

    const epilogue_values_t *values = nullptr;
    dim_t column = 0;

    // What a later call or tile reads. The address moves on after each unrolled pass.
    // With `ldb`, each step fetches one line as far from this address as the step lies from `b`,
    // and the address moves on after each tile.
    const char *prefetch = nullptr;
    dim_t prefetch_step = 0;
    // Null, or an address from which each tile fetches the offsets of its outputs.
    const char *outputs_ahead = nullptr;
};

using reduction_kernel_t = kernel_t<reduction_args_t>;

reduction_kernel_t fetch_reduction(const reduction_conf_t &conf);

} // namespace kiln::impl::x64
