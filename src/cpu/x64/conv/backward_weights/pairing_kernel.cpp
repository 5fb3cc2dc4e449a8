// The kernel that interleaves the 16-bit values of each two pixels.
#include <cstddef>

#include "cpu/x64/conv/backward_weights/kernels.hpp"
#include "cpu/x64/jit/jit_generator.hpp"

namespace kiln::impl::x64::backward_weights {
namespace {

class pairing_kernel_t : public jit_generator {
public:
    using args_t = pairing_args_t;

    explicit pairing_kernel_t(cpu_isa isa) : jit_generator("pair_pixels", isa, sizeof(args_t)) {}

    void generate() {
        const auto from = lease_argument(offsetof(args_t, from)),
                   to = lease_argument(offsetof(args_t, to));
        const auto pairs = lease_argument(offsetof(args_t, pairs));
        const auto stride = lease_argument(offsetof(args_t, stride));
        const auto second = lease_gpr(), at = lease_gpr();
        const auto even = lease_vector(), odd = lease_vector();
        loop(pairs, [&] {
            lea(second, ptr[from + stride]);
            xor_(at, at);
            do_while(condition_t::less, [&] {
                vpmovzxwd(even, ptr[from + at]);
                vpmovzxwd(odd, ptr[second + at]);
                vpslld(odd, odd, 16);
                vpord(even, even, odd);
                vmovaps(ptr[to + at * 2], even);
                add(at, vector_bytes() / 2);
                cmp(at, argument(offsetof(args_t, bytes)));
            });
            lea(from, ptr[second + stride]);
            lea(to, ptr[to + stride * 2]);
        });
    }
};

} // namespace

kernel_t<pairing_args_t> fetch_pairing_kernel() {
    return fetch_kernel<pairing_kernel_t>(cpu_isa::avx512_core);
}

} // namespace kiln::impl::x64::backward_weights
