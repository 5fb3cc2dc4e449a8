// Hands the arguments to the epilogue's own loop.
#include "cpu/x64/conv/winograd/epilogue_kernel.hpp"

namespace kiln::impl::x64::winograd {
namespace {

class finish_generator_t : public jit_generator {
public:
    using args_t = finish_args_t;

    explicit finish_generator_t(const finish_conf_t &conf)
        : jit_generator("winograd_epilogue", conf.isa, sizeof(args_t)), conf_(conf) {}

    void generate() {
        const lanes_t last_lanes = last_lanes_of(*this, conf_.columns);
        const auto sums = lease_argument(offsetof(args_t, sums));
        const auto offsets = lease_argument(offsetof(args_t, offsets));
        emit_epilogue(*this, conf_.epilogue, sums, conf_.pixel_bytes,
                      argument(offsetof(args_t, pixels)), vectors_for(conf_.columns),
                      {argument(offsetof(args_t, values)), offsets, sizeof(dim_t),
                       argument(offsetof(args_t, column)), last_lanes});
    }

private:
    finish_conf_t conf_;
};

} // namespace

kernel_t<finish_args_t> fetch_finish(const finish_conf_t &conf) {
    return fetch_kernel<finish_generator_t>(conf);
}

} // namespace kiln::impl::x64::winograd
