// One row of taps stays in registers while the inputs under a tile pass by, so each input is loaded
// and spread over its group's lanes once for all the taps that meet it. Padding is jumped over.
#include "cpu/x64/conv/narrow/kernel.hpp"

#include <list>
#include <map>

#include "cpu/x64/conv/narrow/operands.hpp"
#include "cpu/x64/conv/narrow/tap_loops.hpp"

namespace kiln::impl::x64 {
namespace {

using enum condition_t;
using cursor_t = tap_loops_t::cursor_t;
using emit_t = tap_loops_t::emit_t;

// The loop over the steps of a tile that meets no padding has about so many taps in a round.
constexpr int unrolled_taps = 9;

class narrow_generator_t : public jit_generator {
public:
    using args_t = narrow_args_t;

    explicit narrow_generator_t(const narrow_kernel_conf_t &conf)
        : jit_generator("narrow", conf.isa, sizeof(args_t)), c_(conf), widths_(tile_widths(conf)),
          operands_(*this, conf), n_block_(conf.panel_groups * conf.oc),
          tap_bytes_(conf.weight_step * operands_.steps() * operands_.step_bytes()) {}

    void generate() {
        for_each_entry(band_, offsetof(args_t, bands), offsetof(args_t, bands_end),
                       sizeof(narrow_band_t), [&] { run_band(); });
        xbyak::Label end;
        jmp(end, T_NEAR);
        for (entries_t &entries : entries_) search(entries);
        L(end);
    }

private:
    enum class place_t { anywhere, inside }; // of a tile, in the row of inputs

    // The taps of a row that are in registers together, and the sums and taps that meet at each
    // position of the inputs.
    struct meeting_t {
        Vmm sum;
        int tap;
    };
    using meetings_t = std::vector<meeting_t>;
    struct piece_t {
        const register_tile_t &taps;
        std::map<int, meetings_t> positions;
        const Reg64 &begin, &end;
        bool is_inside;     // all positions are known to lie in [begin, end)
        int first_doubtful; // the positions before it are known to lie before `end`
    };

    // The places at which the run over a piece's positions can start.
    struct entries_t {
        Reg64 begin;
        xbyak::Label search{}, done{};
        std::map<int, xbyak::Label> positions{};
    };

    Address of_band(size_t offset) const { return qword[band_ + offset]; }
    Address of_tile(size_t offset) const { return qword[tile_ + offset]; }
    bool prepares() const { return c_.taps != 0 && (c_.has_corrections || c_.bundle > 1); }
    Address prepared(int index) const { return ptr[prepared_ + index * vector_bytes()]; }
    void skip_prepared(int vectors) { add(prepared_, vectors * vector_bytes()); }

    void for_each_entry(const Reg64 &entry, size_t begin, size_t end, int bytes,
                        const emit_t &body) {
        mov(entry, argument(begin));
        do_while(not_equal, [&] {
            body();
            add(entry, bytes);
            cmp(entry, argument(end));
        });
    }

    void for_each_panel(const emit_t &body) {
        mov(weights_, argument(offsetof(args_t, weights)));
        add(weights_, of_band(offsetof(narrow_band_t, weights)));
        mov(column_, argument(offsetof(args_t, column)));
        if (prepares()) mov(prepared_, argument(offsetof(args_t, prepared)));
        do_while(not_equal, [&] {
            body();
            add(weights_, argument(offsetof(args_t, panel_bytes)));
            add(column_, n_block_);
            cmp(column_, argument(offsetof(args_t, column_end)));
        });
    }

    void run_band() {
        if (prepares()) {
            const auto corrections = lease_argument(offsetof(args_t, zero_points.corrections));
            add(corrections, of_band(offsetof(narrow_band_t, corrections)));
            for_each_panel([&] {
                prepare(corrections);
                add(corrections, argument(offsetof(args_t, zero_points.corrections_bytes)));
            });
        }
        copy(row_src_, argument(offsetof(args_t, src)));
        add(row_src_, lease_copy(of_band(offsetof(narrow_band_t, src))));
        copy(row_dst_, of_band(offsetof(narrow_band_t, dst)));
        copy(rows_left_, of_band(offsetof(narrow_band_t, rows)));
        loop(rows_left_, [&] {
            for_each_entry(tile_, offsetof(args_t, tiles), offsetof(args_t, tiles_end),
                           sizeof(narrow_tile_t), [&] { run_any_tile(0); });
            add(row_src_, lease_argument(offsetof(args_t, src_step)));
            add(row_dst_, lease_argument(offsetof(args_t, dst_step)));
        });
    }

    static std::vector<RegExp> moved(std::vector<RegExp> rows, dim_t bytes) {
        for (RegExp &row : rows) row = displaced(row, bytes);
        return rows;
    }

    // Writes the correction of a whole window. Then for each piece, that of each column of taps
    // and the weights of its bundles follow in the order that tiles read them.
    void prepare(const Reg64 &corrections) {
        const auto total_at = lease_copy(prepared_);
        const auto total = lease_vector();
        skip_prepared(1);
        zero(total);
        const auto write = [&](const register_tile_t &taps) {
            for (int t = 0; t < taps.columns(); ++t) vmovaps(prepared(t), taps(0, t));
            skip_prepared(taps.columns());
        };
        const int tap_corrections = c_.weight_step * n_block_ * 4;
        loops_.for_each_piece(
            {{weights_, tap_bytes_}, {corrections, tap_corrections}}, [&](auto &taps) {
                if (c_.has_corrections) {
                    sum_corrections(taps, lease_copy(corrections), tap_corrections);
                    for (const Vmm &tap : taps.all()) vpaddd(total, total, tap);
                    write(taps);
                }
                if (c_.bundle == 1) return;
                const auto weights = lease_copy(weights_);
                const cursor_t cursor{weights, offsetof(args_t, weights_strides)};
                loops_.for_each_plane({cursor}, [&] {
                    loops_.for_each_bundle({cursor}, [&](const std::vector<RegExp> &rows) {
                        for (int t = 0; t < taps.columns(); ++t)
                            operands_.bundle_weights(taps(0, t),
                                                     moved(rows, dim_t(t) * tap_bytes_));
                        write(taps);
                    });
                });
            });
        vmovaps(ptr[total_at], total);
    }

    void sum_corrections(const register_tile_t &taps, const Reg64 &row, int tap_bytes) {
        const auto value = lease_vector();
        const cursor_t cursor{row, offsetof(args_t, corrections_strides)};
        for (const Vmm &tap : taps.all()) zero(tap);
        loops_.for_each_plane({cursor}, [&] {
            loops_.for_each_row(offsetof(narrow_band_t, tap_rows), {cursor}, [&] {
                for (int t = 0; t < taps.columns(); ++t) {
                    operands_.load_corrections(value, displaced(row, dim_t(t) * tap_bytes));
                    vpaddd(taps(0, t), taps(0, t), value);
                }
            });
        });
        vpbroadcastd(value, dword[argument_address(offsetof(args_t, zero_points.factor))]);
        for (const Vmm &tap : taps.all()) vpmulld(tap, tap, value);
    }

    void run_any_tile(size_t index) {
        if (index + 1 == widths_.size()) return run_tile(widths_[index]);
        cmp(of_tile(offsetof(narrow_tile_t, width)), widths_[index]);
        when(
            equal, [&] { run_tile(widths_[index]); }, [&] { run_any_tile(index + 1); });
    }

    void find_outputs(int width) {
        const auto row = lease_vector(), offsets = lease_vector();
        vpbroadcastq(row, row_dst_);
        for (int at = 0; at < width * 8; at += vector_bytes()) {
            vpaddq(offsets, row, ptr[tile_ + offsetof(narrow_tile_t, dst) + at]);
            vmovaps(ptr[offsets_ + at], offsets);
        }
    }

    void run_tile(int width) {
        find_outputs(width);
        const register_tile_t sums = lease_tile(width, 1);
        mov(src_, row_src_);
        add(src_, of_tile(offsetof(narrow_tile_t, src)));
        for_each_panel([&] {
            start(sums);
            if (c_.claims_outputs == 0) prefetch_inputs(width);
            prefetch_outputs(width);
            if (c_.taps != 0) reduce_anywhere(sums);
            emit_epilogue(*this, c_.epilogue, sums, output_block());
            if (c_.shares_inputs == 0) add(src_, c_.panel_groups * c_.ic * size_of(c_.src));
        });
    }

    // Of the panels that share a cache line, the first fetches it.
    void once_a_line(const Reg64 &unless_zero, int column_bytes, const emit_t &fetch) {
        test(unless_zero, unless_zero);
        when(not_equal, [&] {
            if (column_bytes == 0 || n_block_ != vector_lanes() || n_block_ * column_bytes >= 64)
                return fetch();
            test(column_, 64 / column_bytes - 1);
            when(equal, fetch);
        });
    }

    // A tile's runs are too short and too many for the processor to follow them into memory.
    void prefetch_inputs(int width) {
        const auto ahead = lease_argument(offsetof(args_t, prefetch_bytes));
        once_a_line(ahead, c_.ic == c_.oc ? size_of(c_.src) : 0, [&] {
            add(ahead, src_);
            const int step = std::min(c_.in_step, 2);
            for (int row = 0; row < step; ++row) {
                if (row > 0) add(ahead, argument(offsetof(args_t, src_strides.row)));
                for (int i = 0; i < width * step; ++i) prefetcht1(ptr[ahead + i * c_.pixel_bytes]);
            }
        });
    }

    void prefetch_outputs(int width) {
        const auto ahead = lease_argument(offsetof(args_t, next_dst));
        once_a_line(ahead, size_of(c_.epilogue.dst), [&] {
            if (c_.claims_outputs == 0)
                return emit_output_prefetch(*this, c_.epilogue, ahead, width, n_block_,
                                            output_block());
            const int size = size_of(c_.epilogue.dst);
            const auto offset = lease_gpr();
            lea(ahead, ptr[ahead + column_ * size]);
            for (int i = 0; i < width; ++i) {
                mov(offset, qword[offsets_ + 8 * i]);
                prefetchw(ptr[ahead + offset * size]);
            }
        });
    }

    output_block_t output_block() const {
        return {argument(offsetof(args_t, values)), offsets_, 8, column_, output_lanes_};
    }

    // Wide tiles of floats that meet no padding have code of their own, with no jumps in it.
    void reduce_anywhere(const register_tile_t &sums) {
        if (is_integer(c_.src) || sums.rows() < 12) return reduce(sums, place_t::anywhere);
        cmp(of_tile(offsetof(narrow_tile_t, is_inside)), 0);
        when(
            equal, [&] { reduce(sums, place_t::anywhere); },
            [&] { reduce(sums, place_t::inside); });
    }

    void reduce(const register_tile_t &sums, place_t place) {
        if (prepares()) skip_prepared(1);
        for_each_piece_of(sums, place, weights_, [&](const piece_t &piece) {
            if (c_.has_corrections) take_back_padding(piece);
            for_each_plane_of(weights_, [&](const cursor_t &src, const cursor_t &weights) {
                if (c_.bundle > 1) multiply_bundles(piece, src, weights);
                multiply_rows(piece, src, weights, offsetof(narrow_band_t, single_rows));
            });
        });
    }

    void start(const register_tile_t &sums) {
        const bool corrects = c_.taps != 0 && c_.has_corrections;
        const auto start_plainly = [&] {
            if (corrects) vmovaps(sums(0, 0), prepared(0));
            for (int i = int(corrects); i < sums.rows(); ++i)
                corrects ? vmovaps(sums(i, 0), sums(0, 0)) : zero(sums(i, 0));
        };
        if (c_.taps == 0 || !c_.has_weights_zero_points) return start_plainly();
        cmp(argument(offsetof(args_t, zero_points.multipliers)), 0);
        when(equal, start_plainly, [&] {
            weigh_inputs(sums);
            if (!corrects) return;
            for (const Vmm &sum : sums.all()) vpaddd(sum, sum, prepared(0));
        });
    }

    // The sum of the inputs under each window, times the column's multiplier.
    void weigh_inputs(const register_tile_t &sums) {
        const auto at = lease_argument(offsetof(args_t, zero_points.ones));
        add(at, of_band(offsetof(narrow_band_t, weights)));
        for (const Vmm &sum : sums.all()) zero(sum);
        for_each_piece_of(sums, place_t::anywhere, at, [&](const piece_t &piece) {
            for_each_plane_of(at, [&](const cursor_t &src, const cursor_t &ones) {
                multiply_rows(piece, src, ones, offsetof(narrow_band_t, tap_rows));
            });
        });
        const auto multiplier = lease_vector();
        const auto multipliers = lease_argument(offsetof(args_t, zero_points.multipliers));
        mov(at, column_);
        sub(at, argument(offsetof(args_t, column)));
        operands_.load_corrections(multiplier, multipliers + at * 4);
        for (const Vmm &sum : sums.all()) vpmulld(sum, sum, multiplier);
    }

    void for_each_piece_of(const register_tile_t &sums, place_t place, const Reg64 &weights,
                           const std::function<void(const piece_t &)> &body) {
        const auto begin = lease_copy(of_tile(offsetof(narrow_tile_t, begin)));
        const auto end = lease_copy(of_tile(offsetof(narrow_tile_t, end)));
        const int last_start = (sums.rows() - 1) * c_.in_step;
        loops_.for_each_piece(
            {{src_, c_.tap_step * c_.pixel_bytes},
             {weights, tap_bytes_},
             {begin, -c_.tap_step},
             {end, -c_.tap_step}},
            [&](const register_tile_t &taps) {
                piece_t piece{taps,
                              {},
                              begin,
                              end,
                              place == place_t::inside,
                              loops_.is_one_piece() ? last_start + 1 : 0};
                for (int pixel = 0; pixel < sums.rows(); ++pixel)
                    for (int tap = 0; tap < taps.columns(); ++tap)
                        piece.positions[pixel * c_.in_step + tap * c_.tap_step].push_back(
                            {sums(pixel, 0), tap});
                body(piece);
            });
    }

    void for_each_plane_of(const Reg64 &first_weights,
                           const std::function<void(const cursor_t &, const cursor_t &)> &body) {
        const auto src = lease_copy(src_), weights = lease_copy(first_weights);
        const cursor_t in_src{src, offsetof(args_t, src_strides)};
        const cursor_t in_weights{weights, offsetof(args_t, weights_strides)};
        loops_.for_each_plane({in_src, in_weights}, [&] { body(in_src, in_weights); });
    }

    // Runs `body` for the positions in [begin, end), with their offset in bytes.
    void for_each_position(const piece_t &piece,
                           const std::function<void(dim_t, const meetings_t &)> &body) {
        if (piece.is_inside) return for_all_positions(piece, body);
        entries_t &entries = entries_.emplace_back(entries_t{piece.begin});
        cmp(piece.begin, piece.positions.begin()->first);
        jg(entries.search, T_NEAR);
        for (const auto &[position, meetings] : piece.positions) {
            L(entries.positions[position]);
            if (position >= piece.first_doubtful) {
                cmp(piece.end, position);
                jle(entries.done, T_NEAR);
            }
            body(dim_t(position) * c_.pixel_bytes, meetings);
        }
        L(entries.done);
    }

    // Neighbouring positions add to mostly the same sums. Under a long row of taps they would wait
    // for each other, so then the two halves of the tile take turns.
    void for_all_positions(const piece_t &piece,
                           const std::function<void(dim_t, const meetings_t &)> &body) const {
        const int last = piece.positions.rbegin()->first - (piece.taps.columns() - 1) * c_.tap_step;
        const bool halves = piece.taps.columns() >= 5 * c_.in_step && c_.tap_step == 1;
        std::array<std::map<int, meetings_t>, 2> parts;
        for (const auto &[position, meetings] : piece.positions)
            for (const meeting_t &at : meetings)
                parts[size_t(halves && 2 * (position - at.tap) > last)][position].push_back(at);
        while (!parts[0].empty() || !parts[1].empty())
            for (auto &part : parts)
                if (const auto next =
                        part.empty() ? decltype(part.extract(0))() : part.extract(part.begin()))
                    body(dim_t(next.key()) * c_.pixel_bytes, next.mapped());
    }

    // Few tiles start in padding, so this lies apart, and the others take no branch.
    void search(entries_t &entries) {
        L(entries.search);
        for (const auto &[position, entry] : entries.positions) {
            cmp(entries.begin, position);
            jle(entry, T_NEAR);
        }
        jmp(entries.done, T_NEAR);
    }

    void multiply_add(const piece_t &piece, const meetings_t &meetings, const Vmm &input) {
        for (const meeting_t &at : meetings)
            operands_.multiply_add(at.sum, input, piece.taps(0, at.tap));
    }

    void multiply_rows(const piece_t &piece, const cursor_t &src, const cursor_t &weights,
                       size_t count) {
        const auto input = lease_vector();
        const auto step = [&](const RegExp &inputs, const RegExp &taps, const Vmm &index) {
            for (int t = 0; t < piece.taps.columns(); ++t)
                operands_.load_weights(piece.taps(0, t), displaced(taps, dim_t(t) * tap_bytes_));
            for_each_position(piece, [&](dim_t offset, const meetings_t &meetings) {
                const RegExp from = displaced(inputs, offset);
                if (std::ssize(meetings) <= operands_.most_reads_in_place()) {
                    for (const meeting_t &at : meetings)
                        vfmadd231ps(at.sum, piece.taps(0, at.tap), operands_.in_place(from));
                    return;
                }
                operands_.load_input(input, from, index);
                multiply_add(piece, meetings, input);
            });
        };
        const int unroll = piece.is_inside ? std::max(unrolled_taps / piece.taps.columns(), 1) : 1;
        loops_.for_each_row(count, {src, weights}, [&] {
            operands_.for_each_step(src.pointer, weights.pointer, unroll, step);
        });
    }

    void multiply_bundles(const piece_t &piece, const cursor_t &src, const cursor_t &weights) {
        const auto input = lease_vector(), index = operands_.lease_bundle_index();
        loops_.for_each_bundle({src, weights}, [&](const std::vector<RegExp> &rows) {
            for (int t = 0; t < piece.taps.columns(); ++t) vmovaps(piece.taps(0, t), prepared(t));
            skip_prepared(piece.taps.columns());
            for_each_position(piece, [&](dim_t offset, const meetings_t &meetings) {
                operands_.bundle_inputs(input, moved(rows, offset), index);
                multiply_add(piece, meetings, input);
            });
        });
    }

    // The sums started from the corrections of all taps in the row, valid or not.
    void take_back_padding(const piece_t &piece) {
        const auto take_back = [&](const meetings_t &meetings) {
            for (const meeting_t &at : meetings) vpsubd(at.sum, at.sum, prepared(at.tap));
        };
        xbyak::Label right, done;
        for (const auto &[position, meetings] : piece.positions) {
            cmp(piece.begin, position);
            jle(right, T_NEAR);
            take_back(meetings);
        }
        L(right);
        for (auto at = piece.positions.rbegin();
             at != piece.positions.rend() && at->first >= piece.first_doubtful; ++at) {
            cmp(piece.end, at->first);
            jg(done, T_NEAR);
            take_back(at->second);
        }
        L(done);
        skip_prepared(piece.taps.columns());
    }

    const narrow_kernel_conf_t &c_;
    const std::vector<int> widths_;
    narrow_operands_t operands_;
    std::list<entries_t> entries_;
    const int n_block_;
    const int tap_bytes_; // from one tap of the phase's row to the next in a panel

    const lanes_t output_lanes_{*this, c_.groups *c_.oc};
    const lease_t<Reg64> band_ = lease_gpr(), tile_ = lease_gpr();
    const lease_t<Reg64> src_ = lease_gpr(), weights_ = lease_gpr(); // of the tile and panel
    const lease_t<Reg64> column_ = lease_gpr(), prepared_ = lease_gpr();
    const Address row_src_ = stack_slot(), row_dst_ = stack_slot(), rows_left_ = stack_slot();
    const RegExp offsets_ = reserve_stack(max_tile_width * 8);
    const tap_loops_t loops_{*this, c_, band_,
                             free_vectors() - widths_[0] - narrow_operands_t::registers(c_)};
};

} // namespace

std::vector<int> tile_widths(const narrow_kernel_conf_t &conf) {
    const int registers = vector_registers(conf.isa);
    const int beside_taps = registers - narrow_operands_t::registers(conf) - conf.taps;
    const int widest = std::min(std::clamp(beside_taps, registers / 2, max_tile_width),
                                registers - epilogue_registers(conf.isa, conf.epilogue));
    // Rows are mostly multiples of 8 or of 7. Long windows make for much code, and little gain.
    std::vector<int> widths{std::min(widest, has_avx512(conf.isa) ? max_tile_width : 12)};
    for (const int width : {14, 8, 7, 4, 1})
        if (width < widths[0] && (width % 7 != 0 || conf.taps <= 7)) widths.push_back(width);
    return widths;
}

kernel_t<narrow_args_t> fetch_narrow_kernel(const narrow_kernel_conf_t &conf) {
    return fetch_kernel<narrow_generator_t>(conf);
}

} // namespace kiln::impl::x64
