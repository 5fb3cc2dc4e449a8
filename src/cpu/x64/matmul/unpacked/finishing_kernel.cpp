// The epilogue as a kernel of its own, a row at a time and for any number of columns.
#include "cpu/x64/matmul/unpacked/kernels.hpp"

namespace kiln::impl::x64::unpacked {
namespace {

struct finishing_conf_t {
    cpu_isa isa;
    epilogue_conf_t epilogue;
};

class finishing_generator_t : public jit_generator {
public:
    using args_t = finishing_args_t;

    explicit finishing_generator_t(const finishing_conf_t &conf)
        : jit_generator("unpacked_epilogue", conf.isa, sizeof(args_t)), c_(conf) {}

    void generate() {
        mov(instance_offset_, 0);
        loop(argument(offsetof(args_t, instances)), [&] {
            mov(row_sums_, sums_field(offsetof(matrices_t, first)));
            copy(qword[row_offset_], instance_offset_);
            copy(rows_left_, argument(offsetof(args_t, rows)));
            loop(rows_left_, [&] {
                row();
                add(row_sums_, sums_field(offsetof(matrices_t, pitch)));
                add(qword[row_offset_], lease_argument(offsetof(args_t, row_offset)));
            });
            add(sums_field(offsetof(matrices_t, first)),
                lease_copy(sums_field(offsetof(matrices_t, instance_stride))));
            add(instance_offset_, lease_argument(offsetof(args_t, instance_offset)));
        });
    }

private:
    using enum condition_t;

    Address sums_field(size_t member) const { return argument(offsetof(args_t, sums) + member); }

    void row() {
        const auto sums = lease_copy(row_sums_), left = lease_argument(offsetof(args_t, columns));
        const auto column = lease_argument(offsetof(args_t, column));
        const auto finish = [&](int vectors, const lanes_t &lanes) {
            const register_tile_t tile = lease_tile(1, vectors);
            for (int v = 0; v < vectors; ++v) vmovups(tile(0, v), ptr[sums + v * vector_bytes()]);
            emit_epilogue(*this, c_.epilogue, tile,
                          {argument(offsetof(args_t, values)), row_offset_, 0, column, lanes});
            add(sums, vectors * vector_bytes());
            add(column, vectors * vector_lanes());
            sub(left, vectors * vector_lanes());
        };
        for (const int vectors : {std::min(epilogue_tile_vectors(isa(), c_.epilogue), 4), 1})
            loop_while(
                greater_equal, [&] { cmp(left, vectors * vector_lanes()); },
                [&] { finish(vectors, {}); });
        test(left, left);
        when(not_equal, [&] { finish(1, {*this, left}); });
    }

    finishing_conf_t c_;
    lease_t<Reg64> row_sums_ = lease_gpr();
    RegExp row_offset_ = reserve_stack(8);
    Address instance_offset_ = stack_slot(), rows_left_ = stack_slot();
};

} // namespace

kernel_t<finishing_args_t> fetch_finishing_kernel(cpu_isa isa, const epilogue_conf_t &epilogue) {
    return fetch_kernel<finishing_generator_t>(finishing_conf_t{isa, epilogue});
}

} // namespace kiln::impl::x64::unpacked
