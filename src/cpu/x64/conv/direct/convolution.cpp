// The plan of a dense convolution.
#include "cpu/x64/conv/direct/convolution.hpp"

#include "common/error.hpp"
#include "common/tensor/layout.hpp"
#include "cpu/x64/conv/direct/worker.hpp"

namespace kiln::impl::x64 {
namespace {

// The values of the weights decide which of two exact kernels is faster.
class pairs_or_quads_t : public executor_t {
public:
    pairs_or_quads_t(const jit_conv_conf_t &pairs, const jit_conv_conf_t &quads)
        : layout_(quads.weights.quads), pairs_(make_vector_executor(pairs)),
          quads_(make_vector_executor(quads)) {}

    void execute(const execution_t &execution) const override {
        (layout_.are_faster(execution.input(arg::weights)) ? quads_ : pairs_)->execute(execution);
    }

private:
    quads_t layout_;
    std::unique_ptr<executor_t> pairs_, quads_;
};

struct confs_t {
    jit_conv_conf_t main;
    std::optional<jit_conv_conf_t> quads;
};

std::unique_ptr<executor_t> make_executor(const confs_t &confs) {
    if (confs.quads) return std::make_unique<pairs_or_quads_t>(confs.main, *confs.quads);
    return confs.main.uses_tiles() ? make_amx_executor(confs.main)
                                   : make_vector_executor(confs.main);
}

} // namespace

plan_t jit_convolution(conv_desc_t &desc, const attributes_t &attributes) {
    choose_direct(desc);
    supported(!is_empty(desc.weights), "the weights are empty");

    plan_t plan;
    const machine_t machine = this_machine(attributes.max_threads);
    const auto confs = std::make_shared<confs_t>(
        confs_t{init_conf(desc, attributes, machine, plan.scratchpad), {}});
    confs->quads = conf_for_quads(confs->main, attributes, machine, plan.scratchpad);
    // The name has the ISA of the kernels, so that it tells whether the tiles are in use.
    plan.name = implementation_name("jit_conv", confs->main.isa);
    plan.details = [confs] {
        return describe(confs->main) +
               (confs->quads ? "; on quads " + describe(*confs->quads) : "");
    };
    plan.instantiate = [confs] { return make_executor(*confs); };
    return plan;
}

} // namespace kiln::impl::x64
