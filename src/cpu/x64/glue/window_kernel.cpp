// Loops over pixels, strips of channels, input lines and taps, none of whose counts is baked in.
#include "cpu/x64/glue/window_kernel.hpp"

#include "cpu/x64/glue/strips.hpp"

namespace kiln::impl::x64 {
namespace {

using enum combination_t;
using enum detail::data_type;

// The lowest value of a type, as a lane holds it.
uint32_t lowest_bits(data_type_t type) {
    if (type == f32) return 0xff7fffff;
    if (type == bf16) return 0xff7f0000;
    if (type == f16) return std::bit_cast<uint32_t>(-65504.F);
    return type == u8 ? 0 : type == s8 ? -128 : INT32_MIN;
}

class window_kernel_t : public jit_generator {
public:
    using args_t = window_args_t;

    explicit window_kernel_t(const window_kernel_conf_t &conf)
        : jit_generator("window", conf.isa, sizeof(args_t)), conf_(conf),
          taps_(lease_argument(offsetof(args_t, taps))), first_tap_(lease_gpr()) {}

    void generate() {
        strips_t strips(*this, argument(offsetof(args_t, first_column)),
                        argument(offsetof(args_t, columns)));
        const auto rows = lease_argument(offsetof(args_t, rows));
        const auto row_offset = lease_argument(offsetof(args_t, row_offset));
        loop(rows, [&] {
            mov(first_tap_, qword[taps_ + offsetof(taps_t, first)]);
            imul(first_tap_, argument(offsetof(args_t, pixel_bytes)));
            strips.for_each({8, 4, 2, 1}, [&](int vectors, const lanes_t &lanes) {
                const auto tile = lease_tile(1, vectors);
                combine_window(tile.all(), strips.column(), lanes);
                emit_epilogue(*this, conf_.epilogue, tile,
                              {argument(offsetof(args_t, values)),
                               argument_address(offsetof(args_t, row_offset)), 0, strips.column(),
                               lanes});
            });
            add(taps_, sizeof(taps_t));
            add(row_offset, argument(offsetof(args_t, row_stride)));
            mov(argument(offsetof(args_t, row_offset)), row_offset);
        });
    }

private:
    using vectors_t = std::vector<Vmm>;

    bool holds_integers() const {
        return conf_.epilogue.sums == s32 || (conf_.combination == average && is_int8(conf_.src));
    }

    void combine_window(const vectors_t &results, const Reg64 &column, const lanes_t &lanes) {
        const auto line = lease_argument(offsetof(args_t, lines));
        const auto tap = lease_gpr(), offset = lease_gpr();
        lea(offset, ptr[first_tap_ + column * size_of(conf_.src)]);
        const auto start_line = [&] {
            mov(tap, qword[line + offsetof(line_t, pixel_zero)]);
            add(tap, offset);
        };
        if (conf_.combination == only_tap) {
            start_line();
            for (size_t i = 0; i < results.size(); ++i) load(results[i], tap, i, lanes);
            return;
        }
        start(results);
        const auto index = lease_gpr();
        const Address count = qword[taps_ + offsetof(taps_t, count)];
        const auto more_lines = [&] { cmp(line, argument(offsetof(args_t, lines_end))); };
        cmp(count, 0);
        when(condition_t::not_equal, [&] {
            loop_while(condition_t::not_equal, more_lines, [&] {
                start_line();
                xor_(index, index);
                do_while(condition_t::less, [&] {
                    if (conf_.combination == weighted_sum)
                        add_weighted(results, tap, lanes, line, index);
                    else
                        add_tap(results, tap, lanes);
                    add(tap, argument(offsetof(args_t, tap_bytes)));
                    inc(index);
                    cmp(index, count);
                });
                add(line, sizeof(line_t));
            });
        });
        if (conf_.combination == average) divide(results);
    }

    void start(const vectors_t &results) {
        const uint32_t bits = conf_.combination == maximum         ? lowest_bits(conf_.src)
                              : conf_.combination == maximum_of_s8 ? 0x80808080
                                                                   : 0;
        for (const Vmm &result : results)
            bits == 0 ? zero(result) : vmovaps(result, constant_bits(bits));
    }

    RegExp vector_at(const Reg64 &tap, size_t vector) const {
        return tap + vector * vector_lanes() * size_of(conf_.src);
    }

    void load(const Vmm &to, const Reg64 &tap, size_t vector, const lanes_t &lanes) {
        (holds_integers() ? load_integers : load_floats)(*this, to, vector_at(tap, vector),
                                                         conf_.src, lanes);
    }

    void add_tap(const vectors_t &results, const Reg64 &tap, const lanes_t &lanes) {
        const auto x = lease_vector();
        for (size_t i = 0; i < results.size(); ++i) {
            const Vmm &result = results[i];
            load(x, tap, i, lanes);
            switch (conf_.combination) {
            case maximum_of_s8: vpmaxsb(result, x, result); break;
            case maximum_of_u8: vpmaxub(result, x, result); break;
            case maximum:
                holds_integers() ? vpmaxsd(result, x, result) : vmaxps(result, x, result);
                break;
            default: holds_integers() ? vpaddd(result, result, x) : vaddps(result, result, x);
            }
        }
    }

    void add_weighted(const vectors_t &results, const Reg64 &tap, const lanes_t &lanes,
                      const Reg64 &line, const Reg64 &index) {
        const auto x = lease_vector(), weight = lease_vector();
        vbroadcastss(weight, dword[line + offsetof(line_t, weight)]);
        vbroadcastss(x, dword[taps_ + index * 4 + offsetof(taps_t, weights)]);
        vmulps(weight, weight, x);
        for (size_t i = 0; i < results.size(); ++i) {
            load(x, tap, i, lanes);
            vfmadd231ps(results[i], x, weight);
        }
    }

    void divide(const vectors_t &results) {
        const auto divisor = lease_vector(), factor = lease_vector();
        vbroadcastss(divisor, dword[argument_address(offsetof(args_t, divisor))]);
        vbroadcastss(factor, dword[taps_ + offsetof(taps_t, weights)]);
        vmulps(divisor, divisor, factor);
        for (const Vmm &result : results) {
            if (holds_integers()) vcvtdq2ps(result, result);
            vdivps(result, result, divisor);
        }
    }

    window_kernel_conf_t conf_;
    lease_t<Reg64> taps_, first_tap_;
};

} // namespace

data_type_t window_result_type(combination_t combination, data_type_t src) {
    return is_integer(src) && (combination == maximum || combination == only_tap) ? s32 : f32;
}

kernel_t<window_args_t> fetch_window_kernel(const window_kernel_conf_t &conf) {
    return fetch_kernel<window_kernel_t>(conf);
}

} // namespace kiln::impl::x64
