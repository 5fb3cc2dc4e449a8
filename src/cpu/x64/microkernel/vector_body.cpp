// Generates the loops of the vector body: over tiles, panels, taps and steps.
#include "cpu/x64/microkernel/vector_body.hpp"

#include "cpu/x64/microkernel/products.hpp"

namespace kiln::impl::x64 {
namespace {

using enum condition_t;

class vector_body_t : public jit_generator {
public:
    using args_t = reduction_args_t;

    explicit vector_body_t(const reduction_conf_t &conf)
        : jit_generator("reduction", conf.isa, sizeof(args_t)), conf_(conf),
          vectors_(vectors_for(conf.columns)), last_lanes_(last_lanes_of(*this, conf.columns)) {}

    void generate() {
        const int max_rows = is_column_major() ? transposing_tile_rows(isa())
                                               : tile_rows(isa(), conf_.dot, vectors_);
        plan_tiles(max_rows);
        turn_strides_into_skips();
        loop(tiles_left_, [&] {
            shrink_after_larger_tiles();
            dispatch(tile_rows_, 1, max_rows, [&](int rows) { tile(rows); });
        });
    }

private:
    bool has_ldb() const { return conf_.step_bytes == 0; }
    bool is_column_major() const { return conf_.is_column_major != 0; }
    bool joins_panels() const {
        return !has_ldb() && conf_.columns * size_of(conf_.weights) > conf_.step_bytes;
    }

    Address tap_argument(int axis, size_t member) const {
        return argument(offsetof(args_t, taps) + axis * sizeof(tap_loop_t) + member);
    }
    Address tap_count(int axis) const { return tap_argument(axis, offsetof(tap_loop_t, count)); }
    Address a_skip(int axis) const { return tap_argument(axis, offsetof(tap_loop_t, a_bytes)); }
    Address b_skip(int axis) const { return tap_argument(axis, offsetof(tap_loop_t, b_bytes)); }

    // Nothing is leased yet, so the division may have its fixed registers.
    void plan_tiles(int max_rows) {
        mov(rax, argument(offsetof(args_t, row_count)));
        add(eax, max_rows - 1);
        xor_(edx, edx);
        mov(ecx, max_rows);
        div(ecx);
        mov(tiles_left_, rax);
        mov(ecx, eax);
        mov(rax, argument(offsetof(args_t, row_count)));
        xor_(edx, edx);
        div(ecx);
        inc(eax);
        mov(tile_rows_, rax);
        sub(ecx, edx);
        mov(smaller_tiles_, rcx);
    }

    void shrink_after_larger_tiles() {
        const auto left = lease_gpr();
        mov(left, tiles_left_);
        cmp(left, smaller_tiles_);
        when(equal, [&] { dec(tile_rows_); });
    }

    // A loop's stride becomes what is left to add once the loop inside it has run.
    void turn_strides_into_skips() {
        const auto inner = lease_gpr();
        for (int axis = 0; axis < 2; ++axis)
            for (const auto skip : {&vector_body_t::a_skip, &vector_body_t::b_skip}) {
                mov(inner, tap_count(axis + 1));
                imul(inner, (this->*skip)(axis + 1));
                sub((this->*skip)(axis), inner);
            }
        const Address steps = argument(offsetof(args_t, steps));
        imul(inner, steps, 4);
        sub(a_skip(2), inner);
        imul(inner, steps, std::max(conf_.step_bytes, 1));
        if (has_ldb()) imul(inner, argument(offsetof(args_t, ldb)));
        sub(b_skip(2), inner);
    }

    void tile(int rows) {
        copy(panels_left_, argument(offsetof(args_t, panels)));
        copy(panel_, argument(offsetof(args_t, b)));
        copy(column_, argument(offsetof(args_t, column)));
        mov(panel_sums_, 0);
        if (conf_.dot == dot_t::maddubs) copy(spills_, argument(offsetof(args_t, spills)));
        loop(panels_left_, [&] {
            const register_tile_t sums = lease_tile(rows, vectors_);
            start(sums);
            if (conf_.has_epilogue != 0) prefetch_outputs(rows);
            products_.begin();
            reduce(sums);
            products_.end(sums);
            finish_tile(sums);
            add(panel_, lease_argument(offsetof(args_t, panel_bytes)));
            add(column_, conf_.columns);
            add(panel_sums_, vectors_ * vector_bytes());
        });
        if (has_ldb())
            add(argument(offsetof(args_t, prefetch)),
                lease_argument(offsetof(args_t, prefetch_step)));
        add(argument(offsetof(args_t, rows)), rows * int(sizeof(row_t)));
        advance(offsetof(args_t, start), offsetof(args_t, start_row_bytes), rows);
        advance(offsetof(args_t, sums), offsetof(args_t, sums_row_bytes), rows);
    }

    void advance(size_t pointer, size_t row_bytes, int rows) {
        cmp(argument(pointer), 0);
        when(not_equal, [&] {
            const auto bytes = lease_gpr();
            imul(bytes, argument(row_bytes), rows);
            add(argument(pointer), bytes);
        });
    }

    // Calls move(register, memory) on the tile's place in a buffer of raw sums.
    template <typename move_t>
    void for_raw_sums(const register_tile_t &sums, size_t pointer, size_t row_bytes,
                      const move_t &move) {
        const auto at = lease_argument(pointer);
        add(at, panel_sums_);
        for (int row = 0; row < sums.rows(); ++row) {
            if (row > 0) add(at, argument(row_bytes));
            for (int v = 0; v < vectors_; ++v) move(sums(row, v), at + v * vector_bytes());
        }
    }

    void start(const register_tile_t &sums) {
        const auto clear = [&] {
            if (is_paired(conf_.dot)) return start_from_terms(sums);
            for (const Vmm &sum : sums.all()) zero(sum);
        };
        cmp(argument(offsetof(args_t, start)), 0);
        when(equal, clear, [&] {
            for_raw_sums(
                sums, offsetof(args_t, start), offsetof(args_t, start_row_bytes),
                [&](const Vmm &sum, const RegExp &from) { products_.load_raw(sum, from); });
        });
    }

    // Calls combine(sum, row's, column's) with the terms at index 0, or the scales at index 1.
    template <typename combine_t>
    void with_pair_terms(const register_tile_t &sums, int index, const combine_t &combine) {
        const auto rows = lease_argument(offsetof(args_t, rows)), row_at = lease_gpr();
        const auto a = lease_argument(offsetof(args_t, a)), b = lease_copy(panel_);
        add(a, argument(offsetof(args_t, row_terms)));
        add(b, argument(offsetof(args_t, column_terms)));
        const auto of_row = lease_vector();
        for (int row = 0; row < sums.rows(); ++row) {
            mov(row_at, qword[rows + row * sizeof(row_t)]);
            vbroadcastss(of_row, dword[a + row_at + 4 * index]);
            for (int v = 0; v < vectors_; ++v)
                combine(sums(row, v), of_row,
                        ptr[b + index * conf_.step_bytes + v * vector_bytes()]);
        }
    }

    void start_from_terms(const register_tile_t &sums) {
        with_pair_terms(sums, 0, [&](const Vmm &sum, const Vmm &row, const Address &column) {
            conf_.dot == dot_t::paired_fma ? vaddps(sum, row, column) : vpaddd(sum, row, column);
        });
    }

    void apply_scales(const register_tile_t &sums) {
        cmp(argument(offsetof(args_t, applies_scales)), 0);
        when(not_equal, [&] {
            with_pair_terms(sums, 1, [&](const Vmm &sum, const Vmm &row, const Address &column) {
                vmulps(sum, sum, column);
                vmulps(sum, sum, row);
            });
        });
    }

    void finish_tile(const register_tile_t &sums) {
        if (conf_.dot == dot_t::paired_fma) apply_scales(sums);
        const auto store_raw = [&] {
            for_raw_sums(sums, offsetof(args_t, sums), offsetof(args_t, sums_row_bytes),
                         [&](const Vmm &sum, const RegExp &to) { products_.store_raw(to, sum); });
        };
        if (conf_.has_epilogue == 0) return store_raw();
        cmp(argument(offsetof(args_t, sums)), 0);
        when(not_equal, store_raw, [&] {
            const auto rows = lease_argument(offsetof(args_t, rows));
            emit_epilogue(*this, conf_.epilogue, sums, output_block(rows));
        });
    }

    output_block_t output_block(const Reg64 &rows) const {
        return {argument(offsetof(args_t, values)), rows + offsetof(row_t, output), sizeof(row_t),
                column_, last_lanes_};
    }

    void prefetch_outputs(int rows) {
        const auto at = lease_argument(offsetof(args_t, outputs_ahead));
        test(at, at);
        when(not_equal, [&] {
            const auto table = lease_argument(offsetof(args_t, rows));
            emit_output_prefetch(*this, conf_.epilogue, at, rows, conf_.columns,
                                 output_block(table));
        });
    }

    struct pointers_t : operands_t {
        lease_t<Reg64> prefetch;
    };

    void reduce(const register_tile_t &sums) {
        operands_t operands{lease_gpr(), lease_gpr(), {}, {}};
        pointers_t at{std::move(operands), lease_gpr()};
        mov(at.a, argument(offsetof(args_t, rows)));
        for (int row = 0; row < sums.rows(); ++row)
            mov(at.rows.emplace_back(lease_gpr()), qword[at.a + row * sizeof(row_t)]);
        mov(at.a, argument(offsetof(args_t, a)));
        mov(at.b, panel_);
        if (joins_panels()) at.ldb.emplace(lease_argument(offsetof(args_t, ldb)));
        if (is_column_major()) return squares(sums, at);
        if (conf_.prefetches > 0) mov(at.prefetch, argument(offsetof(args_t, prefetch)));
        if (conf_.prefetches > 0 && has_ldb()) sub(at.prefetch, argument(offsetof(args_t, b)));
        taps(0, sums, at);
        if (conf_.dot == dot_t::maddubs) add_spills(sums, at);
        if (conf_.prefetches > 0 && !has_ldb())
            mov(argument(offsetof(args_t, prefetch)), at.prefetch);
    }

    void add_spills(const register_tile_t &sums, const pointers_t &at) {
        const auto next = lease_gpr();
        const auto take = [&] {
            mov(at.b, qword[next + offsetof(spill_t, weights)]);
            mov(at.a, qword[next + offsetof(spill_t, a)]);
            add(next, sizeof(spill_t));
            test(at.b, at.b);
        };
        mov(next, spills_);
        test(next, next);
        when(not_equal, [&] {
            for (int v = 0; v < vectors_; ++v)
                loop_while(not_equal, take, [&] { products_.spill(sums, at, v); });
            mov(spills_, next);
        });
    }

    void taps(int axis, const register_tile_t &sums, const pointers_t &at) {
        if (axis == 3) return steps(sums, at);
        const auto left = lease_gpr();
        mov(left, tap_count(axis));
        loop(left, [&] {
            taps(axis + 1, sums, at);
            add(at.a, a_skip(axis));
            add(at.b, b_skip(axis));
        });
    }

    void steps(const register_tile_t &sums, const pointers_t &at) {
        const int unroll = unrolled_steps(conf_.dot);
        const auto left = lease_argument(offsetof(args_t, steps));
        sub(left, unroll);
        when(greater_equal, [&] {
            align_code(16);
            do_while(greater_equal, [&] {
                unrolled(unroll, sums, at);
                sub(left, unroll);
            });
        });
        add(left, unroll);
        when(not_equal, [&] { loop(left, [&] { unrolled(1, sums, at); }); });
    }

    // Column-major weights are transposed a square at a time, so the sums keep their order. The
    // last square ends with the columns, and skips the steps that it shares with the one before.
    void squares(const register_tile_t &sums, const pointers_t &at) {
        const int side = vector_lanes(), size = size_of(conf_.weights);
        const auto left = lease_argument(offsetof(args_t, steps));
        loop_while(
            greater_equal, [&] { cmp(left, side); },
            [&] {
                products_.square(sums, at, [](int, const auto &step) { step(); });
                add(at.a, 4 * side);
                add(at.b, size * side);
                sub(left, side);
            });
        test(left, left);
        when(not_equal, [&] {
            lea(at.a, ptr[at.a + left * 4 - 4 * side]);
            lea(at.b, ptr[at.b + left * size - size * side]);
            products_.square(sums, at, [&](int index, const auto &step) {
                cmp(left, side - index);
                when(greater_equal, step);
            });
        });
    }

    void unrolled(int count, const register_tile_t &sums, const pointers_t &at) {
        const int prefetches = count > 1 && !has_ldb() ? conf_.prefetches : 0;
        for (int i = 0; i < count; ++i) {
            for (int line = i; line < prefetches; line += count)
                prefetcht1(ptr[at.prefetch + line * 64]);
            if (conf_.prefetches > 0 && has_ldb()) prefetcht1(ptr[at.b + at.prefetch]);
            products_.step(sums, at, i, count);
            if (has_ldb()) add(at.b, argument(offsetof(args_t, ldb)));
        }
        if (prefetches > 0) add(at.prefetch, argument(offsetof(args_t, prefetch_step)));
        add(at.a, 4 * count);
        add_offset(at.b, count * conf_.step_bytes);
    }

    reduction_conf_t conf_;
    int vectors_;
    lanes_t last_lanes_;
    products_t products_{*this, conf_, last_lanes_};
    Address tiles_left_ = stack_slot(), smaller_tiles_ = stack_slot(), tile_rows_ = stack_slot();
    Address panels_left_ = stack_slot(), panel_ = stack_slot(), column_ = stack_slot();
    Address panel_sums_ = stack_slot(); // the panel's offset in a row of raw sums
    Address spills_ = stack_slot();
};

} // namespace

reduction_kernel_t fetch_reduction(const reduction_conf_t &conf) {
    return fetch_kernel<vector_body_t>(conf);
}

} // namespace kiln::impl::x64
