// The plan of a dense convolution.
#include "cpu/x64/conv/convolution.hpp"

#include "common/error.hpp"
#include "cpu/x64/conv/worker.hpp"

namespace kiln::impl::x64 {

plan_t jit_convolution(conv_desc_t &desc, const attributes_t &attributes) {
    supported(desc.alg != algorithm::convolution_winograd &&
                  desc.alg != algorithm::deconvolution_winograd,
              "Winograd was asked for");
    supported(desc.ic > 0 && desc.oc > 0, "there are no channels");
    if (desc.alg == algorithm::convolution_auto) desc.alg = algorithm::convolution_direct;

    plan_t plan;
    const auto conf = std::make_shared<const jit_conv_conf_t>(
        init_conf(desc, attributes, this_machine(attributes.max_threads), plan.scratchpad));
    // The name has the ISA of the kernels, so that it tells whether the tiles are in use.
    plan.name = implementation_name("jit_conv", conf->isa);
    plan.details = [conf] { return describe(*conf); };
    plan.instantiate = [conf] {
        return conf->uses_tiles() ? make_amx_executor(*conf) : make_vector_executor(*conf);
    };
    return plan;
}

} // namespace kiln::impl::x64
