// Loops over pixels, strips of channels, input lines and taps, none of whose counts is baked in.
#include "cpu/x64/window/window_kernel.hpp"

#include <cmath>
#include <utility>

#include "cpu/x64/injectors/comparison.hpp"
#include "cpu/x64/pointwise/strips.hpp"

namespace kiln::impl::x64 {
namespace {

using enum combination_t;

// The lowest value of a type, as a lane holds it.
uint32_t lowest_bits(data_type_t type) {
    if (type == data_type_t::f32) return 0xff7fffff;
    if (type == data_type_t::bf16) return 0xff7f0000;
    if (type == data_type_t::f16) return std::bit_cast<uint32_t>(-65504.F);
    return type == data_type_t::u8 ? 0 : type == data_type_t::s8 ? -128 : INT32_MIN;
}

// Watches vectors for NaN, two to an instruction. That costs half of what a maximum that keeps NaN
// would add.
class nan_watch_t {
public:
    explicit nan_watch_t(jit_generator &g) : g_(g), loaded_(g.lease_tile(1, 2)) {
        if (!g.is_avx512()) {
            g.zero(seen_.emplace(g.lease_vector()));
            return;
        }
        for (auto &lanes : numbers_) {
            const Opmask &mask = lanes.emplace(g.lease_mask());
            g.kxnorw(mask, mask, mask);
        }
    }

    // The register that the next vector must be loaded to.
    const Vmm &next() {
        if (waiting_ == 2) look();
        return loaded_(0, waiting_++);
    }

    // Looks at the vectors that were loaded since the last time, and destroys them.
    void look() {
        const Vmm &a = loaded_(0, 0), &b = loaded_(0, std::exchange(waiting_, 0) - 1);
        if (seen_) {
            g_.vcmpps(a, a, b, uint8_t(predicate_t::unordered));
            return g_.vorps(*seen_, *seen_, a);
        }
        const Opmask &numbers = *numbers_[looks_++ % numbers_.size()];
        // NOLINTNEXTLINE(misc-redundant-expression): the bar masks the comparison
        g_.vcmpps(numbers | numbers, a, b, uint8_t(predicate_t::ordered));
    }

    // Sets the flags to not_equal if there was a NaN.
    void test() {
        if (seen_) return g_.vtestps(*seen_, *seen_);
        const Opmask &all = *numbers_[0];
        g_.kandw(all, all, *numbers_[1]);
        g_.knotw(all, all);
        g_.kortestw(all, all);
    }

private:
    jit_generator &g_;
    register_tile_t loaded_;
    std::optional<lease_t<Vmm>> seen_;
    std::array<std::optional<lease_t<Opmask>>, 2> numbers_; // two, for shorter chains
    int waiting_ = 0;
    size_t looks_ = 0;
};

class window_kernel_t : public jit_generator {
public:
    using args_t = window_args_t;

    explicit window_kernel_t(const window_kernel_conf_t &conf)
        : jit_generator("window", conf.isa, sizeof(args_t)), conf_(conf),
          strips_(*this, argument(offsetof(args_t, first_column)),
                  argument(offsetof(args_t, columns))),
          taps_(lease_argument(offsetof(args_t, taps))),
          pixels_left_(lease_argument(offsetof(args_t, rows))) {}

    void generate() {
        do_while(condition_t::not_equal, [&] {
            if (conf_.has_long_sums != 0) return finish_pixels(1, {4, 1});
            if (conf_.tile_pixels == 1) return finish_pixels(1, {wide_strip, 4, 2, 1});
            compare_alike_pixels_with(conf_.tile_pixels);
            when(
                condition_t::greater_equal,
                [&] { finish_pixels(conf_.tile_pixels, strips_of_short_rows(isa())); },
                [&] {
                    finish_pixels(1, {4, 1});
                });
        });
    }

private:
    // Where a tile reads: pixel i has its tap at tap + firsts[i].
    struct reader_t {
        lease_t<Reg64> line, tap, index;
        std::vector<lease_t<Reg64>> firsts;
        const lanes_t &lanes;
    };

    using combine_t = std::function<void(const register_tile_t &, const lanes_t &)>;

    RegExp taps_of(int pixel, size_t member) const {
        return taps_ + pixel * sizeof(pixel_taps_t) + member;
    }

    void compare_alike_pixels_with(int pixels) {
        const auto alike = lease_gpr();
        mov(alike, qword[taps_of(0, offsetof(pixel_taps_t, alike))]);
        cmp(alike, pixels_left_);
        cmovg(alike, pixels_left_);
        cmp(alike, pixels);
    }

    // Leaves the flags telling whether pixels are left.
    void finish_pixels(int pixels, const std::vector<int> &widths) {
        const RegExp offsets = reserve_stack(8 * pixels);
        {
            const auto offset = lease_argument(offsetof(args_t, row_offset));
            for (int i = 0; i < pixels; ++i) {
                mov(qword[offsets + 8 * i], offset);
                add(offset, argument(offsetof(args_t, row_stride)));
            }
            mov(argument(offsetof(args_t, row_offset)), offset);
        }
        const auto finish_strips = [&](const combine_t &fill) {
            strips_.for_each(widths, [&](int vectors, const lanes_t &lanes) {
                const auto tile = lease_tile(pixels, vectors);
                const output_block_t block{argument(offsetof(args_t, values)), offsets, 8,
                                           strips_.column(), lanes};
                if (conf_.prefetches_outputs != 0) prefetch_outputs(tile, block);
                fill(tile, lanes);
                emit_epilogue(*this, conf_.epilogue, tile, block);
            });
        };
        const auto finish_any = [&] {
            finish_strips([&](auto &tile, auto &lanes) { combine_windows(tile, lanes); });
        };
        if (conf_.combination == weighted_sum && conf_.tile_pixels == 1) {
            compare_window_with_square();
            when(
                condition_t::equal, [&] { with_square(finish_strips); }, finish_any);
        } else {
            finish_any();
        }
        add(taps_, pixels * sizeof(pixel_taps_t));
        sub(pixels_left_, pixels);
    }

    void prefetch_outputs(const register_tile_t &tile, const output_block_t &block) {
        constexpr int lead_bytes = 8 << 10;
        const auto at = lease_argument(offsetof(args_t, values));
        mov(at, qword[at + offsetof(epilogue_values_t, dst)]);
        add(at, lead_bytes);
        emit_output_prefetch(*this, conf_.epilogue, at, tile.rows(),
                             tile.columns() * vector_lanes(), block);
    }

    bool holds_integers() const {
        return conf_.epilogue.sums == data_type_t::s32 ||
               ((conf_.combination == average || conf_.combination == sum) && is_int8(conf_.src) &&
                conf_.has_long_sums == 0);
    }

    void compare_window_with_square() {
        const auto span = lease_argument(offsetof(args_t, lines_end));
        sub(span, argument(offsetof(args_t, lines)));
        cmp(span, 2 * sizeof(line_t));
        when(condition_t::equal, [&] { cmp(qword[taps_of(0, offsetof(taps_t, count))], 2); });
    }

    // Two lines of two taps, the usual window of a weighted sum, keep their addresses and weights
    // in registers for all the strips of a pixel.
    void with_square(const std::function<void(const combine_t &)> &finish_strips) {
        const auto weights = lease_tile(2, 2);
        std::vector<lease_t<Reg64>> corners;
        corners.reserve(4);
        for (int i = 0; i < 4; ++i) corners.push_back(lease_gpr());
        for (int y = 0; y < 2; ++y) {
            const auto lines = lease_argument(offsetof(args_t, lines));
            const RegExp line = lines + y * sizeof(line_t);
            const Reg64 &left = corners[2 * y], &right = corners[2 * y + 1];
            mov(left, qword[taps_of(0, offsetof(taps_t, first))]);
            imul(left, argument(offsetof(args_t, pixel_bytes)));
            add(left, qword[line + offsetof(line_t, pixel_zero)]);
            mov(right, left);
            add(right, argument(offsetof(args_t, tap_bytes)));
            const auto line_weight = lease_vector();
            vbroadcastss(line_weight, dword[line + offsetof(line_t, weight)]);
            for (int x = 0; x < 2; ++x) {
                vbroadcastss(weights(y, x), dword[taps_of(0, offsetof(taps_t, weights)) + 4 * x]);
                vmulps(weights(y, x), weights(y, x), line_weight);
            }
        }
        finish_strips([&](const register_tile_t &results, const lanes_t &lanes) {
            start(results);
            for (int i = 0; i < 4; ++i)
                add_run(results, 0, corners[i] + strips_.column() * size_of(conf_.src), lanes,
                        weights(i / 2, i % 2));
        });
    }

    void combine_windows(const register_tile_t &results, const lanes_t &lanes) {
        reader_t at{lease_argument(offsetof(args_t, lines)), lease_gpr(), lease_gpr(), {}, lanes};
        for (int pixel = 0; pixel < results.rows(); ++pixel) {
            const Reg64 &first = at.firsts.emplace_back(lease_gpr());
            mov(first, qword[taps_of(pixel, offsetof(taps_t, first))]);
            imul(first, argument(offsetof(args_t, pixel_bytes)));
        }
        if (conf_.combination == only_tap) {
            start_line(at);
            for (int pixel = 0; pixel < results.rows(); ++pixel)
                for (int i = 0; i < results.columns(); ++i)
                    load(results(pixel, i), at.tap + at.firsts[pixel], i, lanes);
            return;
        }
        if (conf_.combination == maximum && !holds_integers()) return find_maxima(results, at);
        start(results);
        if (conf_.has_long_sums != 0)
            add_long_sums(results, at);
        else
            for_each_tap(at, [&] { add_tap(results, at); });
        if (holds_integers() && conf_.epilogue.sums == data_type_t::f32)
            for (const Vmm &result : results.all()) vcvtdq2ps(result, result);
        if (conf_.combination == average) divide(results);
    }

    void start_line(const reader_t &at) {
        mov(at.tap, qword[at.line + offsetof(line_t, pixel_zero)]);
        lea(at.tap, ptr[at.tap + strips_.column() * size_of(conf_.src)]);
    }

    Address tap_count() { return qword[taps_of(0, offsetof(taps_t, count))]; }

    void for_each_tap(
        const reader_t &at, const std::function<void()> &body,
        const std::function<void()> &after_line = [] {}) {
        const auto more_lines = [&] { cmp(at.line, argument(offsetof(args_t, lines_end))); };
        cmp(tap_count(), 0);
        when(condition_t::not_equal, [&] {
            loop_while(condition_t::not_equal, more_lines, [&] {
                start_line(at);
                xor_(at.index, at.index);
                do_while(condition_t::less, [&] {
                    body();
                    add(at.tap, argument(offsetof(args_t, tap_bytes)));
                    inc(at.index);
                    cmp(at.index, tap_count());
                });
                after_line();
                add(at.line, sizeof(line_t));
            });
        });
    }

    // The rare tile that meets a NaN is done again, with a slower maximum that keeps it.
    void find_maxima(const register_tile_t &results, const reader_t &at) {
        const auto load_each = [&](const auto &place, const auto &use) {
            for (int pixel = 0; pixel < results.rows(); ++pixel)
                for (int i = 0; i < results.columns(); ++i) {
                    const Vmm x = place();
                    load(x, at.tap + at.firsts[pixel], i, at.lanes);
                    use(results(pixel, i), x);
                }
        };
        for (const Vmm &result : results.all()) vmovaps(result, constant(-INFINITY));
        {
            nan_watch_t watch(*this);
            for_each_tap(at, [&] {
                load_each([&] { return watch.next(); },
                          [&](const Vmm &result, const Vmm &x) { vmaxps(result, result, x); });
                watch.look();
            });
            // A window of padding alone has read no line, and gives the lowest finite value.
            cmp(at.line, argument(offsetof(args_t, lines)));
            when(condition_t::equal, [&] { start(results); });
            watch.test();
        }
        when(condition_t::not_equal, [&] {
            const auto loaded = lease_vector();
            mov(at.line, argument(offsetof(args_t, lines)));
            for_each_tap(at, [&] {
                load_each([&] { return Vmm(loaded); },
                          [&](const Vmm &result, const Vmm &x) {
                              emit_extreme(*this, extreme_t::maximum, result, x);
                          });
            });
        });
    }

    void add_long_sums(const register_tile_t &results, const reader_t &at) {
        const auto totals = lease_tile(2, results.columns()); // of the low and the high lanes
        for (const Vmm &total : totals.all()) zero(total);
        const auto move_to_totals = [&] {
            const auto half = lease_vector();
            for (int i = 0; i < results.columns(); ++i) {
                const Vmm &low = results(0, i);
                is_avx512() ? vextractf32x8(half_of(half), zmm_of(low), 1)
                            : vextractf128(half_of(half), ymm_of(low), 1);
                for (const int side : {0, 1}) {
                    const Vmm &x = side == 0 ? low : half;
                    vcvtps2pd(x, half_of(x));
                    vaddpd(totals(side, i), totals(side, i), x);
                }
                zero(low);
            }
        };
        const auto add_and_move = [&] {
            add_tap(results, at);
            static_assert(max_short_sum == 256, "the index's low byte counts the taps");
            cmp(at.index.cvt8(), -1);
            when(condition_t::equal, move_to_totals);
        };
        for_each_tap(at, add_and_move, move_to_totals);
        for (int i = 0; i < results.columns(); ++i) {
            const Vmm &low = results(0, i), high = half_of(totals(1, i));
            vcvtpd2ps(half_of(low), totals(0, i));
            vcvtpd2ps(high, totals(1, i));
            is_avx512() ? vinsertf32x8(zmm_of(low), zmm_of(low), high, 1)
                        : vinsertf128(ymm_of(low), ymm_of(low), high, 1);
        }
    }

    void start(const register_tile_t &results) {
        const uint32_t bits = conf_.combination == maximum         ? lowest_bits(conf_.src)
                              : conf_.combination == maximum_of_s8 ? 0x80808080
                                                                   : 0;
        for (const Vmm &result : results.all())
            bits == 0 ? zero(result) : vmovaps(result, constant_bits(bits));
    }

    RegExp vector_at(const RegExp &run, int vector) const {
        return run + vector * vector_lanes() * size_of(conf_.src);
    }

    void load(const Vmm &to, const RegExp &run, int vector, const lanes_t &lanes) {
        (holds_integers() ? load_integers : load_floats)(*this, to, vector_at(run, vector),
                                                         conf_.src, lanes);
    }

    void add_tap(const register_tile_t &results, const reader_t &at) {
        const auto weight = lease_vector(), line_weight = lease_vector();
        const bool is_weighted = conf_.combination == weighted_sum;
        if (is_weighted) vbroadcastss(line_weight, dword[at.line + offsetof(line_t, weight)]);
        for (int pixel = 0; pixel < results.rows(); ++pixel) {
            if (is_weighted) {
                vbroadcastss(weight,
                             dword[taps_of(pixel, offsetof(taps_t, weights)) + at.index * 4]);
                vmulps(weight, weight, line_weight);
            }
            add_run(results, pixel, at.tap + at.firsts[pixel], at.lanes, weight);
        }
    }

    // Combines a run of channels with the results of one pixel.
    void add_run(const register_tile_t &results, int pixel, const RegExp &run, const lanes_t &lanes,
                 const Vmm &weight) {
        const bool from_memory =
            conf_.src == data_type_t::f32 && lanes.all() && conf_.combination != sum_of_squares;
        const auto x = lease_vector();
        for (int i = 0; i < results.columns(); ++i)
            if (from_memory) {
                combine(results(pixel, i), ptr[vector_at(run, i)], weight);
            } else {
                load(x, run, i, lanes);
                combine(results(pixel, i), x, weight);
            }
    }

    void combine(const Vmm &result, const Operand &x, const Vmm &weight) {
        switch (conf_.combination) {
        case weighted_sum: return vfmadd231ps(result, weight, x);
        case maximum_of_s8: return vpmaxsb(result, result, x);
        case maximum_of_u8: return vpmaxub(result, result, x);
        case maximum: return vpmaxsd(result, result, x); // floats take find_maxima
        case sum_of_squares: return vfmadd231ps(result, static_cast<const Vmm &>(x), x);
        default: return holds_integers() ? vpaddd(result, result, x) : vaddps(result, result, x);
        }
    }

    // Division is slow. The reciprocal gives the same bits for a power of two, and for finite sums
    // after one correction by the remainder.
    void divide(const register_tile_t &results) {
        const auto divisor = lease_vector(), inverse = lease_vector();
        vmovss(xmm_of(divisor), dword[argument_address(offsetof(args_t, divisor))]);
        vmulss(xmm_of(divisor), xmm_of(divisor), dword[taps_of(0, offsetof(taps_t, weights))]);
        vmovss(xmm_of(inverse), constant(1));
        vdivss(xmm_of(inverse), xmm_of(inverse), xmm_of(divisor));
        for (const Vmm &v : {Vmm(divisor), Vmm(inverse)}) vbroadcastss(v, xmm_of(v));
        if (is_integer(conf_.src)) {
            const auto quotient = lease_vector();
            for (const Vmm &result : results.all()) {
                vmulps(quotient, result, inverse);
                vfnmadd231ps(result, quotient, divisor);
                vfmadd213ps(result, inverse, quotient);
            }
            return;
        }
        const auto bits = lease_gpr();
        vmovd(bits.cvt32(), xmm_of(divisor));
        test(bits.cvt32(), 0x7fffff); // the mantissa
        when(
            condition_t::equal,
            [&] {
                for (const Vmm &result : results.all()) vmulps(result, result, inverse);
            },
            [&] {
                for (const Vmm &result : results.all()) vdivps(result, result, divisor);
            });
    }

    window_kernel_conf_t conf_;
    strips_t strips_;
    lease_t<Reg64> taps_, pixels_left_;
};

} // namespace

data_type_t window_result_type(combination_t combination, data_type_t src) {
    return is_integer(src) && (combination == maximum || combination == only_tap)
               ? data_type_t::s32
               : data_type_t::f32;
}

kernel_t<window_args_t> fetch_window_kernel(const window_kernel_conf_t &conf) {
    return fetch_kernel<window_kernel_t>(conf);
}

} // namespace kiln::impl::x64
