// Every buffer has a row for each query of the heads that share one head of keys.
//
//   for each head of keys
//       for each block of keys
//           scores = queries · keys          as dot products
//           turn each row of scores into shares
//           sums = sums · shrinkage + shares · values
//       divide the sums by the totals
#include "cpu/x64/attention/few_queries.hpp"

#include <numeric>

#include "common/runtime/team.hpp"
#include "cpu/x64/attention/softmax_kernels.hpp"
#include "cpu/x64/copy/box_copier.hpp"
#include "cpu/x64/matmul/unpacked/kernels.hpp"

namespace kiln::impl::x64::attention {
namespace {

class few_queries_t : public executor_t {
public:
    explicit few_queries_t(const conf_t &conf)
        : c_(conf), b_(c_.buffers), lanes_(vector_lanes(conf.isa)),
          panel_vectors_(std::gcd(int(conf.value_channels / lanes_),
                                  has_avx512(conf.isa) || conf.columns() <= 2 ? 4 : 2)),
          shares_(fetch_shares_kernel(conf, 1)),
          stage_queries_(conf.isa, conf.queries, rows_of(64)),
          write_dst_(conf.isa, rows_of(64), conf.dst) {
        const cpu_isa isa = base_isa(c_.isa);
        key_products_ =
            unpacked::fetch_dots_kernel({isa, dot_t::fma, c_.keys.type, unpacked::order_t::dots});
        value_products_ =
            unpacked::fetch_product_kernel({.isa = isa,
                                            .dot = dot_t::fma,
                                            .b_type = c_.values.type,
                                            .order = unpacked::order_t::by_rows,
                                            .tile_rows = tile_rows(isa, dot_t::fma, panel_vectors_),
                                            .vectors = panel_vectors_,
                                            .prefetches = 1});
        if (c_.mask_kind != mask_kind_t::none) stage_mask_ = {c_.isa, c_.mask, rows_of(64)};
    }

    void execute(const execution_t &execution) const override {
        parallel(execution, c_.threads, c_.items(), [&](range_t heads, int thread) {
            const float_mode_t mode(_mm_getcsr() | _MM_FLUSH_ZERO_ON);
            const execution_t own{execution.arguments, c_.thread_scratch.get(execution, thread)};
            for (dim_t head = heads.begin; head < heads.end; ++head)
                attend(own, {head / c_.key_heads, head % c_.key_heads});
        });
    }

private:
    view_t rows_of(dim_t length) const {
        return {data_type_t::f32, {0, 0, c_.query_count * length, length, 1}};
    }
    box_t all_rows(dim_t length, const point_t &origin = {}) const {
        return {origin, {1, 1, c_.sharing_heads, c_.query_count, length}};
    }
    static char *bytes(float *values) { return reinterpret_cast<char *>(values); }

    // The softmax kernel keeps these for each lane.
    float *largest_of(const execution_t &own, dim_t row) const {
        return b_.statistics.get(own) + 2 * row * lanes_;
    }
    float *totals_of(const execution_t &own, dim_t row) const {
        return largest_of(own, row) + lanes_;
    }

    void attend(const execution_t &own, const point_t &head) const {
        const dim_t depth = c_.key_channels, width = c_.value_channels;
        float *const sums = b_.sums.get(own);
        stage_queries_(own.input(arg::queries), c_.queries, all_rows(depth, head),
                       b_.queries.get(own), rows_of(depth), all_rows(depth));
        std::fill_n(sums, b_.sums.size(), 0);
        for (dim_t row = 0; row < c_.columns(); ++row) {
            std::fill_n(largest_of(own, row), lanes_, std::numeric_limits<float>::lowest());
            std::fill_n(totals_of(own, row), lanes_, 0);
        }
        const dim_t keys = c_.keys_seen_by(c_.query_count - 1);
        for (dim_t first = 0; first < keys; first += c_.block_keys)
            add_block(own, head, {first, std::min(first + c_.block_keys, keys)});

        for (dim_t row = 0; row < c_.columns(); ++row) {
            const float total =
                std::accumulate(totals_of(own, row), totals_of(own, row) + lanes_, 0.F);
            for (float &sum : std::span(sums + row * width, width))
                sum = total == 0 ? 0 : sum / total;
        }
        write_dst_(bytes(sums), rows_of(width), all_rows(width), own.output(arg::dst), c_.dst,
                   all_rows(width, head));
    }

    void add_block(const execution_t &own, const point_t &head, range_t keys) const {
        const dim_t rows = c_.columns(), width = c_.value_channels;
        const auto block_of = [&](int id, const view_t &view) {
            const dim_t size = size_of(view.type);
            return unpacked::matrices_t{
                own.input(id) + view.offset_of({head[0], head[1], 0, keys.begin}) * size,
                view.strides[width_axis] * size, 0};
        };
        const unpacked::matrices_t scores{bytes(b_.scores.get(own)), 4 * c_.block_keys, 0},
            values = block_of(arg::values, c_.values);
        key_products_({.a = {b_.queries.get(own), 4 * c_.key_channels, 0},
                       .b = block_of(arg::keys, c_.keys),
                       .sums = scores,
                       .rows = rows,
                       .panels = keys.size(),
                       .depth = c_.key_channels});
        if (c_.mask_kind != mask_kind_t::none)
            stage_mask_(own.input(arg::mask), c_.mask,
                        all_rows(keys.size(), {head[0], head[1], 0, 0, keys.begin}),
                        bytes(b_.mask.get(own)), rows_of(c_.block_keys), all_rows(keys.size()));
        std::array<float, most_few_queries> shrinkage{};
        for (dim_t row = 0; row < rows; ++row) shrinkage[row] = take_shares(own, row, keys);

        constexpr dim_t keys_ahead = 16;
        float *const sums = b_.sums.get(own), *const more = b_.block_sums.get(own);
        value_products_({.a = scores,
                         .b = values,
                         .sums = {bytes(more), 4 * width, 0},
                         .rows = rows,
                         .panels = width / (panel_vectors_ * lanes_),
                         .depth = keys.size(),
                         .prefetch_bytes = keys_ahead * values.pitch});
        for (dim_t row = 0; row < rows; ++row) {
            const float factor = shrinkage[row];
#pragma omp simd
            for (dim_t i = row * width; i < (row + 1) * width; ++i)
                sums[i] = sums[i] * factor + more[i];
        }
    }

    // The kernel sees a row as a matrix that is one vector wide. Gives the shrinkage.
    float take_shares(const execution_t &own, dim_t row, range_t keys) const {
        const dim_t seen = std::min(c_.keys_seen_by(row % c_.query_count), keys.end) - keys.begin;
        std::array<float, 16> last_keys{}, shrinkage{};
        const dim_t whole = floor_div(seen, lanes_);
        for (dim_t lane = 0; lane < lanes_; ++lane)
            last_keys[lane] = float(lane < seen - whole * lanes_ ? whole : whole - 1);
        float *const scores = b_.scores.get(own) + row * c_.block_keys;
        shares_({.scores = scores,
                 .mask = b_.mask.get(own) + row * c_.block_keys,
                 .last_keys = last_keys.data(),
                 .shares = bytes(scores),
                 .keys = div_up(keys.size(), lanes_),
                 .largest = largest_of(own, row),
                 .totals = totals_of(own, row),
                 .shrinkage = shrinkage.data(),
                 .scale = c_.scale});
        return shrinkage[0];
    }

    conf_t c_;
    const buffers_t &b_;
    dim_t lanes_;
    int panel_vectors_;
    kernel_t<shares_args_t> shares_;
    unpacked::product_kernel_t key_products_, value_products_;
    box_copier_t stage_queries_, write_dst_, stage_mask_;
};

} // namespace

plan_t plan_few_queries(const conf_t &conf, const scratchpad_t &scratchpad) {
    return make_plan<few_queries_t>(implementation_name("jit_attention", conf.isa), scratchpad,
                                    conf, [conf] { return describe(conf); });
}

} // namespace kiln::impl::x64::attention
