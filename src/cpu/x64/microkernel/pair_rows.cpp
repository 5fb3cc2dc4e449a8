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

    // All scales come first, so that no loop waits for the sum over a row's lanes.
    void generate() {
        if (is_float()) for_each_row([&] { find_scale(); });
        for_each_row([&] { is_float() ? float_row() : integer_row(); });
    }

private:
    // The pattern of the pairs repeats after three vectors, and each of them has its own sum.
    static constexpr int period = 3;
    static constexpr uint32_t exponent_bits = 0x7f800000;

    bool is_float() const { return conf_.dot == dot_t::paired_fma; }

    template <typename body_t>
    void for_each_row(const body_t &body) {
        const auto rows = lease_argument(offsetof(args_t, rows));
        mov(to_, argument(offsetof(args_t, to)));
        loop(rows, [&] {
            body();
            add(to_, argument(offsetof(args_t, to_row_bytes)));
        });
    }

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
    int period_steps() const { return period * vector_lanes(); }
    int place_of(int first) const { return first / vector_lanes() % period; }
    bool is_last(int first) const { return first + vector_lanes() >= conf_.steps; }

    // For each lane, pick(sign) of the pair that ends there, in a row of so many steps.
    template <typename pick_t>
    Address by_sign(int first, int steps, const pick_t &pick) {
        std::array<uint32_t, 16> lanes{};
        for (int lane = 0; lane < vector_lanes(); ++lane)
            lanes[lane] = pick(first + lane > 0 ? pair_sign(first + lane - 1, steps) : 0);
        return constant_table(lanes);
    }
    Address pair_lanes(int first, int steps) {
        return by_sign(first, steps, [](int sign) { return sign != 0 ? UINT32_MAX : 0; });
    }

    // Gives each lane the step before its own, or zero after the last whole round. `values` holds
    // the last vectors of the row, each in its place of the period.
    void take_predecessors(const Vmm &to, const register_tile_t &values, int first) {
        const int place = place_of(first);
        const Vmm own = values(place, 0), before = values((place + period - 1) % period, 0);
        if (is_avx512()) {
            valignd(to, own, before, 15);
        } else {
            vperm2f128(wide(to), wide(before), wide(own), 0x21);
            vpalignr(to, own, to, 12);
        }
        if (first + vector_lanes() > conf_.steps / round_steps * round_steps)
            vandps(to, to, pair_lanes(first, conf_.steps));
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
        vmovss(dword[to_ + terms_ + 4 * index], xmm_of(value));
    }

    // Every lane sums its products with the step before it. Only at the end are those lanes picked
    // in which a pair ends.
    void integer_row() {
        const register_tile_t terms = lease_zeros(), values = lease_zeros();
        const auto product = lease_vector();
        for_each_vector(conf_.steps, [&](const RegExp &at, int first) {
            const int place = place_of(first);
            vmovups(values(place, 0), ptr[to_ + at]);
            take_predecessors(product, values, first);
            vpmaddwd(product, product, values(place, 0));
            vpsubd(terms(place, 0), terms(place, 0), product);
        });
        for (int i = 0; i < period; ++i)
            vandps(terms(i, 0), terms(i, 0), pair_lanes(i * vector_lanes(), period_steps()));
        store_term(0, total(terms));
    }

    // The scale is a power of two, so negating its exponent inverts it.
    lease_t<Vmm> lease_inverse_scale() {
        auto inverse = lease_vector();
        const auto scale = lease_vector();
        vbroadcastss(scale, dword[to_ + terms_ + 4]);
        vmovups(inverse, constant_bits(254 << 23));
        vpsubd(inverse, inverse, scale);
        return inverse;
    }

    void float_row() {
        const auto inverse = lease_inverse_scale(), predecessors = lease_vector();
        const register_tile_t terms = lease_zeros(), values = lease_zeros();
        for_each_vector(conf_.steps, [&](const RegExp &at, int first) {
            const int place = place_of(first);
            vmulps(values(place, 0), inverse, ptr[to_ + at]);
            vmovups(ptr[to_ + at], values(place, 0));
            take_predecessors(predecessors, values, first);
            vfnmadd231ps(terms(place, 0), values(place, 0), predecessors);
        });
        const auto as_float = [](int sign) { return std::bit_cast<uint32_t>(float(sign)); };
        for (int i = 0; i < period; ++i)
            vmulps(terms(i, 0), terms(i, 0), by_sign(i * vector_lanes(), period_steps(), as_float));
        store_term(0, total(terms));
    }

    // Writes x and the row's scale.
    void find_scale() {
        const register_tile_t squares = lease_zeros();
        const auto value = lease_vector(), factor = lease_vector();
        const auto scales = lease_argument(offsetof(args_t, channel_scales));
        for_each_vector(conf_.steps, [&](const RegExp &at, int first) {
            if (is_last(first)) {
                load_floats(*this, value, from_ + at, data_type_t::f32, last_lanes_);
                load_floats(*this, factor, scales + at, data_type_t::f32, last_lanes_);
                vmulps(value, value, factor);
            } else {
                vmovups(value, ptr[from_ + at]);
                vmulps(value, value, ptr[scales + at]);
            }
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
        add(from_, argument(offsetof(args_t, from_row_bytes)));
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
    lease_t<Reg64> to_ = lease_gpr(), terms_ = lease_argument(offsetof(args_t, terms));
};

} // namespace

kernel_t<pair_rows_args_t> fetch_pair_rows(cpu_isa isa, dot_t dot, int steps) {
    return fetch_kernel<pair_rows_t>(pair_rows_conf_t{base_isa(isa), dot, steps});
}

} // namespace kiln::impl::x64
