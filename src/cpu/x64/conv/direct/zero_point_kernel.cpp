// Generates the zero-point buffer kernel.
#include "cpu/x64/conv/direct/zero_point_kernel.hpp"

#include "cpu/x64/jit/vector_io.hpp"

namespace kiln::impl::x64 {
namespace {

struct zero_point_kernel_conf_t {
    cpu_isa isa;
    int columns; // whole vectors, or part of one
};

class zero_point_kernel_t : public jit_generator {
public:
    using args_t = zero_point_args_t;

    explicit zero_point_kernel_t(const zero_point_kernel_conf_t &conf)
        : jit_generator("zero_points", conf.isa, sizeof(args_t)), columns_(conf.columns),
          vectors_(vectors_for(columns_)), lanes_(*this, std::min(columns_, vector_lanes())) {}

    void generate() {
        const auto panel = lease_argument(offsetof(args_t, tap_sums));
        const auto to = lease_argument(offsetof(args_t, to));
        const auto zero_points = lease_argument(offsetof(args_t, weights_zero_points));
        const auto factor = lease_vector();
        vpbroadcastd(factor, dword[argument_address(offsetof(args_t, factor))]);
        loop(argument(offsetof(args_t, panels)), [&] {
            const register_tile_t sums = lease_tile(1, vectors_);
            for (const Vmm &sum : sums.all()) zero(sum);
            add_taps(0, panel, sums);
            for (const Vmm &sum : sums.all()) vpmulld(sum, sum, factor);
            test(zero_points, zero_points);
            when(
                condition_t::equal, [&] { store_rows(to, sums); },
                [&] { store_weighed_rows(to, sums, zero_points); });
            add(panel, argument(offsetof(args_t, panel_bytes)));
            add(to, columns_ * 4);
        });
    }

private:
    // Runs body(row) `count` times, with the row moving on by `stride`.
    template <typename body_t>
    void walk(const Reg64 &first, size_t count, size_t stride, const body_t &body) {
        const auto at = lease_gpr(), left = lease_argument(count);
        mov(at, first);
        loop(left, [&] {
            body(at);
            add(at, argument(stride));
        });
    }

    void add_taps(int axis, const Reg64 &first, const register_tile_t &sums) {
        if (axis < 3)
            return walk(first, offsetof(args_t, tap_counts) + axis * sizeof(dim_t),
                        offsetof(args_t, tap_bytes) + axis * sizeof(dim_t),
                        [&](const Reg64 &at) { add_taps(axis + 1, at, sums); });
        const auto value = lease_vector();
        for (int v = 0; v < vectors_; ++v) {
            load_integers(*this, value, first + v * vector_bytes(), data_type_t::s32, lanes_);
            vpaddd(sums(0, v), sums(0, v), value);
        }
    }

    // A part is half a vector at most, and storing that leaves the register as it was.
    void store(const Reg64 &row, int vector, const Vmm &value) {
        store_packed(*this, row + vector * vector_bytes(), value, 4, lanes_);
    }

    void store_rows(const Reg64 &to, const register_tile_t &sums) {
        walk(to, offsetof(args_t, rows), offsetof(args_t, row_bytes), [&](const Reg64 &row) {
            for (int v = 0; v < vectors_; ++v) store(row, v, sums(0, v));
        });
    }

    void store_weighed_rows(const Reg64 &to, const register_tile_t &sums,
                            const Reg64 &zero_points) {
        const auto row_sums = lease_argument(offsetof(args_t, row_sums));
        const auto bias = lease_vector(), row_sum = lease_vector(), value = lease_vector();
        vpbroadcastd(bias, dword[argument_address(offsetof(args_t, bias))]);
        walk(to, offsetof(args_t, rows), offsetof(args_t, row_bytes), [&](const Reg64 &row) {
            vpaddd(row_sum, bias, ptr[row_sums]);
            add(row_sums, argument(offsetof(args_t, row_sum_bytes)));
            for (int v = 0; v < vectors_; ++v) {
                load_integers(*this, value, zero_points + v * vector_bytes(), data_type_t::s32,
                              lanes_);
                vpmulld(value, value, row_sum);
                vpsubd(value, sums(0, v), value);
                store(row, v, value);
            }
        });
        add(zero_points, columns_ * 4);
    }

    int columns_, vectors_;
    lanes_t lanes_;
};

} // namespace

kernel_t<zero_point_args_t> fetch_zero_point_kernel(cpu_isa isa, int n_block) {
    return fetch_kernel<zero_point_kernel_t>(zero_point_kernel_conf_t{base_isa(isa), n_block});
}

} // namespace kiln::impl::x64
