// Where the slots are rows:                  Where they are columns:
//     for each four rows                         for each strip of columns
//         for each pass                              for each pass
//             for each vector of the rows                for each row
//                 add its terms to four totals               add its terms to the strip's totals
//             combine the lanes of each total
// Exponentials take two passes, of which the second finds its values in the cache. The first pass
// of moments reads only a few values.
#include "cpu/x64/rows/statistic_kernel.hpp"

#include <cfloat>
#include <cmath>

#include "cpu/x64/injectors/eltwise.hpp"
#include "cpu/x64/injectors/transcendental.hpp"
#include "cpu/x64/pointwise/strips.hpp"

namespace kiln::impl::x64 {
namespace {

class statistic_kernel_t : public jit_generator {
public:
    using args_t = statistic_args_t;

    explicit statistic_kernel_t(const statistic_conf_t &conf)
        : jit_generator("statistic", conf.isa, sizeof(args_t)), conf_(conf),
          strips_(*this, argument(offsetof(args_t, first_column)),
                  argument(offsetof(args_t, columns))),
          row_(lease_gpr()) {}

    void generate() { slots_are_rows() ? measure_rows() : measure_columns(); }

private:
    using enum statistic_t;

    // A pass calls its body once for each step, with the address of the next values of each total.
    using body_t = std::function<void(const std::vector<RegExp> &, const lanes_t &)>;
    // All values, or only those that give a centre.
    enum class reach_t { all, centre };
    using pass_t = std::function<void(reach_t, const body_t &)>;

    bool slots_are_rows() const { return conf_.slots == slots_t::rows; }
    bool has_two_passes() const {
        return conf_.statistic == moments || conf_.statistic == exponentials;
    }

    // What leaves the total of the first pass as it is.
    float neutral() const {
        if (conf_.statistic == maximum || conf_.statistic == exponentials) return -INFINITY;
        return conf_.statistic == minimum ? INFINITY : conf_.statistic == product ? 1 : 0;
    }

    void measure_rows() {
        const Vmm &fix = tail_fix_.emplace(lease_vector());
        strips_.mark_missing_lanes(fix);
        if (conf_.statistic != moments) vandps(fix, fix, constant(neutral()));
        std::vector<lease_t<Reg64>> rows;
        rows.reserve(rows_together);
        for (int i = 0; i < rows_together; ++i) rows.push_back(lease_gpr());
        xor_(row_, row_);
        do_while(condition_t::less, [&] {
            for (int i = 0; i < rows_together; ++i) { // the last row stands in for those beyond it
                lea(rows[i], ptr[row_ + i]);
                cmp(rows[i], argument(offsetof(args_t, rows)));
                cmovge(rows[i], row_);
                imul(rows[i], argument(offsetof(args_t, row_bytes)));
                add(rows[i], argument(offsetof(args_t, src)));
            }
            measure(rows_together,
                    [&](reach_t reach, const body_t &body) { pass_along(rows, reach, body); });
            add(row_, rows_together);
            cmp(row_, argument(offsetof(args_t, rows)));
        });
    }

    void pass_along(const std::vector<lease_t<Reg64>> &rows, reach_t reach, const body_t &body) {
        const int size = size_of(conf_.src);
        const auto places = [&](const RegExp &offset) {
            std::vector<RegExp> at;
            at.reserve(rows.size());
            for (const Reg64 &row : rows) at.push_back(row + offset);
            return at;
        };
        const auto whole_rows = [&] {
            strips_.for_each({1}, [&](int, const lanes_t &lanes) {
                body(places(strips_.column() * size), lanes);
            });
        };
        if (reach != reach_t::centre) return whole_rows();
        cmp(argument(offsetof(args_t, columns)), centre_of_a_row);
        when(condition_t::less, whole_rows, [&] {
            for (int column = 0; column < centre_of_a_row; column += vector_lanes())
                body(places(RegExp(column * size)), {});
        });
    }

    void measure_columns() {
        const bool is_light = !has_two_passes() && conf_.statistic != sum_of_powers;
        const std::vector widths = is_light ? std::vector{8, 4, 2, 1} : std::vector{4, 2, 1};
        const int size = size_of(conf_.src);
        strips_.for_each(widths, [&](int vectors, const lanes_t &lanes) {
            measure(vectors, [&](reach_t reach, const body_t &body) {
                const auto row = lease_argument(offsetof(args_t, src));
                lea(row, ptr[row + strips_.column() * size]);
                std::vector<RegExp> at;
                at.reserve(vectors);
                for (int i = 0; i < vectors; ++i) at.push_back(row + i * vector_lanes() * size);
                mov(row_, argument(offsetof(args_t, rows)));
                if (reach == reach_t::centre) {
                    cmp(row_, centre_of_a_column);
                    when(condition_t::greater, [&] { mov(row_, centre_of_a_column); });
                }

                loop(row_, [&] {
                    body(at, lanes);
                    add(row, argument(offsetof(args_t, row_bytes)));
                });
            });
        });
    }

    void measure(int width, const pass_t &pass) {
        const auto totals = lease_tile(1, width);
        // Under a finite maximum, -∞ has the exponential 0 even where all values are -∞.
        for (const Vmm &total : totals.all())
            vmovaps(total, constant(conf_.statistic == exponentials ? -FLT_MAX : neutral()));
        pass(conf_.statistic == moments ? reach_t::centre : reach_t::all,
             [&](const std::vector<RegExp> &at, const lanes_t &lanes) {
                 const eltwise_t power = make_eltwise(algorithm::eltwise_pow, 1,
                                                      std::bit_cast<float>(conf_.power_bits));
                 const int spares = conf_.statistic == sum_of_powers ? spare_groups(power) : 0;
                 in_groups(at, lanes, spares, [&](const group_t &x, int first) {
                     if (conf_.statistic == sum_of_magnitudes || spares > 0) x.absolute(x);
                     if (spares > 0) emit_eltwise(power, x);
                     for (int i = 0; i < x.size(); ++i)
                         if (conf_.statistic == sum_of_squares)
                             vfmadd231ps(totals(0, first + i), x[i], x[i]);
                         else
                             combine(conf_.statistic, totals(0, first + i), x[i]);
                 });
             });
        combine_lanes(conf_.statistic, totals);
        if (conf_.statistic == moments) {
            const auto inverse = lease_vector();
            vbroadcastss(inverse, dword[argument_address(offsetof(args_t, centre_weight))]);
            for (int i = 0; i < (slots_are_rows() ? 1 : width); ++i)
                vmulps(totals(0, i), totals(0, i), inverse);
        }
        store(0, totals);
        if (!has_two_passes()) return;
        for (int i = width - 1; i >= 0 && slots_are_rows(); --i)
            vpermilps(totals(0, i), totals(0, 0), uint8_t(i * 0b01010101));
        measure_deviations(totals, pass);
    }

    void measure_deviations(const register_tile_t &centres, const pass_t &pass) {
        const bool is_moments = conf_.statistic == moments;
        const int width = centres.columns();
        const auto sums = lease_tile(1, width), squares = lease_tile(is_moments ? 1 : 0, width);
        for (const register_tile_t *tile : {&sums, &squares})
            for (const Vmm &total : tile->all()) zero(total);
        pass(reach_t::all, [&](const std::vector<RegExp> &at, const lanes_t &lanes) {
            in_groups(at, lanes, is_moments ? 0 : 2, [&](const group_t &x, int first) {
                for (int i = 0; i < x.size(); ++i) vsubps(x[i], x[i], centres(0, first + i));
                if (!is_moments) emit_exp(x);
                for (int i = 0; i < x.size(); ++i) {
                    if (is_moments && tail_fix_ && !lanes.all()) vandnps(x[i], *tail_fix_, x[i]);
                    vaddps(sums(0, first + i), sums(0, first + i), x[i]);
                    if (is_moments) vfmadd231ps(squares(0, first + i), x[i], x[i]);
                }
            });
        });
        combine_lanes(sum, sums);
        store(1, sums);
        if (!is_moments) return;
        combine_lanes(sum, squares);
        store(2, squares);
    }

    // Loads the vectors of a step, as many at once as leave `spares` registers for each, and calls
    // use(vectors, the number of the first).
    void in_groups(const std::vector<RegExp> &at, const lanes_t &lanes, int spares,
                   const std::function<void(const group_t &, int)> &use) {
        const int count = int(at.size());
        const int size = spares == 0 ? 1 : std::max((free_vectors() - 1) / (1 + spares), 1);
        for (int first = 0; first < count; first += size) {
            const auto x = lease_tile(1, std::min(size, count - first));
            for (int i = 0; i < x.columns(); ++i) {
                load_floats(*this, x(0, i), at[first + i], conf_.src, lanes);
                if (tail_fix_ && !lanes.all() && neutral() != 0)
                    vorps(x(0, i), x(0, i), *tail_fix_);
            }
            use(group_t(*this, x.all()), first);
        }
    }

    void combine(statistic_t statistic, const Vmm &total, const Vmm &x) {
        switch (statistic) {
        case product: return vmulps(total, total, x);
        case maximum: return emit_extreme(*this, extreme_t::maximum, total, x);
        case minimum: return emit_extreme(*this, extreme_t::minimum, total, x);
        case exponentials: return vmaxps(total, x, total); // a NaN shows in the second pass
        default: return vaddps(total, total, x);
        }
    }

    // For four rows, leaves their results in each 128 bits of the first vector.
    void combine_lanes(statistic_t statistic, const register_tile_t &totals) {
        if (!slots_are_rows()) return;
        const auto other = lease_vector();
        for (const int i : {0, 2}) {
            vunpckhps(other, totals(0, i), totals(0, i + 1));
            vunpcklps(totals(0, i), totals(0, i), totals(0, i + 1));
            combine(statistic, totals(0, i), other);
        }
        const Vmm &all = totals(0, 0);
        vunpckhpd(other, all, totals(0, 2));
        vunpcklpd(all, all, totals(0, 2));
        combine(statistic, all, other);
        combine_quarters(*this, all, other, [&] { combine(statistic, all, other); });
    }

    void store(int result, const register_tile_t &totals) {
        const auto to = lease_argument(offsetof(args_t, results) + result * sizeof(float *));
        if (slots_are_rows()) return vmovups(ptr[to + row_ * 4], xmm_of(totals(0, 0)));
        for (int i = 0; i < totals.columns(); ++i)
            vmovups(ptr[to + strips_.column() * 4 + i * vector_bytes()], totals(0, i));
    }

    statistic_conf_t conf_;
    strips_t strips_;
    lease_t<Reg64> row_;
    // Zero but in the lanes that the tail of a row lacks. There it is the neutral value, or for
    // moments all ones.
    std::optional<lease_t<Vmm>> tail_fix_;
};

} // namespace

kernel_t<statistic_args_t> fetch_statistic_kernel(const statistic_conf_t &conf) {
    return fetch_kernel<statistic_kernel_t>(conf);
}

} // namespace kiln::impl::x64
