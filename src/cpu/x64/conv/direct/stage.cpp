// The loops of the dense direct algorithm, for one item:
//
//   for each phase of the stride, and each group in the block                  worker.cpp
//       find the slab's source, or stage it
//       sort its outputs into regions
//       for each pass over a few panels                     some passes are one unit of work
//           for each chunk of the taps and steps                               vector_worker.cpp
//               for each region
//                   for pairs, the first time: ready its rows                  pair_readier.cpp
//                   for each register tile of its rows, and each panel         the microkernel
//                       for each tap and step: sums += source * weights
//                       after the last chunk, run the epilogue
#include "cpu/x64/conv/direct/stage.hpp"

#include "cpu/x64/conv/direct/worker.hpp"
#include "cpu/x64/machine/tuning.hpp"

namespace kiln::impl::x64 {
namespace {

// The values of the weights decide which of two exact kernels is faster.
class words_or_quads_t : public vector_stage_t {
public:
    words_or_quads_t(const jit_conv_conf_t &words, const jit_conv_conf_t &quads)
        : vector_stage_t(words), quads_(quads) {}

    const stage_t &for_weights(const char *weights) const override {
        if (quads_.conf.weights.quads.are_faster(weights)) return quads_;
        return *this;
    }

private:
    vector_stage_t quads_;
};

const char *dense_refusal(const layer_t & /*layer*/, const machine_t & /*machine*/) {
    return nullptr;
}

estimate_t estimate_dense(const layer_t &layer, const machine_t &machine) {
    scratchpad_t unused;
    const jit_conv_conf_t conf = init_conf(layer, machine, unused);
    const dim_t packed_bytes = conf.weights.is_staged() ? 0 : conf.packing().bytes();
    return {conf.blocking.cycles + cold_weights_cycles(machine, packed_bytes)};
}

stage_plan_t plan_dense(const layer_t &layer, const machine_t &machine, dim_t /*variant*/) {
    constexpr const char *family = "jit_conv";
    scratchpad_t scratchpad;
    const jit_conv_conf_t conf = init_conf(layer, machine, scratchpad);
    if (conf.uses_tiles()) return make_stage_plan<amx_stage_t>(family, conf, scratchpad);
    const std::optional quads = conf_for_quads(conf, layer.attributes, machine, scratchpad);
    if (!quads) return make_stage_plan<vector_stage_t>(family, conf, scratchpad);

    const auto both =
        std::make_shared<const std::array<jit_conv_conf_t, 2>>(std::array{conf, *quads});
    return {.family = family,
            .conf = {both, both->data()},
            .threads = std::max(conf.grid.threads, quads->grid.threads),
            .scratchpad = scratchpad,
            .details =
                [both] { return describe(both->front()) + "; on quads " + describe(both->back()); },
            .instantiate =
                [both] { return std::make_unique<words_or_quads_t>(both->front(), both->back()); }};
}

const char *paired_refusal(const layer_t &layer, const machine_t &machine) {
    const forward_problem_t &p = layer.problem;
    const tensor_t &weights = layer.desc.weights;
    if (weights.is_packed() ? !weights.packing.has_pairs : !weights.is_any())
        return "pairs need weights that are packed for them";
    if (weights.is_any() && machine.pair_speedup() <= 1) return "this CPU gains nothing by pairs";
    if (p.src.type != data_type_t::f32 || p.weights_type != data_type_t::f32 ||
        rounds_to_bf16(layer, machine))
        return "pairs are for f32";
    if (p.groups != 1 || p.taps() != 1 || p.phase_count() != 1)
        return "pairs need one tap and one group";
    if (p.meets_padding()) return "pairs need a source without padding";
    constexpr dim_t most_channels = 1 << 16; // a slab holds whole rows
    if (p.ic > most_channels) return "the rows are too long for pairs";
    packing_t packing = packing_for(machine.isa, dot_t::paired_fma, data_type_t::f32, p.packing());
    packing.has_pairs = true;
    if (weights.is_any() && !fits_growth(layer, packing))
        return "pairs would pass the cap on the growth of the weights";
    return nullptr;
}

// A share of the plain estimate that follows from the channels alone. So the rows of a matmul,
// which are its batch, have no say in the choice.
estimate_t estimate_paired(const layer_t &layer, const machine_t &machine) {
    if (layer.desc.weights.is_packed()) return {};
    const tuning_t &tuning = *machine.tuning;
    const double share = 1 / machine.pair_speedup() +
                         tuning.pair_row_columns / double(layer.problem.oc) +
                         tuning.pair_tile_steps / double(layer.problem.ic);
    return {estimate_dense(layer, machine).cycles * (share + tuning.pair_margin)};
}

stage_plan_t plan_paired(const layer_t &layer, const machine_t &machine, dim_t /*variant*/) {
    scratchpad_t scratchpad;
    const jit_conv_conf_t conf = init_conf(layer, machine, scratchpad, method_t::paired);
    return make_stage_plan<vector_stage_t>("jit_paired_conv", conf, scratchpad);
}

} // namespace

const conv_algorithm_t paired_algorithm{.kind = conv_algorithm_t::kind_t::fast,
                                        .refusal = paired_refusal,
                                        .estimate = estimate_paired,
                                        .plan = plan_paired};

const conv_algorithm_t dense_algorithm{.kind = conv_algorithm_t::kind_t::direct,
                                       .refusal = dense_refusal,
                                       .estimate = estimate_dense,
                                       .plan = plan_dense};

} // namespace kiln::impl::x64
