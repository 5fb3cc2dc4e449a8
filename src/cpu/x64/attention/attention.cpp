// Runs attention a block of keys at a time, so that scores never leave L1. conf.hpp has the terms.
//
//   for each item that the thread can claim       some panels of one head of keys
//       transpose the queries of each panel
//       for each block of keys
//           stage its keys, and its values transposed
//           for each panel that sees any of these keys
//               scores = keys · queries
//               turn the scores into shares
//               sums = sums · shrinkage + values · shares
//       divide each panel's sums by its totals, and transpose them to dst
#include "cpu/x64/attention/attention.hpp"

#include <cstring>

#include "common/runtime/team.hpp"
#include "cpu/x64/attention/few_queries.hpp"
#include "cpu/x64/attention/products.hpp"
#include "cpu/x64/attention/softmax_kernels.hpp"
#include "cpu/x64/copy/box_copier.hpp"
#include "cpu/x64/jit/amx_tiles.hpp"

namespace kiln::impl::x64::attention {
namespace {

constexpr int max_panel_columns = 64;

// Buffers in which the positions are the rows, and in which they are the columns. `length` is the
// number of positions in one head.
view_t by_rows(data_type_t type, dim_t pitch_bytes, dim_t length = 0) {
    const dim_t pitch = pitch_bytes / size_of(type);
    return {type, {0, 0, length * pitch, pitch, 1}};
}
view_t by_columns(data_type_t type, dim_t pitch, dim_t length = 0) {
    return {type, {0, 0, length, 1, pitch}};
}

struct kernels_t {
    struct of_width_t {
        product_t product;
        softmax_kernels_t softmax;
    };
    std::array<of_width_t, 2> by_width; // the widest panels, and those with one vector less
    box_copier_t stage_queries, transpose_queries, stage_keys, stage_values, stage_mask, write_dst;
    kernel_t<cutting_args_t> cut;

    explicit kernels_t(const conf_t &c) {
        using enum detail::data_type;
        const dim_t widest = c.vectors_of(0).size(), narrowest = c.vectors_of(c.panels - 1).size();
        for (dim_t vectors = std::max<dim_t>(narrowest, 1); vectors <= widest; ++vectors)
            by_width[widest - vectors] = {{c, int(vectors)}, {c, int(vectors)}};
        const cpu_isa isa = has_amx(c.isa) ? cpu_isa::avx512_core_bf16 : c.isa;
        const view_t rows = by_rows(c.staged_type(), 64), columns = by_columns(f32, 64, 1);
        stage_queries = {isa, c.queries, rows};
        transpose_queries = {isa, by_rows(f32, 64), columns};
        stage_keys = {isa, c.keys, rows};
        stage_values = {isa, c.values, by_columns(c.staged_type(), 64)};
        if (c.mask_kind != mask_kind_t::none) stage_mask = {isa, c.mask, columns};
        write_dst = {isa, columns, c.dst};
        if (c.form == form_t::pieces) cut = fetch_cutting_kernel();
    }
};

// What a panel keeps from one block to the next.
struct panel_t {
    range_t columns;
    dim_t width; // its columns with their padding
    const kernels_t::of_width_t &kernels;
    char *queries;
    float *sums, *largest, *totals;
    dim_t fewest_keys, most_keys; // that any of its queries sees
};

class worker_t {
public:
    worker_t(const conf_t &conf, const kernels_t &kernels, const execution_t &execution,
             char *scratch)
        : c_(conf), b_(conf.buffers), kernels_(kernels), execution_(execution), scratch_(scratch) {
        if (c_.uses_tiles) tiles_.configure(tile_shapes_t::all_full());
        if (c_.padded(c_.key_channels) != c_.key_channels)
            std::memset(b_.rows.get(scratch), 0, b_.rows.size());
        std::fill_n(b_.mask.get(scratch), b_.mask.size(), 0);
    }

    void run(dim_t item) {
        const dim_t head = item / c_.groups;
        head_ = {head / c_.key_heads, head % c_.key_heads};
        panels_ = split(c_.panels, c_.groups, item % c_.groups);
        dim_t keys = 0;
        for_each_panel([&](const panel_t &panel) {
            start(panel);
            keys = std::max(keys, panel.most_keys);
        });
        for (dim_t first = 0; first < keys; first += c_.block_keys) {
            const range_t block{first, std::min(first + c_.block_keys, c_.key_count)};
            const rows_t key_rows = stage_keys(block), value_rows = stage_values(block);
            for_each_panel([&](const panel_t &panel) {
                if (first < panel.most_keys)
                    attend(panel, {first, std::min(block.end, panel.most_keys)}, key_rows,
                           value_rows);
            });
        }
        for_each_panel([&](const panel_t &panel) { finish(panel); });
    }

private:
    template <typename visit_t>
    void for_each_panel(const visit_t &visit) const {
        const dim_t lanes = vector_lanes(c_.isa), widest = c_.widest_panel(),
                    length = c_.query_count;
        for (dim_t index = panels_.begin; index < panels_.end; ++index) {
            const range_t vectors = c_.vectors_of(index);
            const range_t columns{vectors.begin * lanes,
                                  std::min(vectors.end * lanes, c_.columns())};
            const dim_t width = vectors.size() * lanes, place = (index - panels_.begin) * widest;
            const dim_t first = columns.begin % length, last = first + columns.size() - 1;
            float *const statistics = b_.statistics.get(scratch_) + 2 * place;
            visit({.columns = columns,
                   .width = width,
                   .kernels = kernels_.by_width[width == widest ? 0 : 1],
                   .queries = b_.queries.get(scratch_) + place * c_.bytes_of(c_.key_channels),
                   .sums = b_.sums.get(scratch_) + place * c_.whole_rows(c_.value_channels),
                   .largest = statistics,
                   .totals = statistics + widest,
                   .fewest_keys = c_.keys_seen_by(last < length ? first : 0),
                   .most_keys = c_.keys_seen_by(std::min(last, length - 1))});
        }
    }

    // Covers a panel with boxes of whole heads or of a part of one, and calls visit(box in the
    // tensor, box in the panel).
    template <typename visit_t>
    void for_each_box(const panel_t &panel, range_t channels, const visit_t &visit) const {
        const dim_t length = c_.query_count;
        for (dim_t column = panel.columns.begin; column < panel.columns.end;) {
            const dim_t query = column % length, left = panel.columns.end - column;
            const dim_t heads = query == 0 ? std::max<dim_t>(left / length, 1) : 1;
            const point_t extent{1, 1, heads, std::min(left, length - query), channels.size()};
            visit(box_t{{head_[0], head_[1], column / length, query, channels.begin}, extent},
                  box_t{{0, 0, 0, column - panel.columns.begin, 0}, extent});
            column += heads * extent[3];
        }
    }

    box_t box_of(range_t keys, dim_t channels) const {
        return {{head_[0], head_[1], 0, keys.begin, 0}, {1, 1, 1, keys.size(), channels}};
    }

    // Gives staged rows the products' form. `room` is the length for which `pieces` was booked.
    rows_t in_form(const rows_t &staged, dim_t rows, dim_t length, const scratch_t<char> &pieces,
                   dim_t room) const {
        if (c_.form != form_t::pieces) return staged;
        const dim_t pitch = c_.pieces_pitch(room);
        kernels_.cut(
            {staged, pieces.get(scratch_), pitch, rows, c_.padded(length) / tile_step_values});
        return {pieces.get(scratch_), pitch};
    }

    void start(const panel_t &panel) const {
        const dim_t channels = c_.key_channels, pitch = c_.staged_pitch(channels),
                    used = panel.columns.size();
        char *const staged = b_.rows.get(scratch_);
        for_each_box(panel, {0, channels}, [&](const box_t &from, const box_t &to) {
            kernels_.stage_queries(execution_.input(arg::queries), c_.queries, from, staged,
                                   by_rows(c_.staged_type(), pitch, c_.query_count), to);
        });
        std::memset(staged + used * pitch, 0, (panel.width - used) * pitch);
        const rows_t rows =
            in_form({staged, pitch}, panel.width, channels, b_.row_pieces, channels);
        // A panel keeps pairs of bf16 together, so they move like one f32.
        const box_t all{{}, {1, 1, 1, panel.width, c_.bytes_of(channels) / 4}};
        kernels_.transpose_queries(rows.first, by_rows(data_type_t::f32, rows.pitch), all,
                                   panel.queries, by_columns(data_type_t::f32, panel.width), all);
        // It is finite, so that a hidden score less the largest is never NaN.
        std::fill_n(panel.largest, panel.width, std::numeric_limits<float>::lowest());
        std::fill_n(panel.totals, panel.width, 0);
    }

    rows_t stage_keys(range_t block) const {
        const dim_t channels = c_.key_channels, size = size_of(c_.keys.type);
        const box_t box = box_of(block, channels);
        const char *const keys = execution_.input(arg::keys);
        rows_t rows{keys + c_.keys.offset_of(box.origin) * size,
                    c_.keys.strides[width_axis] * size};
        // Tiles would read rows past the last key.
        if (c_.keys.type != c_.staged_type() || !c_.keys.is_channels_last() ||
            c_.padded(channels) != channels || (c_.uses_tiles && c_.form == form_t::bf16)) {
            rows = {b_.rows.get(scratch_), c_.staged_pitch(channels)};
            kernels_.stage_keys(keys, c_.keys, box, b_.rows.get(scratch_),
                                by_rows(c_.staged_type(), rows.pitch), {{}, box.extent});
        }
        return in_form(rows, block.size(), channels, b_.row_pieces, channels);
    }

    rows_t stage_values(range_t block) const {
        const dim_t channels = c_.value_channels, keys = block.size();
        const dim_t pitch = c_.staged_pitch(c_.block_keys), size = size_of(c_.staged_type());
        const box_t box = box_of(block, channels);
        char *const staged = b_.values.get(scratch_);
        if (const dim_t padding = c_.padded(keys) - keys; padding > 0)
            for (dim_t row = 0; row < channels; ++row)
                std::memset(staged + row * pitch + keys * size, 0, padding * size);
        kernels_.stage_values(execution_.input(arg::values), c_.values, box, staged,
                              by_columns(c_.staged_type(), pitch / size), {{}, box.extent});
        return in_form({staged, pitch}, channels, keys, b_.value_pieces, c_.block_keys);
    }

    void attend(const panel_t &panel, range_t keys, const rows_t &key_rows,
                const rows_t &value_rows) const {
        float *const scores = b_.scores.get(scratch_), *const mask = b_.mask.get(scratch_);
        if (c_.mask_kind != mask_kind_t::none)
            for_each_box(panel, keys, [&](const box_t &from, const box_t &to) {
                kernels_.stage_mask(execution_.input(arg::mask), c_.mask, from,
                                    reinterpret_cast<char *>(mask),
                                    by_columns(data_type_t::f32, panel.width, c_.query_count), to);
            });
        alignas(64) std::array<float, max_panel_columns> last_keys, shrinkage;
        const bool is_cut_short = panel.fewest_keys < keys.end;
        for (dim_t i = 0, query = panel.columns.begin % c_.query_count;
             is_cut_short && i < panel.width; ++i) {
            last_keys[i] = float(c_.keys_seen_by(query) - 1 - keys.begin);
            if (++query == c_.query_count) query = 0;
        }

        char *const shares =
            b_.shares.size() > 0 ? b_.shares.get(scratch_) : reinterpret_cast<char *>(scores);
        panel.kernels.product(key_rows, keys.size(), c_.key_channels, panel.queries, scores);
        panel.kernels.softmax.shares({.scores = scores,
                                      .mask = mask,
                                      .last_keys = is_cut_short ? last_keys.data() : nullptr,
                                      .shares = shares,
                                      .keys = keys.size(),
                                      .largest = panel.largest,
                                      .totals = panel.totals,
                                      .shrinkage = shrinkage.data(),
                                      .scale = c_.scale});
        float *const sums = keys.begin == 0 ? panel.sums : b_.block_sums.get(scratch_);
        panel.kernels.product(value_rows, c_.value_channels, keys.size(), shares, sums);
        if (keys.begin != 0)
            panel.kernels.softmax.add({panel.sums, shrinkage.data(), sums, c_.value_channels});
    }

    void finish(const panel_t &panel) const {
        panel.kernels.softmax.divide({panel.sums, panel.totals, nullptr, c_.value_channels});
        for_each_box(panel, {0, c_.value_channels}, [&](const box_t &to, const box_t &from) {
            kernels_.write_dst(reinterpret_cast<const char *>(panel.sums),
                               by_columns(data_type_t::f32, panel.width, c_.query_count), from,
                               execution_.output(arg::dst), c_.dst, to);
        });
    }

    const conf_t &c_;
    const buffers_t &b_;
    const kernels_t &kernels_;
    const execution_t &execution_;
    char *scratch_;
    // Denormal shares count for nothing, but would slow every product that they enter.
    float_mode_t mode_{_mm_getcsr() | _MM_FLUSH_ZERO_ON};
    tile_scope_t tiles_;
    std::array<dim_t, 2> head_{}; // the batch index and the head of keys
    range_t panels_;
};

class attention_t : public executor_t {
public:
    explicit attention_t(const conf_t &conf) : c_(conf), kernels_(conf) {}

    void execute(const execution_t &execution) const override {
        parallel_claims(execution, {.threads = c_.threads, .items = c_.items()},
                        c_.work_lists.get(execution), [&](claims_t &claims, int thread) {
                            worker_t worker(c_, kernels_, execution,
                                            c_.thread_scratch.get(execution, thread));
                            while (const auto item = claims.next()) worker.run(*item);
                        });
    }

private:
    conf_t c_;
    kernels_t kernels_;
};

} // namespace
} // namespace kiln::impl::x64::attention

namespace kiln::impl::x64 {

plan_t jit_attention(attention_desc_t &desc, const attributes_t &attributes) {
    scratchpad_t scratchpad;
    const attention::conf_t conf =
        attention::init_conf(desc, attributes, this_machine(attributes.max_threads), scratchpad);
    if (conf.has_few_queries) return attention::plan_few_queries(conf, scratchpad);
    return make_plan<attention::attention_t>(implementation_name("jit_attention", conf.isa),
                                             scratchpad, conf, [conf] { return describe(conf); });
}

} // namespace kiln::impl::x64
