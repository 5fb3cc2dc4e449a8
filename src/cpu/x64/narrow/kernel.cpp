// One row of taps stays in registers while the inputs under a tile pass by, so each input is loaded
// and spread over its group's lanes once for all the taps that meet it. Padding is jumped over.
#include "cpu/x64/narrow/kernel.hpp"

#include <functional>

#include "common/arithmetic.hpp"

namespace kiln::impl::x64 {
namespace {

using enum detail::data_type;
using enum condition_t;
using emit_t = std::function<void()>;

// How an input reaches the lanes of its group's outputs.
enum class route_t {
    none,      // it is loaded there
    broadcast, // the vector holds one group
    in_lane,   // a permutation of dwords within 128 bits
    permute,   // any permutation of dwords
    bytes,     // int8: a shuffle of bytes, which also widens them
};

route_t route_of(const narrow_kernel_conf_t &c) {
    if (is_int8(c.src)) return route_t::bytes;
    if (c.ic == 1 && c.oc == 1) return route_t::none;
    if (c.groups == 1) return route_t::broadcast;
    return c.ic == c.oc * c.v && 4 % c.oc == 0 ? route_t::in_lane : route_t::permute;
}

bool needs_index(route_t route) { return route != route_t::none && route != route_t::broadcast; }
bool needs_product(const narrow_kernel_conf_t &c) { return is_int8(c.src) && !has_vnni(c.isa); }

// Xbyak declares some instructions for Ymm, and its subclass Zmm, alone.
Ymm wide(const Vmm &v) { return v.isZMM() ? Ymm(Zmm(v.getIdx())) : ymm_of(v); }

class narrow_generator_t : public jit_generator {
public:
    using args_t = narrow_args_t;

    explicit narrow_generator_t(const narrow_kernel_conf_t &conf)
        : jit_generator("narrow", conf.isa, sizeof(args_t)), c_(conf), route_(route_of(conf)),
          n_block_(conf.panel_groups * conf.oc), steps_(int(div_up(conf.ic, conf.v))),
          step_bytes_(n_block_ * conf.v * size_of(conf.weights)), pixels_(tile_pixels(conf)) {}

    void generate() {
        mov(tile_, argument(offsetof(args_t, tiles)));
        loop(argument(offsetof(args_t, tile_count)), [&] {
            start_tile();
            loop(qword[panels_left_], [&] {
                reduce();
                store();
                next_panel();
            });
            add(tile_, sizeof(narrow_tile_t));
        });
    }

private:
    // The taps of a row that are in registers together, and the place of the first in its row.
    struct piece_t {
        const register_tile_t &taps;
        const Reg64 &begin, &end;
        RegExp first_tap, src, span;
    };
    using piece_body_t = std::function<void(const piece_t &)>;

    Address of_tile(size_t offset) const { return qword[tile_ + offset]; }

    void copy(const Address &to, const Address &from) {
        const auto value = lease_gpr();
        mov(value, from);
        mov(to, value);
    }

    void start_tile() {
        mov(src_, argument(offsetof(args_t, src)));
        add(src_, of_tile(offsetof(narrow_tile_t, src)));
        mov(panel_, argument(offsetof(args_t, weights)));
        mov(column_, argument(offsetof(args_t, column)));
        copy(qword[panels_left_], argument(offsetof(args_t, panels)));
        if (c_.has_corrections)
            copy(qword[corrections_], argument(offsetof(args_t, zero_points.corrections)));

        const auto offsets = lease_vector();
        for (int at = 0; at < pixels_ * 8; at += vector_bytes()) {
            vpbroadcastq(offsets, of_tile(offsetof(narrow_tile_t, dst)));
            vpaddq(offsets, offsets, ptr[argument_address(offsetof(args_t, pixel_offsets) + at)]);
            vmovups(ptr[pixel_offsets_ + at], offsets);
        }
    }

    void next_panel() {
        add(src_, c_.panel_groups * c_.ic * size_of(c_.src));
        add(panel_, argument(offsetof(args_t, panel_bytes)));
        add(column_, n_block_);
        if (!c_.has_corrections) return;
        const auto bytes = lease_argument(offsetof(args_t, zero_points.corrections_bytes));
        add(qword[corrections_], bytes);
    }

    void reduce() {
        for (const Vmm &sum : sums_.all()) zero(sum);
        if (c_.taps == 0) return;
        cmp(of_tile(offsetof(narrow_tile_t, rows)), 0);
        when(not_equal, [&] {
            if (c_.has_weights_zero_points) subtract_weights_zero_points();
            for_each_piece([&](const piece_t &piece) {
                if (c_.has_corrections) correct(piece);
                multiply(piece, panel_);
            });
        });
    }

    // The sums are still zero, so they can first hold the sum of the inputs.
    void subtract_weights_zero_points() {
        cmp(argument(offsetof(args_t, zero_points.multipliers)), 0);
        when(not_equal, [&] {
            for_each_piece([&](const piece_t &piece) {
                multiply(piece, argument(offsetof(args_t, zero_points.ones)));
            });
            const auto at = lease_gpr();
            mov(at, column_);
            sub(at, argument(offsetof(args_t, column)));
            const auto multipliers = lease_argument(offsetof(args_t, zero_points.multipliers));
            const auto multiplier = lease_vector();
            load_integers(*this, multiplier, multipliers + at * 4, s32, panel_lanes_);
            for (const Vmm &sum : sums_.all()) vpmulld(sum, sum, multiplier);
        });
    }

    // Rows with more taps than there are registers are cut into pieces.
    void for_each_piece(const piece_body_t &body) {
        const int most = free_vectors() - 1 - int(needs_index(route_)) - int(needs_product(c_));
        const int size = int(div_up(c_.taps, div_up(c_.taps, most)));
        const auto begin = lease_gpr(), end = lease_gpr();
        mov(begin, of_tile(offsetof(narrow_tile_t, begin)));
        mov(end, of_tile(offsetof(narrow_tile_t, end)));
        const RegExp first_tap = tile_ + offsetof(narrow_tile_t, first_tap);
        const RegExp span = tile_ + offsetof(narrow_tile_t, span);
        if (size == c_.taps) return body({lease_tile(1, size), begin, end, first_tap, src_, span});

        const RegExp moving_tap = reserve_stack(8), moving_span = reserve_stack(8);
        const Address pieces_left = qword[reserve_stack(8)];
        copy(qword[moving_tap], qword[first_tap]);
        copy(qword[moving_span], qword[span]);
        const auto run = [&](int taps) {
            body({lease_tile(1, taps), begin, end, moving_tap, src_, moving_span});
        };
        const int whole = c_.taps / size, positions = size * c_.tap_step;
        mov(pieces_left, whole);
        loop(pieces_left, [&] {
            run(size);
            sub(begin, positions);
            sub(end, positions);
            sub(qword[moving_span], positions);
            add(qword[moving_tap], size * c_.weight_step);
            add_offset(src_, dim_t(positions) * c_.pixel_bytes);
        });
        if (c_.taps % size != 0) run(c_.taps % size);
        add_offset(src_, -dim_t(whole) * positions * c_.pixel_bytes);
    }

    // Runs `body` for each valid row of taps, with the number of its first tap and its inputs.
    void for_each_row(const piece_t &piece,
                      const std::function<void(const Reg64 &tap, const Reg64 &src)> &body) {
        const auto tap = lease_gpr(), src = lease_gpr(), rows = lease_gpr();
        mov(tap, qword[piece.first_tap]);
        lea(src, ptr[piece.src]);
        const auto plane = [&] {
            mov(rows, of_tile(offsetof(narrow_tile_t, rows)));
            loop(rows, [&] {
                body(tap, src);
                add(tap, argument(offsetof(args_t, row_taps)));
                add(src, argument(offsetof(args_t, row_bytes)));
            });
        };
        if (!c_.has_depth) return plane();

        const Address plane_tap = qword[reserve_stack(8)], plane_src = qword[reserve_stack(8)];
        loop(lease_argument(offsetof(args_t, planes)), [&] {
            mov(plane_tap, tap);
            mov(plane_src, src);
            plane();
            mov(tap, plane_tap);
            mov(src, plane_src);
            add(tap, argument(offsetof(args_t, plane_taps)));
            add(src, argument(offsetof(args_t, plane_bytes)));
        });
    }

    // A sum and a tap that meet at one position.
    struct meeting_t {
        Vmm sum, tap;
    };
    using meetings_t = std::vector<meeting_t>;

    // Runs `body` for the positions in [begin, end) at which any tap meets a pixel.
    void for_each_position(const piece_t &piece, const Operand &begin, const Operand &end,
                           const std::function<void(int, const meetings_t &)> &body) {
        std::map<int, std::pair<meetings_t, xbyak::Label>> positions;
        for (int pixel = 0; pixel < pixels_; ++pixel)
            for (int tap = 0; tap < piece.taps.columns(); ++tap)
                positions[pixel * c_.in_step + tap * c_.tap_step].first.push_back(
                    {sums_(pixel, 0), piece.taps(0, tap)});

        xbyak::Label done;
        for (auto &[position, at] : positions) {
            cmp(begin, position);
            jle(at.second, T_NEAR);
        }
        jmp(done, T_NEAR);
        for (auto &[position, at] : positions) {
            L(at.second);
            cmp(end, position);
            jle(done, T_NEAR);
            body(position, at.first);
        }
        L(done);
    }

    void multiply(const piece_t &piece, const Operand &panel) {
        const auto input = lease_vector();
        std::optional<lease_t<Vmm>> index;
        if (needs_index(route_)) index.emplace(lease_vector());
        const int v_bytes = c_.v * size_of(c_.src);

        for_each_row(piece, [&](const Reg64 &tap, const Reg64 &src) {
            const auto weights = lease_gpr();
            imul(weights, tap, steps_ * step_bytes_);
            add(weights, panel);
            if (index) vmovups(*index, first_index());
            repeat(steps_, [&] {
                for (int t = 0; t < piece.taps.columns(); ++t)
                    load_weights(piece.taps(0, t),
                                 displaced(weights, t * c_.weight_step * steps_ * step_bytes_));
                for_each_position(piece, piece.begin, piece.end, [&](int at, const auto &meetings) {
                    load_input(input, displaced(src, dim_t(at) * c_.pixel_bytes),
                               index ? *index : input);
                    for (const meeting_t &meeting : meetings) multiply_add(meeting, input);
                });
                if (steps_ == 1) return;
                add(weights, step_bytes_);
                if (index) vpaddd(*index, *index, index_step());
                if (!index) add(src, v_bytes);
            });
            if (!index && steps_ > 1) sub(src, steps_ * v_bytes);
        });
    }

    // For each lane, its group's first dword; in int8, its first v bytes with zeros between them.
    Address first_index() {
        constexpr uint32_t zeros = 0x80808080;
        std::array<uint32_t, 16> index{};
        for (int lane = 0; lane < c_.groups * c_.oc; ++lane) {
            const uint32_t channel = lane / c_.oc * c_.ic;
            if (route_ != route_t::bytes)
                index[lane] = channel / c_.v;
            else if (c_.v == 1)
                index[lane] = channel | zeros << 8;
            else if (c_.v == 2)
                index[lane] = channel * 0x10001 + 0x80018000;
            else
                index[lane] = channel * 0x1010101 + 0x03020100;
        }
        return constant_table(index);
    }

    Address index_step() {
        return constant_bits(route_ != route_t::bytes ? 1 : c_.v == 2 ? 0x20002 : 0x4040404);
    }

    void load_weights(const Vmm &to, const RegExp &from) {
        if (c_.v > 1) return load_integers(*this, to, from, s32, panel_lanes_);
        // The sign of an s8 spreads over bytes that meet zeros.
        if (c_.weights == s8) return load_integers(*this, to, from, s8, panel_lanes_);
        load_floats(*this, to, from, c_.weights, panel_lanes_);
    }

    void load_input(const Vmm &to, const RegExp &from, const Vmm &index) {
        if (route_ == route_t::bytes) {
            broadcast_bytes(to, from);
            if (c_.src == s8) vxorps(to, to, constant_bits(0x80808080));
            return vpshufb(to, to, index);
        }
        const data_type_t type = c_.v == 2 ? f32 : c_.src; // a pair of bf16 moves as one dword
        if (route_ == route_t::broadcast) return broadcast_float(*this, to, from, type);
        if (type == f32 && input_count() * 2 == vector_lanes())
            vmovups(half_of(to), ptr[from]);
        else
            load_floats(*this, to, from, type, input_lanes_);
        if (route_ == route_t::in_lane) vpermilps(to, to, index);
        if (route_ == route_t::permute) vpermps(wide(to), wide(index), to);
    }

    // Puts the input channels of all groups into each 128 bits.
    void broadcast_bytes(const Vmm &to, const RegExp &from) {
        const int bytes = c_.groups * c_.ic;
        if (bytes == 16) return vbroadcasti32x4(Zmm(to.getIdx()), ptr[from]);
        if (bytes == 8) return vpbroadcastq(to, qword[from]);
        if (bytes == 4) return vpbroadcastd(to, dword[from]);
        if (is_avx512()) {
            const Zmm whole(to.getIdx());
            vmovdqu8(xmm_of(to) | *byte_mask_ | T_z, ptr[from]);
            return vshufi32x4(whole, whole, whole, 0);
        }
        zero(to);
        for (int at = 0; at < bytes; ++at) vpinsrb(xmm_of(to), xmm_of(to), ptr[from + at], at);
        vpbroadcastq(to, xmm_of(to));
    }

    void multiply_add(const meeting_t &at, const Vmm &input) {
        if (!is_int8(c_.src))
            return c_.v == 2 ? vdpbf16ps(at.sum, input, at.tap)
                             : vfmadd231ps(at.sum, input, at.tap);
        if (!needs_product(c_))
            return vpdpbusd(at.sum, input, at.tap,
                            is_avx512() ? xbyak::EvexEncoding : xbyak::VexEncoding);
        const auto product = lease_vector();
        vpmaddwd(product, input, at.tap);
        vpaddd(at.sum, at.sum, product);
    }

    // Adds the corrections of all taps to every pixel, and takes back those that meet padding.
    void correct(const piece_t &piece) {
        const auto value = lease_vector();
        for (const Vmm &tap : piece.taps.all()) zero(tap);
        for_each_row(piece, [&](const Reg64 &tap, const Reg64 &) {
            const auto row = lease_gpr();
            imul(row, tap, n_block_ * 4);
            add(row, qword[corrections_]);
            for (int t = 0; t < piece.taps.columns(); ++t) {
                load_integers(*this, value, displaced(row, t * c_.weight_step * n_block_ * 4), s32,
                              panel_lanes_);
                vpaddd(piece.taps(0, t), piece.taps(0, t), value);
            }
        });
        vpbroadcastd(value, dword[argument_address(offsetof(args_t, zero_points.factor))]);
        for (const Vmm &tap : piece.taps.all()) vpmulld(tap, tap, value);
        zero(value);
        for (const Vmm &tap : piece.taps.all()) vpaddd(value, value, tap);
        for (const Vmm &sum : sums_.all()) vpaddd(sum, sum, value);

        const auto take_back = [&](const Operand &begin, const Operand &end) {
            cmp(begin, end);
            when(less, [&] {
                for_each_position(piece, begin, end, [&](int, const meetings_t &meetings) {
                    for (const meeting_t &at : meetings) vpsubd(at.sum, at.sum, at.tap);
                });
            });
        };
        const auto start = lease_gpr();
        xor_(start, start);
        take_back(start, piece.begin);
        take_back(piece.end, qword[piece.span]);
    }

    // Finishes the pixels in runs of falling length, moving the rest to the front after each.
    void store() {
        const auto left = lease_gpr(), offsets = lease_gpr();
        mov(left, of_tile(offsetof(narrow_tile_t, pixels)));
        lea(offsets, ptr[pixel_offsets_]);
        const output_block_t block{argument(offsetof(args_t, values)), offsets, 8, column_,
                                   output_lanes_};
        xbyak::Label done;
        int most = pixels_;
        for (const int run : {16, 14, 8, 7, 4, 2, 1}) {
            if (run > most) continue;
            cmp(left, run);
            when(greater_equal, [&] {
                emit_epilogue(*this, c_.epilogue, first_sums(run), block);
                sub(left, run);
                jz(done, T_NEAR);
                for (int i = run; i < most; ++i) vmovaps(sums_(i - run, 0), sums_(i, 0));
                add(offsets, run * 8);
            });
            most = std::max(run - 1, most - run);
        }
        L(done);
    }

    register_tile_t first_sums(int pixels) {
        std::vector<lease_t<Vmm>> borrowed;
        for (int i = 0; i < pixels; ++i) borrowed.emplace_back(sums_(i, 0), no_pool_);
        return {std::move(borrowed), 1};
    }

    int input_count() const { return int(div_up(c_.groups * c_.ic, is_int8(c_.src) ? 1 : c_.v)); }

    std::optional<lease_t<Opmask>> lease_byte_mask() {
        if (!is_avx512() || route_ != route_t::bytes) return {};
        const auto bits = lease_gpr();
        auto mask = lease_mask();
        mov(bits, (1 << input_count()) - 1);
        kmovw(mask, bits.cvt32());
        return mask;
    }

    const narrow_kernel_conf_t &c_;
    const route_t route_;
    const int n_block_, steps_, step_bytes_, pixels_;

    const lanes_t input_lanes_{*this, input_count()}, panel_lanes_{*this, n_block_};
    const lanes_t output_lanes_{*this, c_.groups *c_.oc};
    const std::optional<lease_t<Opmask>> byte_mask_ = lease_byte_mask();
    const register_tile_t sums_ = lease_tile(pixels_, 1);
    register_pool_t no_pool_;
    const lease_t<Reg64> tile_ = lease_gpr(), src_ = lease_gpr(), panel_ = lease_gpr();
    const lease_t<Reg64> column_ = lease_gpr();
    const RegExp panels_left_ = reserve_stack(8), corrections_ = reserve_stack(8);
    const RegExp pixel_offsets_ = reserve_stack(max_tile_pixels * 8);
};

} // namespace

int tile_pixels(const narrow_kernel_conf_t &conf) {
    const int registers = vector_registers(conf.isa);
    return std::min(registers / 2, registers - epilogue_registers(conf.isa, conf.epilogue));
}

kernel_t<narrow_args_t> fetch_narrow_kernel(const narrow_kernel_conf_t &conf) {
    return fetch_kernel<narrow_generator_t>(conf);
}

} // namespace kiln::impl::x64
