// Generates the rounds of split products, and the work in their gaps.
#include "cpu/x64/microkernel/split_body.hpp"

namespace kiln::impl::x64 {
namespace {

using enum condition_t;

class split_body_t : public jit_generator {
public:
    using args_t = split_args_t;

    explicit split_body_t(const split_body_conf_t &conf)
        : jit_generator("split_reduction", cpu_isa::avx512_core_amx, sizeof(args_t)), conf_(conf),
          vectors_(vectors_for(conf.columns)), last_lanes_(last_lanes_of(*this, conf.columns)) {}

    void generate() {
        kmovq(low_words_, constant_bits(0x33333333));
        vmovaps(first_part_, constant_bits(0xffff0000));
        vmovaps(high_words_, constant_table(high_words));
        take_run();
        cmp(argument(offsetof(args_t, tiles)), 0);
        when(not_equal, [&] { start(); });
        cmp(argument(offsetof(args_t, rounds)), 0);
        when(
            not_equal, [&] { rounds(); },
            [&] {
                split_some();
                finish_some();
            });
        cmp(argument(offsetof(args_t, tiles)), 0);
        when(not_equal, [&] {
            move_sums(offsetof(args_t, sums),
                      [&](const Tmm &sum, const Address &to) { tilestored(to, sum); });
        });
    }

private:
    static Tmm sum_tile(int row, int column) { return Tmm(2 * row + column); }
    static Tmm a_tile(int row) { return Tmm(4 + row); }
    static Tmm b_tile(int column) { return Tmm(6 + column); }

    // Emits body(row) for the tiles of rows that the block has.
    template <typename body_t>
    void for_each_row(const body_t &body) {
        body(0);
        cmp(argument(offsetof(args_t, tiles)), 2);
        when(equal, [&] { body(1); });
    }

    template <typename move_t>
    void move_sums(size_t pointer, const move_t &move) {
        const auto at = lease_argument(pointer), stride = lease_gpr();
        mov(stride, sums_row_bytes);
        for_each_row([&](int row) {
            for (int column = 0; column < vectors_; ++column)
                move(sum_tile(row, column),
                     ptr[at + stride + row * block_sums_bytes / 2 + column * max_tile_row_bytes]);
        });
    }

    void start() {
        const auto clear = [&] {
            for (int row = 0; row < 2; ++row)
                for (int column = 0; column < vectors_; ++column) tilezero(sum_tile(row, column));
        };
        cmp(argument(offsetof(args_t, start)), 0);
        when(equal, clear, [&] {
            move_sums(offsetof(args_t, start),
                      [&](const Tmm &sum, const Address &from) { tileloadd(sum, from); });
        });
    }

    // Each product but the first changes one operand: a round loads 14 tiles for 24 multiplies.
    void rounds() {
        const std::array a{lease_gpr(), lease_gpr()};
        const auto lda = lease_argument(offsetof(args_t, lda));
        const auto b = lease_argument(offsetof(args_t, b)), ldb = lease_gpr();
        mov(ldb, 2 * triple_bytes);
        const auto load_b = [&](int column, int part) {
            tileloadd(b_tile(column), ptr[b + ldb + column * triple_bytes + part * 64]);
        };
        const auto multiply = [&](int row, int column) {
            tdpbf16ps(sum_tile(row, column), a_tile(row), b_tile(column));
        };
        const auto with_a = [&](int part, std::optional<int> b_part = {}) {
            for_each_row([&](int row) {
                tileloadd(a_tile(row), ptr[a[row] + lda + part * 64]);
                for (int column = 0; column < vectors_; ++column) {
                    if (b_part && row == 0) load_b(column, *b_part);
                    multiply(row, column);
                }
            });
        };
        const auto with_b = [&](int part) {
            for (int column = 0; column < vectors_; ++column) {
                load_b(column, part);
                for_each_row([&](int row) { multiply(row, column); });
            }
        };
        loop(argument(offsetof(args_t, rounds)), [&] {
            mov(a[0], argument(offsetof(args_t, a_offsets)));
            mov(a[0], qword[a[0]]);
            mov(a[1], a[0]);
            for (int row = 0; row < 2; ++row)
                add(a[row], argument(offsetof(args_t, a) + row * sizeof(char *)));
            with_a(0, 2);
            split_some();
            with_b(1);
            split_some();
            finish_some();
            with_a(1);
            split_some();
            with_b(0);
            split_some();
            with_a(0);
            split_some();
            finish_some();
            with_a(2);
            split_some();
            add(b, round_weights_bytes);
            add(argument(offsetof(args_t, a_offsets)), sizeof(dim_t));
        });
    }

    Address run(size_t member) const { return qword[run_ + member]; }

    // Moves on to the next run. If there is none, no triples are left.
    void take_run() {
        xor_(triples_left_, triples_left_);
        dec(argument(offsetof(args_t, run_count)));
        when(greater_equal, [&] {
            const auto next = lease_argument(offsetof(args_t, runs));
            add(argument(offsetof(args_t, runs)), sizeof(split_run_t));
            mov(from_, qword[next + offsetof(split_run_t, from)]);
            mov(to_, qword[next + offsetof(split_run_t, to)]);
            mov(triples_left_, qword[next + offsetof(split_run_t, count)]);
            for (const size_t member : {offsetof(split_run_t, step), offsetof(split_run_t, second),
                                        offsetof(split_run_t, ahead)})
                copy(run(member), qword[next + member]);
            for (int i = 0; i < 2; ++i)
                kmovw(lanes_[i], word[next + offsetof(split_run_t, lanes) + 2 * i]);
        });
    }

    // A store that waits for L2 holds up the loads of tiles behind it, so this makes no stores but
    // those of the triples.
    void split_some() {
        test(triples_left_, triples_left_);
        when(not_equal, [&] {
            const auto quota = lease_argument(offsetof(args_t, triples_per_gap));
            loop(quota, [&] {
                split_triple();
                dec(triples_left_);
                when(equal, [&] {
                    take_run();
                    test(triples_left_, triples_left_);
                    when(equal, [&] { mov(quota, 1); });
                });
            });
        });
    }

    void split_triple() {
        const auto second = lease_copy(run(offsetof(split_run_t, second))),
                   ahead = lease_copy(run(offsetof(split_run_t, ahead)));
        const register_tile_t x = lease_tile(2, 1), rest = lease_tile(2, 1);
        add(ahead, from_);
        prefetcht1(ptr[ahead]);
        prefetcht1(ptr[ahead + second]);
        vmovups(x(0, 0) | lanes_[0] | T_z, ptr[from_]);
        vmovups(x(1, 0) | lanes_[1] | T_z, ptr[from_ + second]);
        for (int part = 0; part < 3; ++part) {
            const register_tile_t &now = part == 1 ? rest : x, &next = part == 1 ? x : rest;
            for (int i = 0; i < 2 && part < 2; ++i) {
                vandps(next(i, 0), now(i, 0), first_part_);
                vsubps(next(i, 0), now(i, 0), next(i, 0));
            }
            // The high word of each first value goes into the low word beside the second.
            vpshufb(now(1, 0) | low_words_, now(0, 0), high_words_);
            vmovaps(ptr[to_ + part * 64], now(1, 0));
        }
        add(from_, run(offsetof(split_run_t, step)));
        add(to_, triple_bytes);
    }

    void finish_some() {
        constexpr int together = 4;
        const Address left = argument(offsetof(args_t, row_count));
        cmp(left, 0);
        when(greater, [&] {
            copy(row_quota_, argument(offsetof(args_t, rows_per_gap)));
            do_while(greater, [&] {
                cmp(left, together);
                when(
                    greater_equal, [&] { finish_rows(together); }, [&] { finish_rows(1); });
                cmp(left, 0);
                when(greater, [&] { cmp(row_quota_, 0); });
            });
        });
    }

    void finish_rows(int count) {
        const register_tile_t tile = lease_tile(count, vectors_);
        const auto rows = lease_argument(offsetof(args_t, rows));
        const Address column = argument(offsetof(args_t, column));
        const output_block_t block{argument(offsetof(args_t, values)),
                                   rows + offsetof(split_row_t, output), sizeof(split_row_t),
                                   column, last_lanes_};
        {
            const auto sums = lease_argument(offsetof(args_t, finished)), slot = lease_gpr();
            for (int row = 0; row < count; ++row) {
                mov(slot, qword[rows + row * sizeof(split_row_t) + offsetof(split_row_t, slot)]);
                for (int v = 0; v < vectors_; ++v)
                    vmovaps(tile(row, v), ptr[sums + slot + v * vector_bytes()]);
            }
        }
        emit_output_prefetch(*this, conf_.epilogue, lease_argument(offsetof(args_t, outputs_ahead)),
                             count, conf_.columns, block);
        emit_epilogue(*this, conf_.epilogue, tile, block);
        add(argument(offsetof(args_t, rows)), count * int(sizeof(split_row_t)));
        sub(argument(offsetof(args_t, row_count)), count);
        sub(row_quota_, count);
    }

    // The byte shuffle that puts the high word of each lane into its low word.
    static constexpr std::array<uint32_t, 16> high_words = [] {
        std::array<uint32_t, 16> lanes{};
        for (uint32_t lane = 0; lane < 16; ++lane) lanes[lane] = 0x0302 + lane % 4 * 0x0404;
        return lanes;
    }();

    split_body_conf_t conf_;
    int vectors_;
    lanes_t last_lanes_;
    Address row_quota_ = stack_slot();
    // The run that is being split.
    RegExp run_ = reserve_stack(sizeof(split_run_t));
    lease_t<Reg64> from_ = lease_gpr(), to_ = lease_gpr(), triples_left_ = lease_gpr();
    std::array<lease_t<Opmask>, 2> lanes_{lease_mask(), lease_mask()};
    lease_t<Opmask> low_words_ = lease_mask();
    lease_t<Vmm> first_part_ = lease_vector(), high_words_ = lease_vector();
};

} // namespace

kernel_t<split_args_t> fetch_split_body(const split_body_conf_t &conf) {
    return fetch_kernel<split_body_t>(conf);
}

} // namespace kiln::impl::x64
