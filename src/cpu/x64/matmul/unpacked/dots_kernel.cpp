// Long dot products of a row of A with contiguous columns of B. Each column is added up in the same
// order, whether it runs alone or beside others.
#include "cpu/x64/matmul/unpacked/kernels.hpp"

namespace kiln::impl::x64::unpacked {
namespace {

class dots_generator_t : public jit_generator {
public:
    using args_t = product_args_t;

    explicit dots_generator_t(const product_conf_t &conf)
        : jit_generator("unpacked_dots", conf.isa, sizeof(args_t)), c_(conf),
          size_(size_of(conf.b_type)) {}

    void generate() {
        loop(argument(offsetof(args_t, instances)), [&] {
            mov(row_a_, field(offsetof(args_t, a), offsetof(matrices_t, first)));
            mov(row_sums_, field(offsetof(args_t, sums), offsetof(matrices_t, first)));
            copy(rows_left_, argument(offsetof(args_t, rows)));
            loop(rows_left_, [&] {
                row();
                add(row_a_, field(offsetof(args_t, a), offsetof(matrices_t, pitch)));
                add(row_sums_, field(offsetof(args_t, sums), offsetof(matrices_t, pitch)));
            });
            for (const size_t of :
                 {offsetof(args_t, a), offsetof(args_t, b), offsetof(args_t, sums)})
                add(field(of, offsetof(matrices_t, first)),
                    lease_copy(field(of, offsetof(matrices_t, instance_stride))));
        });
    }

private:
    using enum condition_t;
    static constexpr int together = 4, parts = 2; // columns at a time, and vectors of sums for each

    Address field(size_t matrices, size_t member) const { return argument(matrices + member); }

    void row() {
        const auto b = lease_copy(field(offsetof(args_t, b), offsetof(matrices_t, first))),
                   sums = lease_copy(row_sums_);
        copy(columns_left_, argument(offsetof(args_t, panels)));
        for (const int count : {together, 1})
            loop_while(
                greater_equal, [&] { cmp(columns_left_, count); },
                [&] {
                    columns(count, b, sums);
                    lea(b, ptr[b + b_pitch_ * count]);
                    add(sums, 4 * count);
                    sub(columns_left_, count);
                });
    }

    void columns(int count, const Reg64 &first, const Reg64 &results) {
        const register_tile_t sums = lease_tile(count, parts);
        for (const Vmm &sum : sums.all()) zero(sum);
        const auto a = lease_copy(row_a_), left = lease_argument(offsetof(args_t, depth));
        const std::array b{lease_copy(first), lease_gpr()};
        lea(b[1], ptr[first + b_pitch_ * 2]);
        const auto x = lease_vector(), y = lease_vector();
        const auto add_vectors = [&](int vectors, const lanes_t &lanes) {
            for (int part = 0; part < vectors; ++part) {
                load_floats(*this, x, a + part * vector_bytes(), data_type_t::f32, lanes);
                for (int i = 0; i < count; ++i) {
                    const RegExp from = b[i / 2] + part * vector_lanes() * size_;
                    load_floats(*this, y, i % 2 == 0 ? from : from + b_pitch_, c_.b_type, lanes);
                    vfmadd231ps(sums(i, part), x, y);
                }
            }
            add(a, vectors * vector_bytes());
            for (const Reg64 &pair : b) add(pair, vectors * vector_lanes() * size_);
            sub(left, vectors * vector_lanes());
        };
        for (const int vectors : {parts, 1})
            loop_while(
                greater_equal, [&] { cmp(left, vectors * vector_lanes()); },
                [&] { add_vectors(vectors, {}); });
        test(left, left);
        when(not_equal, [&] { add_vectors(1, {*this, left}); });

        for (int i = 0; i < count; ++i) {
            vaddps(x, sums(i, 0), sums(i, 1));
            add_up_lanes(x, y);
            cmp(argument(offsetof(args_t, resumes)), 0);
            when(not_equal, [&] { vaddss(xmm_of(x), xmm_of(x), dword[results + 4 * i]); });
            vmovss(dword[results + 4 * i], xmm_of(x));
        }
    }

    void add_up_lanes(const Vmm &x, const Vmm &spare) {
        const Xmm low = xmm_of(x), other = xmm_of(spare);
        if (is_avx512()) {
            vextractf64x4(ymm_of(spare), zmm_of(x), 1);
            vaddps(ymm_of(x), ymm_of(x), ymm_of(spare));
        }
        vextractf128(other, ymm_of(x), 1);
        vaddps(low, low, other);
        vmovhlps(other, low, low);
        vaddps(low, low, other);
        vmovshdup(other, low);
        vaddss(low, low, other);
    }

    product_conf_t c_;
    int size_;
    lease_t<Reg64> row_a_ = lease_gpr(), row_sums_ = lease_gpr();
    lease_t<Reg64> b_pitch_ = lease_copy(field(offsetof(args_t, b), offsetof(matrices_t, pitch)));
    Address rows_left_ = stack_slot(), columns_left_ = stack_slot();
};

} // namespace

product_kernel_t fetch_dots_kernel(const product_conf_t &conf) {
    return fetch_kernel<dots_generator_t>(conf);
}

} // namespace kiln::impl::x64::unpacked
