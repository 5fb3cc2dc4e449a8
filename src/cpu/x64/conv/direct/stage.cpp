// The loops of the dense direct algorithm, for one item:
//
//   for each phase of the stride, and each group in the block                  worker.cpp
//       find the slab's source, or stage it; sort its outputs into regions
//       for each pass over a few panels
//           for each chunk of the taps and steps                               vector_worker.cpp
//               for each region
//                   for each register tile of its rows, and each panel         the microkernel
//                       for each tap and step: sums += source * weights
//                       after the last chunk, run the epilogue
#include "cpu/x64/conv/direct/stage.hpp"

#include "cpu/x64/conv/direct/worker.hpp"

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

} // namespace

const conv_algorithm_t dense_algorithm{.kind = conv_algorithm_t::kind_t::direct,
                                       .refusal = dense_refusal,
                                       .estimate = estimate_dense,
                                       .plan = plan_dense};

} // namespace kiln::impl::x64
