// Generates the AMX body. A block's sums go to the stack, and pass through the epilogue while the
// tiles multiply for the next block.
#include "cpu/x64/microkernel/amx_body.hpp"

namespace kiln::impl::x64 {
namespace {

using enum condition_t;

Tmm sum_tile(int row, int column) { return Tmm(2 * row + column); }
Tmm a_tile(int row) { return Tmm(4 + row); }
Tmm b_tile(int column) { return Tmm(6 + column); }

class amx_body_t : public jit_generator {
public:
    using args_t = amx_args_t;

    explicit amx_body_t(const amx_conf_t &conf)
        : jit_generator("amx_reduction", cpu_isa::avx512_core_amx, sizeof(args_t)), conf_(conf),
          vectors_(vectors_for(conf.columns)), last_lanes_(last_lanes_of(*this, conf.columns)) {}

    void generate() {
        xor_(next_row_, next_row_);
        for (size_t at = 0; at < sizeof(sums_of_t); at += 8) mov(qword[in_tiles_ + at], next_row_);
        aim_at_block(a_, lease_argument(offsetof(args_t, blocks)));
        mov(b_, argument(offsetof(args_t, b)));
        mov(lda_, argument(offsetof(args_t, lda)));
        load_source(0);
        load_weights(0);
        do_while(not_equal, [&] {
            multiply_block();
            cmp(lease_argument(offsetof(args_t, blocks)), argument(offsetof(args_t, blocks_end)));
        });
        for (int row = 0; row < 2; ++row)
            for (int column = 0; column < vectors_; ++column) store_sums(row, column);
        take_stored_sums();
        finish_slices(stored(offsetof(sums_of_t, rows_end)));
    }

private:
    // Whose sums are in the tiles, or on the stack.
    struct sums_of_t {
        const amx_row_t *rows, *rows_end;
        dim_t column;
        const char *corrections;
    };

    Address stored(size_t member) const { return qword[stored_ + member]; }

    void aim_at_block(const Reg64 &a, const Reg64 &block) {
        mov(a, qword[block + offsetof(amx_block_t, a_bytes)]);
        add(a, argument(offsetof(args_t, a)));
    }

    void multiply_block() {
        mov(second_tile_, argument(offsetof(args_t, blocks)));
        mov(second_tile_, qword[second_tile_ + offsetof(amx_block_t, second_tile_bytes)]);
        mov(panels_done_, 0);
        do_while(not_equal, [&] {
            take_stored_sums();
            describe_tiles();
            find_next_panel();
            multiply_panel();
            cmp(panels_done_, 0);
        });
    }

    // After the last panel comes the first one of the next block. The last block follows itself.
    void find_next_panel() {
        mov(panel_a_, a_);
        mov(panel_b_, b_);
        const auto a = lease_copy(a_), b = lease_copy(b_), done = lease_copy(panels_done_);
        inc(done);
        cmp(done, argument(offsetof(args_t, panels)));
        const auto in_this_block = [&] {
            add(a, argument(offsetof(args_t, panel_a_bytes)));
            add(b, argument(offsetof(args_t, panel_bytes)));
        };
        when(not_equal, in_this_block, [&] {
            const auto block = lease_argument(offsetof(args_t, blocks));
            add(block, sizeof(amx_block_t));
            mov(argument(offsetof(args_t, blocks)), block);
            cmp(block, argument(offsetof(args_t, blocks_end)));
            when(not_equal, [&] { aim_at_block(a, block); });
            mov(b, argument(offsetof(args_t, b)));
            xor_(done, done);
        });
        mov(next_panel_a_, a);
        mov(next_panel_b_, b);
        mov(panels_done_, done);
    }

    void multiply_panel() {
        mov(round_, argument(offsetof(args_t, rounds)));
        do_while(not_equal, [&] {
            cmp(round_, argument(offsetof(args_t, rounds)));
            when(
                not_equal, [&] { multiply(round_t::later); }, [&] { multiply(round_t::first); });
            for (size_t i = 0; i < args_t().prefetches.size(); ++i)
                prefetch(
                    argument_address(offsetof(args_t, prefetches) + i * sizeof(amx_prefetch_t)));
            finish_quota();
            cmp(round_, argument(offsetof(args_t, rounds_end)));
        });
    }

    void take_stored_sums() {
        mov(next_row_, qword[in_tiles_ + offsetof(sums_of_t, rows)]);
        for (size_t at = offsetof(sums_of_t, rows_end); at < sizeof(sums_of_t); at += 8)
            copy(stored(at), qword[in_tiles_ + at]);
    }

    void describe_tiles() {
        const auto block = lease_argument(offsetof(args_t, blocks));
        copy(qword[in_tiles_ + offsetof(sums_of_t, rows)],
             qword[block + offsetof(amx_block_t, rows)]);
        copy(qword[in_tiles_ + offsetof(sums_of_t, rows_end)],
             qword[block + offsetof(amx_block_t, rows_end)]);
        const auto value = lease_gpr();
        const auto place = [&](size_t member, size_t first, int step) {
            imul(value, panels_done_, step);
            add(value, argument(first));
            mov(qword[in_tiles_ + member], value);
        };
        place(offsetof(sums_of_t, column), offsetof(args_t, column), conf_.columns);
        place(offsetof(sums_of_t, corrections), offsetof(args_t, corrections), conf_.step_bytes);
    }

    enum class round_t { first, later };

    // A round finds its first tile of each operand loaded. Tiles are not renamed, so each is loaded
    // as soon as its last multiply is under way: of all orders, this hides the most of L2's
    // latency. Four stores in a row would hold up the multiplies for most of a round, so they go
    // between the multiplies.
    void multiply(round_t round) {
        const auto multiply_tile = [&](int row, int column) {
            if (column >= vectors_) return;
            if (round == round_t::first) {
                store_sums(row, column);
                tilezero(sum_tile(row, column));
            }
            multiply_add(sum_tile(row, column), a_tile(row), b_tile(column));
        };
        const auto two_rows = [&] {
            add(a_, second_tile_);
            load_source(1);
            aim_at_next_round();
            multiply_tile(0, 0);
            multiply_tile(0, 1);
            load_source(0);
            multiply_tile(1, 0);
            load_weights(0);
            multiply_tile(1, 1);
        };
        const auto one_row = [&] {
            aim_at_next_round();
            multiply_tile(0, 0);
            load_weights(0);
            multiply_tile(0, 1);
            load_source(0);
            for (int column = 0; column < vectors_ && round == round_t::first; ++column)
                store_sums(1, column);
        };
        if (vectors_ > 1) load_weights(1);
        test(second_tile_, second_tile_);
        when(not_equal, two_rows, one_row);
    }

    void aim_at_next_round() {
        add(round_, sizeof(amx_round_t));
        mov(a_, panel_a_);
        mov(b_, panel_b_);
        add(a_, qword[round_ + offsetof(amx_round_t, a_bytes)]);
        add(b_, qword[round_ + offsetof(amx_round_t, b_bytes)]);
        cmp(round_, argument(offsetof(args_t, rounds_end)));
        cmove(a_, next_panel_a_);
        cmove(b_, next_panel_b_);
    }

    void load_source(int row) { tileloadd(a_tile(row), ptr[a_ + lda_]); }

    void load_weights(int column) {
        const auto ldb = lease_gpr();
        mov(ldb, conf_.step_bytes);
        const Address from = ptr[b_ + ldb + column * max_tile_row_bytes];
        if (conf_.streams_weights != 0) return tileloaddt1(b_tile(column), from);
        tileloadd(b_tile(column), from);
    }

    void multiply_add(const Tmm &sum, const Tmm &a, const Tmm &b) {
        if (conf_.src == data_type_t::bf16) return tdpbf16ps(sum, a, b);
        if (conf_.src == data_type_t::s8) return tdpbssd(sum, a, b);
        tdpbusd(sum, a, b);
    }

    void store_sums(int row, int column) {
        const auto stride = lease_gpr();
        mov(stride, amx_slot_bytes);
        const int first = row * max_tile_rows * amx_slot_bytes + column * max_tile_row_bytes;
        tilestored(ptr[sums_ + stride + first], sum_tile(row, column));
    }

    void prefetch(const RegExp &stream) {
        const auto lines = lease_copy(qword[stream + offsetof(amx_prefetch_t, lines)]);
        test(lines, lines);
        when(not_equal, [&] {
            const Address start = qword[stream + offsetof(amx_prefetch_t, at)];
            const auto at = lease_copy(start);
            add(start, lease_copy(qword[stream + offsetof(amx_prefetch_t, step)]));
            loop(lines, [&] {
                prefetcht1(ptr[at]);
                add(at, 64);
            });
        });
    }

    void finish_quota() {
        const Address end = stored(offsetof(sums_of_t, rows_end));
        cmp(next_row_, end);
        when(not_equal, [&] {
            const auto stop = lease_argument(offsetof(args_t, quota_bytes));
            add(stop, next_row_);
            cmp(stop, end);
            cmovg(stop, end);
            finish_slices(stop);
        });
    }

    void finish_slices(const Operand &stop) {
        do_while(less, [&] {
            finish_slice();
            add(next_row_, conf_.slice_rows * sizeof(amx_row_t));
            cmp(next_row_, stop);
        });
    }

    // Calls use(sum, vector, address) for each vector of the slice, at `base` plus a row's member.
    template <typename use_t>
    void for_each_vector(const register_tile_t &slice, const RegExp &base, size_t member,
                         const use_t &use) {
        const auto offset = lease_gpr();
        for (int row = 0; row < slice.rows(); ++row) {
            mov(offset.cvt32(), dword[next_row_ + row * sizeof(amx_row_t) + member]);
            for (int v = 0; v < vectors_; ++v)
                use(slice(row, v), v, ptr[base + offset + v * vector_bytes()]);
        }
    }

    void load_sums(const register_tile_t &slice) {
        for_each_vector(slice, sums_, offsetof(amx_row_t, slot),
                        [&](const Vmm &sum, int, const Address &from) { vmovaps(sum, from); });
    }

    void load_corrected_sums(const register_tile_t &slice) {
        const auto corrections = lease_copy(stored(offsetof(sums_of_t, corrections)));
        const auto by_row = [&] {
            load_sums(slice);
            for_each_vector(
                slice, RegExp(corrections), offsetof(amx_row_t, correction),
                [&](const Vmm &sum, int, const Address &from) { vpaddd(sum, sum, from); });
        };
        const auto all_alike = [&] {
            const register_tile_t same = lease_tile(1, vectors_);
            for (int v = 0; v < vectors_; ++v)
                vmovups(same(0, v), ptr[corrections + v * vector_bytes()]);
            for_each_vector(
                slice, sums_, offsetof(amx_row_t, slot),
                [&](const Vmm &sum, int v, const Address &from) { vpaddd(sum, same(0, v), from); });
        };
        cmp(argument(offsetof(args_t, corrects_by_row)), 0);
        when(equal, all_alike, by_row);
    }

    void finish_slice() {
        const register_tile_t slice = lease_tile(conf_.slice_rows, vectors_);
        if (is_int8(conf_.src)) {
            cmp(argument(offsetof(args_t, corrections)), 0);
            when(
                not_equal, [&] { load_corrected_sums(slice); }, [&] { load_sums(slice); });
        } else {
            load_sums(slice);
        }
        const auto column = lease_copy(stored(offsetof(sums_of_t, column)));
        const output_block_t block{argument(offsetof(args_t, values)),
                                   next_row_ + offsetof(amx_row_t, output), sizeof(amx_row_t),
                                   column, last_lanes_};
        cmp(argument(offsetof(args_t, outputs_ahead)), 0);
        when(not_equal, [&] {
            emit_output_prefetch(*this, conf_.epilogue,
                                 lease_argument(offsetof(args_t, outputs_ahead)), conf_.slice_rows,
                                 conf_.columns, block);
        });
        emit_epilogue(*this, conf_.epilogue, slice, block);
    }

    amx_conf_t conf_;
    int vectors_;
    lanes_t last_lanes_;
    RegExp sums_ = reserve_stack(amx_block_rows * amx_slot_bytes);
    RegExp in_tiles_ = reserve_stack(sizeof(sums_of_t)), stored_ = reserve_stack(sizeof(sums_of_t));
    Address panels_done_ = stack_slot();
    // The operands of the first round: of this block and panel, and of the next.
    Address panel_a_ = stack_slot(), panel_b_ = stack_slot();
    Address next_panel_a_ = stack_slot(), next_panel_b_ = stack_slot();
    lease_t<Reg64> round_ = lease_gpr(), a_ = lease_gpr(), b_ = lease_gpr(); // and its operands
    lease_t<Reg64> second_tile_ = lease_gpr(), lda_ = lease_gpr();
    lease_t<Reg64> next_row_ = lease_gpr(); // of the stored sums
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
