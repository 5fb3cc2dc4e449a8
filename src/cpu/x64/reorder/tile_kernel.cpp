// Each term comes from a register if it is uniform, and from its own tile otherwise.
#include "cpu/x64/reorder/tile_kernel.hpp"

#include "cpu/x64/copy/copy_generator.hpp"

namespace kiln::impl::x64 {
namespace {

class tile_generator_t : public jit_generator {
public:
    using args_t = tile_args_t;

    explicit tile_generator_t(const tile_conf_t &conf)
        : jit_generator("reorder_tile", conf.isa, sizeof(args_t)), conf_(conf) {}

    void generate() {
        const auto tile = lease_argument(offsetof(args_t, tile));
        const auto uniform = lease_argument(offsetof(args_t, uniform));
        const auto at = lease_gpr();
        const auto values = lease_tile(term_count, 1);
        std::vector<lease_t<Reg64>> staged;
        for (int term = 0; term < term_count; ++term) {
            staged.push_back(lease_argument(offsetof(args_t, staged) + term * sizeof(float *)));
            vbroadcastss(values(term, 0), dword[uniform + term * sizeof(float)]);
        }
        vbroadcastss(sum_scale_, dword[argument_address(offsetof(args_t, sum_scale))]);
        vbroadcastss(sum_zero_point_, dword[argument_address(offsetof(args_t, sum_zero_point))]);

        const auto v = lease_vector();
        xor_(at, at);
        do_while(condition_t::less, [&] {
            vmovaps(v, ptr[tile + at * 4]);
            for (int term = 0; term < term_count; ++term) {
                if (has_term(conf_.uniform_terms, term))
                    apply_term(*this, v, term, values(term, 0));
                if (has_term(conf_.staged_terms, term))
                    apply_staged(v, term, ptr[staged[term] + at * 4]);
            }
            vmovaps(ptr[tile + at * 4], v);
            add(at, vector_lanes());
            cmp(at, argument(offsetof(args_t, count)));
        });
    }

private:
    void apply_staged(const Vmm &v, int term, const Address &staged) {
        const auto operand = lease_vector();
        vmovaps(operand, term == dst_scale ? constant(1.F) : staged);
        if (term == dst_scale) vdivps(operand, operand, staged);
        if (term == sum) {
            vsubps(operand, operand, sum_zero_point_);
            vmulps(operand, operand, sum_scale_);
        }
        apply_term(*this, v, term, operand);
    }

    const tile_conf_t conf_;
    const lease_t<Vmm> sum_scale_ = lease_vector(), sum_zero_point_ = lease_vector();
};

} // namespace

kernel_t<tile_args_t> fetch_tile_kernel(const tile_conf_t &conf) {
    return fetch_kernel<tile_generator_t>(conf);
}

} // namespace kiln::impl::x64
