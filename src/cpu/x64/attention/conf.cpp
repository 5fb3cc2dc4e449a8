// Chooses the form of the products, the panels, the blocks and the items, and books the buffers.
#include "cpu/x64/attention/conf.hpp"

#include "common/error.hpp"
#include "cpu/x64/machine/tuning.hpp"

namespace kiln::impl::x64::attention {
namespace {

view_t view_by_heads(const tensor_t &tensor, dim_t sharing_heads) {
    const auto stride = [&](int axis) { return tensor.dims[axis] == 1 ? 0 : tensor.strides[axis]; };
    return {tensor.type,
            {stride(0), stride(1) * sharing_heads, sharing_heads == 1 ? 0 : stride(1), stride(2),
             stride(3)}};
}

bool has_few_queries(const conf_t &c) {
    const dim_t lanes = vector_lanes(c.isa);
    return c.columns() <= most_few_queries && c.keys.is_channels_last() &&
           c.values.is_channels_last() && c.key_channels >= lanes && c.value_channels >= lanes &&
           c.value_channels % lanes == 0;
}

void choose_form(conf_t &c, const attributes_t &attributes, const machine_t &machine) {
    constexpr data_type_t bf16 = data_type_t::bf16;
    const bool is_bf16 = c.queries.type == bf16 && c.keys.type == bf16 && c.values.type == bf16;
    const bool may_round =
        is_bf16 || attributes.fpmath == fpmath_mode::bf16 || attributes.fpmath == fpmath_mode::any;
    // Cutting keys and values into pieces is repaid only by many queries.
    const bool may_cut = attributes.algorithms != algorithms::direct && c.vectors() > 2;
    c.uses_tiles =
        has_amx(c.isa) && !c.has_few_queries && (may_round || may_cut) && tiles_permitted();
    if (c.uses_tiles) {
        c.form = may_round ? form_t::bf16 : form_t::pieces;
        return;
    }
    if (has_amx(c.isa)) c.isa = cpu_isa::avx512_core_bf16;
    c.form =
        is_bf16 && !c.has_few_queries && machine.multiplies_bf16() ? form_t::bf16 : form_t::f32;
}

// A panel's scores stay in L1 from the first product to the second.
void choose_panels_and_blocks(conf_t &c, const tuning_t &tuning) {
    const dim_t most_vectors = has_avx512(c.isa) && !c.uses_tiles ? 4 : 2;
    c.panels = std::max<dim_t>(div_up(c.vectors(), most_vectors), 1);
    const dim_t room =
        dim_t(double(tuning.l1_bytes) * tuning.l1_share) / (most_vectors * vector_bytes(c.isa));
    const dim_t most_keys = std::min<dim_t>(round_up(room, tile_step_values), 256);
    const dim_t keys = std::max<dim_t>(c.key_count, 1);
    c.block_keys = round_up(div_up(keys, div_up(keys, most_keys)), tile_step_values);
}

// Each item stages all its keys and values anew, so items are as large as L2 and the team allow.
void choose_items(conf_t &c, const machine_t &whole) {
    const dim_t heads = std::max<dim_t>(c.batch * c.key_heads, 1);
    const double products = double(heads) * double(c.vectors()) * double(c.key_count) *
                            double(c.key_channels + c.value_channels);
    const machine_t machine = whole.for_work(products / (c.uses_tiles ? 4 : 2));
    const dim_t panel_bytes =
        std::max<dim_t>(c.widest_panel(), 1) * (c.bytes_of(c.key_channels) + 4 * c.value_channels);
    const dim_t most_panels = std::max<dim_t>(
        dim_t(double(machine.l2_bytes) * machine.tuning->l2_share) / panel_bytes, 1);
    c.groups = div_up(c.panels, most_panels);
    const auto evenness = [&] {
        return double(heads * c.groups) / double(round_up(heads * c.groups, machine.threads));
    };
    // Causal items differ in size, and threads even that out by taking from each other.
    const bool is_causal = c.keys_ahead < c.key_count - 1;
    const dim_t least_items =
        machine.threads == 1
            ? 1
            : machine.threads * std::max<dim_t>(machine.tuning->thread_items, is_causal ? 4 : 1);
    while (c.groups < c.panels && (heads * c.groups < least_items || evenness() < 0.85)) ++c.groups;
    c.threads = int(std::min<dim_t>(machine.threads, heads * c.groups));
}

buffers_t book_rows(const conf_t &c, scratchpad_t &s) {
    buffers_t b;
    b.queries = s.book<char>(c.columns() * c.key_channels * 4);
    b.sums = s.book<float>(c.columns() * c.value_channels);
    b.block_sums = s.book<float>(b.sums.size());
    b.statistics = s.book<float>(c.columns() * 2 * vector_lanes(c.isa));
    b.scores = s.book<float>(c.columns() * c.block_keys);
    b.mask = s.book<float>(b.scores.size());
    return b;
}

buffers_t book_buffers(const conf_t &c, scratchpad_t &s) {
    const dim_t width = c.widest_panel(), panels = div_up(c.panels, c.groups);
    const dim_t rows = std::max(c.block_keys, width), value_rows = c.whole_rows(c.value_channels);
    const dim_t cuts = c.form == form_t::pieces ? 1 : 0;
    return {.queries = s.book<char>(panels * width * c.bytes_of(c.key_channels)),
            .sums = s.book<float>(panels * width * value_rows),
            .statistics = s.book<float>(panels * width * 2),
            .rows = s.book<char>(rows * c.staged_pitch(c.key_channels)),
            .row_pieces = s.book<char>(cuts * rows * c.pieces_pitch(c.key_channels)),
            .values = s.book<char>(value_rows * c.staged_pitch(c.block_keys)),
            .value_pieces = s.book<char>(cuts * value_rows * c.pieces_pitch(c.block_keys)),
            .scores = s.book<float>(c.block_keys * width),
            .mask = s.book<float>(c.mask_kind == mask_kind_t::none ? 0 : c.block_keys * width),
            .block_sums = s.book<float>(width * value_rows),
            .shares = s.book<char>(cuts * width * c.bytes_of(c.block_keys))};
}

} // namespace

conf_t init_conf(const attention_desc_t &desc, const attributes_t &attributes,
                 const machine_t &machine, scratchpad_t &scratchpad) {
    conf_t c;
    c.isa = machine.isa;
    c.batch = desc.queries.dims[0];
    c.key_heads = desc.keys.dims[1];
    c.sharing_heads = desc.queries.dims[1] / std::max<dim_t>(c.key_heads, 1);
    c.query_count = desc.queries.dims[2];
    c.key_count = desc.keys.dims[2];
    c.key_channels = desc.keys.dims[3];
    c.value_channels = desc.values.dims[3];
    c.keys_ahead = desc.keys_ahead;
    c.scale = desc.scale;
    c.queries = view_by_heads(desc.queries, c.sharing_heads);
    c.keys = view_by_heads(desc.keys, 1);
    c.values = view_by_heads(desc.values, 1);
    c.dst = view_by_heads(desc.dst, c.sharing_heads);
    if (!desc.mask.is_absent()) {
        c.mask = view_by_heads(desc.mask, c.sharing_heads);
        c.mask_kind = is_integer(desc.mask.type) ? mask_kind_t::hiding : mask_kind_t::added;
    }
    c.has_few_queries = has_few_queries(c);
    choose_form(c, attributes, machine);
    choose_panels_and_blocks(c, *machine.tuning);
    choose_items(c, machine);

    scratchpad_t of_thread;
    c.buffers = c.has_few_queries ? book_rows(c, of_thread) : book_buffers(c, of_thread);
    c.work_lists = scratchpad.book<work_list_t>(c.threads > 1 ? c.threads : 0);
    c.thread_scratch = scratchpad.book(of_thread, c.threads);
    return c;
}

std::string describe(const conf_t &c) {
    constexpr std::array forms = {"f32", "bf16", "split f32"};
    return text(
        forms.at(size_t(c.form)), " products, ",
        c.has_few_queries ? "keys in the lanes" : text("panels of ", c.widest_panel(), " queries"),
        ", blocks of ", c.block_keys, " keys, ", c.items(), " items on ", c.threads, " threads");
}

} // namespace kiln::impl::x64::attention
