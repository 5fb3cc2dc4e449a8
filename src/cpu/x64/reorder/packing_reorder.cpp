// The reorders to packed weights and back from them, a panel at a time.
#include "common/error.hpp"
#include "common/runtime/team.hpp"
#include "common/runtime/threading.hpp"
#include "common/tensor/pairs.hpp"
#include "common/tensor/quads.hpp"
#include "cpu/x64/reorder/jit_reorder.hpp"
#include "cpu/x64/reorder/quantizer.hpp"
#include "cpu/x64/weights/panel_transform.hpp"
#include "cpu/x64/weights/weights_packer.hpp"

namespace kiln::impl::x64 {
namespace {

struct packing_conf_t {
    cpu_isa isa;
    reorder_desc_t desc;
    packing_t packing;
    quantization_conf_t quantization;
    int threads;
    scratch_t<char> rows;
    scratch_t<float> tiles;
    scratch_t<float> restored = {}; // a panel without the scales of its pairs
};

template <typename work_t>
void for_each_panel(const execution_t &execution, const packing_conf_t &conf, const work_t &work) {
    parallel(execution, conf.threads, conf.packing.panels(), [&](range_t panels, int thread) {
        for (dim_t panel = panels.begin; panel < panels.end; ++panel)
            work(panel, panel * conf.packing.panel_bytes(), thread);
    });
}

// Writes whichever second form of its weights a panel has.
class panel_completer_t {
public:
    explicit panel_completer_t(const packing_conf_t &conf)
        : conf_(conf), transform_(conf.isa, conf.packing), quads_(conf.packing) {}

    // Calls pack(panel, offset, thread) for each panel, and completes it. Scales follow from all
    // panels of a group, and so take a second pass. Shares cannot wait for each other between the
    // two, so each of them packs whole groups.
    template <typename pack_t>
    void pack_panels(const execution_t &execution, const pack_t &pack) const {
        const packing_t &packing = conf_.packing;
        char *const weights = execution.output(arg::dst);
        const dim_t panels = packing.panels_per_run(), bytes = packing.panel_bytes();
        const dim_t joins = packing.has_pairs ? 1 : transform_.joins();
        const auto pack_one = [&](dim_t panel, int thread) {
            pack(panel, panel * bytes, thread);
            complete(weights + panel * bytes);
        };
        const auto join_one = [&](dim_t i, int) {
            join(weights + i / joins * panels * bytes, i % joins);
        };
        const auto for_each = [&](dim_t count, const auto &work) {
            parallel(execution, conf_.threads, count, [&](range_t some, int thread) {
                for (dim_t i = some.begin; i < some.end; ++i) work(i, thread);
            });
        };
        if (joins > 0 && execution.team != nullptr && execution.team->shares > 1)
            return for_each(packing.groups, [&](dim_t group, int thread) {
                for (dim_t i = 0; i < panels; ++i) pack_one(group * panels + i, thread);
                for (dim_t i = 0; i < joins; ++i) join_one(group * joins + i, thread);
            });
        for_each(packing.panels(), pack_one);
        for_each(packing.groups * joins, join_one);
    }

private:
    void complete(char *panel) const {
        transform_.complete(panel);
        quads_.derive(panel);
        std::fill_n(panel + conf_.packing.transform_offset(), conf_.packing.pair_terms_bytes(), 0);
    }

    void join(char *first_panel, dim_t index) const {
        if (conf_.packing.has_pairs)
            return paired_weights_t::of(conf_.packing).pair_floats(first_panel);
        transform_.join(first_panel, index);
    }

    const packing_conf_t &conf_;
    winograd::panel_transform_t transform_;
    quads_t quads_;
};

class pack_executor_t : public executor_t {
public:
    explicit pack_executor_t(const packing_conf_t &conf)
        : conf_(conf), packer_(conf.isa, conf.desc.src, conf.packing), completer_(conf_) {}

    void execute(const execution_t &execution) const override {
        completer_.pack_panels(execution, [&](dim_t panel, dim_t offset, int thread) {
            packer_.pack_panel(execution.input(arg::src), panel,
                               execution.output(arg::dst) + offset,
                               conf_.rows.get(execution, thread));
        });
    }

private:
    packing_conf_t conf_;
    weights_packer_t packer_;
    panel_completer_t completer_;
};

// Quantizes each chunk on its way to the rows from which the panel and its sums are made.
class quantize_executor_t : public executor_t {
public:
    explicit quantize_executor_t(const packing_conf_t &conf)
        : conf_(conf), quantizer_(conf.isa, conf.quantization, conf.desc.dst.type),
          completer_(conf_) {
        for (const reorder_operand_t &operand : conf.quantization.operands)
            operands_.emplace_back(operand.tensor, conf.packing);
        writer_ = {conf.isa, conf.packing, operands_[0], quantization_conf_t::tile_floats};
        const weights_chunk_t &first = writer_.first_chunk();
        rows_ = weights_map_t(first);
        for (size_t i = 0; i < operands_.size(); ++i)
            quantizer_.expect_input(i, operands_[i].ranges(first, rows_));
    }

    void execute(const execution_t &execution) const override {
        completer_.pack_panels(execution, [&](dim_t panel, dim_t offset, int thread) {
            quantizer_t::worker_t quantize(quantizer_, execution,
                                           conf_.tiles.get(execution, thread));
            const auto stage = [&](const weights_chunk_t &chunk, char *rows) {
                auto staged = rows_.ranges(chunk, rows_);
                for (copy_range_t &range : staged) range.from_first = 0;
                quantize([&](size_t i) { return operands_[i].ranges(chunk, rows_); }, staged, rows);
            };
            writer_.write(panel, stage, execution.output(arg::dst) + offset,
                          conf_.rows.get(execution, thread));
        });
    }

private:
    packing_conf_t conf_;
    quantizer_t quantizer_;
    std::vector<weights_map_t> operands_;
    weights_map_t rows_;
    panel_writer_t writer_;
    panel_completer_t completer_;
};

class unpack_executor_t : public executor_t {
public:
    explicit unpack_executor_t(const packing_conf_t &conf)
        : conf_(conf), dst_(conf.desc.dst, conf.packing), panel_(whole_panel(conf.packing, 0)),
          copier_({conf.isa, conf.packing.element, conf.desc.dst.type, conversion_t::by_value,
                   conf.quantization.uniform_terms}) {
        const dim_t v = conf.packing.v, row = conf.packing.n_block;
        panel_.columns = index_map_t(v);
        if (v > 1) panel_.depths = {v, v * row};
        copier_.expect(ranges(0));
    }

    void execute(const execution_t &execution) const override {
        const term_values_t values = conf_.quantization.values(execution);
        for_each_panel(execution, conf_, [&](dim_t panel, dim_t offset, int thread) {
            const char *from = execution.input(arg::src) + offset;
            if (conf_.packing.has_pairs)
                from = restore(from, conf_.restored.get(execution, thread));
            copier_(from, execution.output(arg::dst), ranges(panel), &values);
        });
    }

private:
    const char *restore(const char *panel, float *to) const {
        const paired_weights_t paired = paired_weights_t::of(conf_.packing);
        for (dim_t step = 0; step < paired.steps; ++step)
            for (dim_t n = 0; n < paired.n_block; ++n)
                to[step * paired.n_block + n] = paired.restored(panel, step, n);
        return reinterpret_cast<const char *>(to);
    }

    std::array<copy_range_t, 4> ranges(dim_t panel) const {
        auto all = dst_.ranges(whole_panel(conf_.packing, panel), panel_);
        for (copy_range_t &range : all)
            range = {range.to, range.from, range.to_first, range.from_first, range.count};
        return all;
    }

    packing_conf_t conf_;
    weights_map_t dst_, panel_;
    nest_copier_t copier_;
};

} // namespace

plan_t jit_packing_reorder(cpu_isa isa, reorder_desc_t &desc, const attributes_t &attributes) {
    supported(desc.src.is_packed() != desc.dst.is_packed(), "just one tensor must be packed");
    supported(attributes.post_ops.empty(), "packed weights take no sum");
    const bool packs = desc.dst.is_packed();
    const packing_t &packing = packs ? desc.dst.packing : desc.src.packing;
    packing_conf_t conf{
        isa, desc, packing, {desc, attributes}, reorder_threads(desc, attributes, packing.panels()),
        {},  {}};
    const std::string name = implementation_name("jit_reorder", isa);
    scratchpad_t scratchpad;
    if (!packs) {
        supported(!conf.quantization.has_operands(), "unpacking takes no masks");
        supported(desc.dst.dims == desc.dst.padded_dims, "unpacking writes no padding");
        if (packing.has_pairs)
            conf.restored = scratchpad.book<float>(packing.k * packing.n_block, conf.threads);
        return make_plan<unpack_executor_t>(name, scratchpad, conf);
    }
    conf.rows = scratchpad.book<char>(panel_writer_t::staged_bytes, conf.threads);
    if (!conf.quantization.has_operands() && conf.quantization.uniform_terms == 0)
        return make_plan<pack_executor_t>(name, scratchpad, conf);
    conf.tiles = scratchpad.book<float>(conf.quantization.scratch_floats(), conf.threads);
    return make_plan<quantize_executor_t>(name, scratchpad, conf);
}

} // namespace kiln::impl::x64
