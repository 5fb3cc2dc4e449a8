// For each row of floats:
//   x = a * channel scale;  row scale = the power of two nearest to the root mean square of x
//   y = x / row scale;      term = Σ sign[k] * y[k] * y[k + 1]
// A row's result depends on that row alone.
#include "cpu/x64/microkernel/pair_rows.hpp"

#include "cpu/x64/jit/vector_io.hpp"

namespace kiln::impl::x64 {
namespace {

struct pair_rows_conf_t {
    cpu_isa isa;
    dot_t dot;
    int steps;
};

class pair_rows_t : public jit_generator {
public:
    using args_t = pair_rows_args_t;

    explicit pair_rows_t(const pair_rows_conf_t &conf)
        : jit_generator("pair_rows", conf.isa, sizeof(args_t)), conf_(conf),
          last_lanes_(last_lanes_of(*this, conf.steps)) {}

    void generate() {
        loop(argument(offsetof(args_t, rows)), [&] {
            is_float() ? float_row() : integer_row();
            add(from_, argument(offsetof(args_t, from_row_bytes)));
            add(to_, argument(offsetof(args_t, to_row_bytes)));
        });
    }

private:
    // The pattern of the pairs repeats after three vectors, and each of them has its own sum.
    static constexpr int period = 3;
    static constexpr uint32_t exponent_bits = 0x7f800000;

    bool is_float() const { return conf_.dot == dot_t::paired_fma; }

    // Emits body(at, first) for the vectors that hold a row's first `steps` steps. `at` is the
    // vector's offset, and `first` its first step; in the loop, that of the first time round.
    template <typename body_t>
    void for_each_vector(int steps, const body_t &body) {
        const int lanes = vector_lanes(), periods = std::max(steps - 1, 0) / (period * lanes);
        const auto offset = lease_gpr();
        xor_(offset, offset);
        repeat(periods, [&] {
            for (int i = 0; i < period; ++i) body(offset + i * vector_bytes(), i * lanes);
            add(offset, period * vector_bytes());
        });
        for (int i = 0, first = periods * period * lanes; first < steps; ++i, first += lanes)
            body(offset + i * vector_bytes(), first);
    }
    int place_of(int first) const { return first / vector_lanes() % period; }
    bool is_last(int first) const { return first + vector_lanes() >= conf_.steps; }

    // For each lane, pick(sign) of the pair that starts there.
    template <typename pick_t>
    Address by_sign(int first, const pick_t &pick) {
        std::array<uint32_t, 16> lanes{};
        for (int lane = 0; lane < vector_lanes(); ++lane)
            lanes[lane] = pick(pair_sign(first + lane, conf_.steps));
        return constant_table(lanes);
    }

    // The second steps of the pairs that start in this vector.
    void load_seconds(const Vmm &to, const RegExp &at, int first) {
        const int lanes = std::min(vector_lanes(), conf_.steps - 1 - first);
        if (lanes == 0) return zero(to);
        load_floats(*this, to, to_ + at + 4, data_type_t::f32, {*this, lanes});
    }

    // Leaves in every lane of the first of `parts` the combination of all their lanes.
    template <typename combine_t>
    Vmm combined(const register_tile_t &parts, const combine_t &combine) {
        const Vmm all = parts(0, 0), other = parts(1, 0);
        for (int i = 1; i < period; ++i) combine(all, parts(i, 0));
        const auto fold = [&](const auto &swap) {
            swap();
            combine(all, other);
        };
        if (is_avx512()) {
            fold([&] { vshuff32x4(wide(other), wide(all), wide(all), 0x4e); });
            fold([&] { vshuff32x4(wide(other), wide(all), wide(all), 0xb1); });
        } else {
            fold([&] { vperm2f128(wide(other), wide(all), wide(all), 1); });
        }
        fold([&] { vpermilps(other, all, 0x4e); });
        fold([&] { vpermilps(other, all, 0xb1); });
        return all;
    }
    Vmm total(const register_tile_t &parts) {
        return combined(parts, [&](const Vmm &a, const Vmm &b) {
            is_float() ? vaddps(a, a, b) : vpaddd(a, a, b);
        });
    }

    register_tile_t lease_zeros() {
        register_tile_t parts = lease_tile(period, 1);
        for (const Vmm &part : parts.all()) zero(part);
        return parts;
    }

    void store_term(int index, const Vmm &value) {
        vmovss(dword[to_ + lease_argument(offsetof(args_t, terms)) + 4 * index], xmm_of(value));
    }

    void integer_row() {
        const register_tile_t terms = lease_zeros();
        const auto product = lease_vector(), seconds = lease_vector();
        for_each_vector(conf_.steps, [&](const RegExp &at, int first) {
            load_seconds(seconds, at, first);
            vandps(seconds, seconds,
                   by_sign(first, [](int sign) { return sign != 0 ? UINT32_MAX : 0; }));
            vpmaddwd(product, seconds, ptr[to_ + at]);
            vpsubd(terms(place_of(first), 0), terms(place_of(first), 0), product);
        });
        store_term(0, total(terms));
    }

    void float_row() {
        const auto inverse = lease_vector();
        find_scale(inverse);
        const register_tile_t terms = lease_zeros();
        const auto value = lease_vector(), seconds = lease_vector();
        for_each_vector(conf_.steps, [&](const RegExp &at, int first) {
            load_seconds(seconds, at, first);
            vmulps(value, inverse, ptr[to_ + at]);
            vmovups(ptr[to_ + at], value);
            vmulps(seconds, seconds, inverse);
            vmulps(value, value,
                   by_sign(first, [](int sign) { return std::bit_cast<uint32_t>(float(sign)); }));
            vfnmadd231ps(terms(place_of(first), 0), value, seconds);
        });
        store_term(0, total(terms));
    }

    // Writes x and the row's scale, and gives the inverse of that.
    void find_scale(const Vmm &inverse) {
        const register_tile_t squares = lease_zeros();
        const auto value = lease_vector(), factor = lease_vector();
        const auto scales = lease_argument(offsetof(args_t, channel_scales));
        const lanes_t all_lanes;
        for_each_vector(conf_.steps, [&](const RegExp &at, int first) {
            const lanes_t &lanes = is_last(first) ? last_lanes_ : all_lanes;
            load_floats(*this, value, from_ + at, data_type_t::f32, lanes);
            load_floats(*this, factor, scales + at, data_type_t::f32, lanes);
            vmulps(value, value, factor);
            vmovups(ptr[to_ + at], value);
            vfmadd231ps(squares(place_of(first), 0), value, value);
        });
        const Vmm scale = total(squares);
        vmulps(scale, scale, constant(1 / float(conf_.steps)));

        // Halving the exponent takes the root. The squares of tiny and huge rows are of no use.
        constexpr uint32_t least_square = (127 - 100) << 23;
        vmovd(scales.cvt32(), xmm_of(scale));
        sub(scales, least_square);
        vpsrld(scale, scale, 1);
        vpaddd(scale, scale, constant_bits(128 << 22));
        vandps(scale, scale, constant_bits(exponent_bits));
        cmp(scales, 0);
        when(
            condition_t::less, [&] { scale_by_largest(scale); },
            [&] {
                cmp(scales, exponent_bits - least_square);
                when(condition_t::greater_equal, [&] { scale_by_largest(scale); });
            });
        store_term(1, scale);
        vmovups(inverse, constant_bits(254 << 23));
        vpsubd(inverse, inverse, scale);
    }

    // A row of zeros gets the scale 0, and so exact zeros.
    void scale_by_largest(const Vmm &scale) {
        const register_tile_t sizes = lease_zeros();
        const auto size = lease_vector();
        const auto take_larger = [&](const Vmm &a, const Vmm &b) { vpmaxsd(a, a, b); };
        for_each_vector(conf_.steps, [&](const RegExp &at, int first) {
            vmovups(size, ptr[to_ + at]);
            vandps(size, size, constant_bits(INT32_MAX));
            take_larger(sizes(place_of(first), 0), size);
        });
        const Vmm largest = combined(sizes, take_larger);
        // Both the scale and its inverse must be normal numbers.
        vpminsd(size, largest, constant_bits(1));
        vpslld(size, size, 23);
        vpminsd(scale, largest, constant_bits(253 << 23));
        vandps(scale, scale, constant_bits(exponent_bits));
        vpmaxsd(scale, scale, size);
    }

    pair_rows_conf_t conf_;
    lanes_t last_lanes_;
    lease_t<Reg64> from_ = lease_argument(offsetof(args_t, from));
    lease_t<Reg64> to_ = lease_argument(offsetof(args_t, to));
};

} // namespace

kernel_t<pair_rows_args_t> fetch_pair_rows(cpu_isa isa, dot_t dot, int steps) {
    return fetch_kernel<pair_rows_t>(pair_rows_conf_t{base_isa(isa), dot, steps});
}

} // namespace kiln::impl::x64
