// How attention is cut up. Both products are computed transposed, with one query in each column:
//
//     scores[key][query]   = Σ_channel keys[key][channel] · queries[query][channel]
//     sums[channel][query] = Σ_key     values[key][channel] · shares[key][query]
//
// where a share is exp(score - the query's largest score). The softmax then runs down the columns,
// and never across the lanes of a vector. The columns of one head of keys are the queries of all
// the heads that share it, one head after another.
#pragma once

#include "common/problem/plan.hpp"
#include "common/runtime/claims.hpp"
#include "common/tensor/view.hpp"
#include "cpu/x64/machine/machine.hpp"

namespace kiln::impl::x64::attention {

// The form in which the products take their operands.
enum class form_t {
    f32,
    bf16,
    // Each f32 as three bf16 pieces that add up to it. The 32 values of one step of the tiles lie
    // together, piece after piece.
    pieces,
};
constexpr int pieces_in(form_t form) { return form == form_t::pieces ? 3 : 1; }
constexpr int tile_step_values = 32;

enum class mask_kind_t { none, added, hiding };

constexpr int most_few_queries = 4;

// One thread's buffers.
struct buffers_t {
    // For each panel of an item.
    scratch_t<char> queries;
    scratch_t<float> sums, statistics;
    // For one block of keys. Rows of keys or queries, and transposed values.
    scratch_t<char> rows, row_pieces, values, value_pieces;
    // For one panel and one block.
    scratch_t<float> scores, mask, block_sums;
    scratch_t<char> shares; // empty where they replace the scores
};

struct conf_t {
    cpu_isa isa = cpu_isa::avx2;
    form_t form = form_t::f32;
    bool uses_tiles = false;
    bool has_few_queries = false; // few_queries.hpp runs it, without panels

    // Their axes are the batch, the head of keys, the head among those that share it, the position
    // and the channel. In place of channels, the mask has keys.
    view_t queries, keys, values, mask, dst;
    dim_t batch = 0, key_heads = 0, sharing_heads = 0;
    dim_t query_count = 0, key_count = 0, key_channels = 0, value_channels = 0;
    dim_t keys_ahead = 0;
    float scale = 1;
    mask_kind_t mask_kind = mask_kind_t::none;

    // A panel is the columns of one kernel call, and a block its keys. Both follow from the sizes
    // of one head alone. An item of work is one of the groups into which a head's panels are cut.
    dim_t panels = 1, block_keys = 1, groups = 1;
    int threads = 1;

    buffers_t buffers;
    scratch_t<work_list_t> work_lists;
    scratch_t<char> thread_scratch;

    dim_t columns() const { return sharing_heads * query_count; }
    dim_t vectors() const { return div_up(columns(), vector_lanes(isa)); }
    range_t vectors_of(dim_t panel) const { return split(vectors(), panels, panel); }
    dim_t widest_panel() const { return vectors_of(0).size() * vector_lanes(isa); } // in columns
    dim_t keys_seen_by(dim_t query) const {
        return std::clamp<dim_t>(query + keys_ahead + 1, 0, key_count);
    }
    dim_t items() const { return batch * key_heads * groups; }

    // Scores stay unscaled until the exponential unless something depends on their true values.
    bool scales_scores() const {
        return mask_kind == mask_kind_t::added || !(scale > 1e-30F && scale < 1e30F);
    }

    // Operands are staged in this type, before any is cut into pieces.
    data_type_t staged_type() const {
        return form == form_t::bf16 ? data_type_t::bf16 : data_type_t::f32;
    }
    // The values that one step of a product adds up. Sums are padded with zeros to whole steps.
    dim_t step_values() const { return uses_tiles ? tile_step_values : 4 / size_of(staged_type()); }
    dim_t padded(dim_t length) const { return round_up(std::max<dim_t>(length, 1), step_values()); }
    // The bytes of so many values in the products' form.
    dim_t bytes_of(dim_t length) const {
        return padded(length) * (form == form_t::f32 ? 4 : 2 * pieces_in(form));
    }
    // The bytes between staged rows of this length, and between their pieces.
    dim_t staged_pitch(dim_t length) const {
        return round_up_to_odd(padded(length) * size_of(staged_type()), 64);
    }
    dim_t pieces_pitch(dim_t length) const { return round_up_to_odd(bytes_of(length), 64); }
    // The rows that a product reads and writes for so many.
    dim_t whole_rows(dim_t rows) const { return round_up(rows, uses_tiles ? 16 : 2); }
};

conf_t init_conf(const attention_desc_t &desc, const attributes_t &attributes,
                 const machine_t &machine, scratchpad_t &scratchpad);

std::string describe(const conf_t &conf);

} // namespace kiln::impl::x64::attention
