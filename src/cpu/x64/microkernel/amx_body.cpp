// Generates the AMX body. A block's sums go to the stack, and pass through the epilogue a few rows
// at a time while the tiles multiply for the next block.
#include "cpu/x64/microkernel/amx_body.hpp"

namespace kiln::impl::x64 {
namespace {

using enum condition_t;

Tmm sum_tile(int row, int column) { return Tmm(2 * row + column); }
Tmm a_tile(int row) { return Tmm(4 + row); }
Tmm b_tile(int column) { return Tmm(6 + column); }

// A round of multiplies takes 64 cycles, so the loops can keep their state on the stack, and leave
// the registers to the epilogue.
class amx_body_t : public jit_generator {
public:
    using args_t = amx_args_t;

    explicit amx_body_t(const amx_conf_t &conf)
        : jit_generator("amx_reduction", cpu_isa::avx512_core_amx, sizeof(args_t)), conf_(conf),
          vectors_(vectors_for(conf.columns)), last_lanes_(last_lanes_of(*this, conf.columns)) {}

    void generate() {
        mov(pending_, 0);
        loop(argument(offsetof(args_t, sweeps)), [&] {
            copy(panel_, argument(offsetof(args_t, b)));
            copy(panels_left_, argument(offsetof(args_t, panels)));
            mov(columns_done_, 0);
            loop(panels_left_, [&] {
                sweep_panel();
                add(panel_, lease_argument(offsetof(args_t, panel_bytes)));
                add(columns_done_, conf_.columns);
            });
            copy(argument(offsetof(args_t, blocks)), next_block_);
        });
        finish_all_rows();
    }

private:
    Address block(size_t member) const { return qword[block_ + member]; }

    template <typename body_t>
    void when_two_tiles(const body_t &body) {
        cmp(block(offsetof(amx_block_t, tiles)), 2);
        when(equal, body);
    }

    void sweep_panel() {
        copy(next_block_, argument(offsetof(args_t, blocks)));
        do_while(equal, [&] {
            take_block();
            multiply_block();
            finish_all_rows();
            store_block();
            cmp(block(offsetof(amx_block_t, ends_sweep)), 0);
        });
    }

    void take_block() {
        const auto next = lease_copy(next_block_);
        for (size_t at = 0; at < sizeof(amx_block_t); at += 8) copy(block(at), qword[next + at]);
        add(next_block_, sizeof(amx_block_t));
    }

    void multiply_block() {
        for (int row = 0; row < 2; ++row)
            for (int column = 0; column < vectors_; ++column) tilezero(sum_tile(row, column));
        cmp(argument(offsetof(args_t, has_taps)), 0);
        when(not_equal, [&] { nest(0, argument(offsetof(args_t, a)), panel_); });
    }

    void nest(int depth, const Address &outer_a, const Address &outer_b) {
        if (depth == 4) {
            multiply(outer_a, outer_b);
            prefetch_weights();
            copy(quota_, argument(offsetof(args_t, rows_per_multiply)));
            return finish_rows();
        }
        const size_t bounds = offsetof(args_t, loops) + depth * sizeof(tap_loop_t);
        const Address a = stack_slot(), b = stack_slot(), left = stack_slot();
        copy(a, outer_a);
        copy(b, outer_b);
        copy(left, argument(bounds + offsetof(tap_loop_t, count)));
        loop(left, [&] {
            nest(depth + 1, a, b);
            add(a, lease_argument(bounds + offsetof(tap_loop_t, a_bytes)));
            add(b, lease_argument(bounds + offsetof(tap_loop_t, b_bytes)));
        });
    }

    // Each load comes just before its first use, so that it overlaps the multiply before.
    void multiply(const Address &a, const Address &b) {
        const auto at = lease_gpr(), weights = lease_gpr(), ldb = lease_gpr();
        const auto lda = lease_argument(offsetof(args_t, lda));
        mov(weights, b);
        mov(ldb, conf_.step_bytes);
        const auto multiply_row = [&](int row) {
            mov(at, a);
            add(at, block(offsetof(amx_block_t, a_bytes) + row * sizeof(dim_t)));
            tileloadd(a_tile(row), ptr[at + lda]);
            for (int column = 0; column < vectors_; ++column) {
                if (row == 0)
                    tileloadd(b_tile(column), ptr[weights + ldb + column * max_tile_row_bytes]);
                multiply_add(sum_tile(row, column), a_tile(row), b_tile(column));
            }
        };
        multiply_row(0);
        when_two_tiles([&] { multiply_row(1); });
    }

    void multiply_add(const Tmm &sum, const Tmm &a, const Tmm &b) {
        if (conf_.src == data_type_t::bf16) return tdpbf16ps(sum, a, b);
        if (conf_.src == data_type_t::s8) return tdpbssd(sum, a, b);
        tdpbusd(sum, a, b);
    }

    void prefetch_weights() {
        const auto lines = lease_argument(offsetof(args_t, prefetch_lines));
        test(lines, lines);
        when(not_equal, [&] {
            const auto at = lease_argument(offsetof(args_t, prefetch));
            loop(lines, [&] {
                prefetcht1(ptr[at]);
                add(at, 64);
            });
            mov(argument(offsetof(args_t, prefetch)), at);
        });
    }

    void store_block() {
        const auto at = lease_gpr(), stride = lease_gpr();
        lea(at, ptr[sums_]);
        mov(stride, amx_slot_bytes);
        const auto store_row = [&](int row) {
            const int first = row * max_tile_rows * amx_slot_bytes;
            for (int column = 0; column < vectors_; ++column)
                tilestored(ptr[at + stride + first + column * max_tile_row_bytes],
                           sum_tile(row, column));
        };
        store_row(0);
        when_two_tiles([&] { store_row(1); });
        copy(pending_, block(offsetof(amx_block_t, row_count)));
        copy(pending_rows_, block(offsetof(amx_block_t, rows)));
        mov(at, columns_done_);
        mov(pending_columns_done_, at);
        add(at, argument(offsetof(args_t, column)));
        mov(pending_column_, at);
    }

    void finish_all_rows() {
        copy(quota_, pending_);
        finish_rows();
    }

    // Finishes pending rows until there are none, or the quota is used up.
    void finish_rows() {
        constexpr int together = 4;
        const auto test_for_work = [&] {
            const auto rows = lease_gpr();
            mov(rows, quota_);
            cmp(rows, pending_);
            cmovg(rows, pending_);
            cmp(rows, 0);
        };
        loop_while(greater, test_for_work, [&] {
            cmp(pending_, together);
            when(
                greater_equal, [&] { finish_tile(together); }, [&] { finish_tile(1); });
        });
    }

    void skip_columns_done(const Reg64 &corrections) {
        const auto columns = lease_copy(pending_columns_done_);
        lea(corrections, ptr[corrections + columns * int(sizeof(int32_t))]);
    }

    void finish_tile(int count) {
        const register_tile_t tile = lease_tile(count, vectors_);
        const auto rows = lease_copy(pending_rows_);
        const auto for_each_vector = [&](const RegExp &base, size_t member, const auto &use) {
            const auto offset = lease_gpr();
            for (int row = 0; row < count; ++row) {
                mov(offset.cvt32(), dword[rows + row * sizeof(amx_row_t) + member]);
                for (int v = 0; v < vectors_; ++v)
                    use(tile(row, v), ptr[base + offset + v * vector_bytes()]);
            }
        };
        for_each_vector(sums_, offsetof(amx_row_t, slot),
                        [&](const Vmm &sum, const Address &from) { vmovaps(sum, from); });
        if (is_int8(conf_.src)) {
            const auto corrections = lease_argument(offsetof(args_t, corrections));
            test(corrections, corrections);
            when(not_equal, [&] {
                skip_columns_done(corrections);
                for_each_vector(
                    RegExp(corrections), offsetof(amx_row_t, correction),
                    [&](const Vmm &sum, const Address &from) { vpaddd(sum, sum, from); });
            });
        }
        emit_epilogue(*this, conf_.epilogue, tile,
                      {argument(offsetof(args_t, values)), rows + offsetof(amx_row_t, output),
                       sizeof(amx_row_t), pending_column_, last_lanes_});
        add(pending_rows_, count * int(sizeof(amx_row_t)));
        sub(pending_, count);
        sub(quota_, count);
    }

    amx_conf_t conf_;
    int vectors_;
    lanes_t last_lanes_;
    RegExp block_ = reserve_stack(sizeof(amx_block_t));
    RegExp sums_ = reserve_stack(2 * max_tile_rows * amx_slot_bytes);
    Address next_block_ = stack_slot();
    Address panel_ = stack_slot(), panels_left_ = stack_slot(), columns_done_ = stack_slot();
    // The block before, whose sums are on the stack: the number of rows that are left, and how many
    // of them to finish now; the next of them; and its place among the columns.
    Address pending_ = stack_slot(), quota_ = stack_slot(), pending_rows_ = stack_slot();
    Address pending_columns_done_ = stack_slot(), pending_column_ = stack_slot();
};

} // namespace

tile_shapes_t amx_body_shapes(int depth_bytes) {
    tile_shapes_t shapes = tile_shapes_t::all_full();
    for (int i = 0; i < 2; ++i) {
        shapes.set(a_tile(i).getIdx(), max_tile_rows, depth_bytes);
        shapes.set(b_tile(i).getIdx(), depth_bytes / 4, max_tile_row_bytes);
    }
    return shapes;
}

kernel_t<amx_args_t> fetch_amx_body(const amx_conf_t &conf) {
    return fetch_kernel<amx_body_t>(conf);
}

} // namespace kiln::impl::x64
