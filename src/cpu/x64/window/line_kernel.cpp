// for each four rows
//     for each vector of columns
//         for each tap: load what the vector spans, permute it, and combine
#include "cpu/x64/window/line_kernel.hpp"

#include "cpu/x64/injectors/comparison.hpp"
#include "cpu/x64/pointwise/strips.hpp"

namespace kiln::impl::x64 {
namespace {

class line_kernel_t : public jit_generator {
public:
    using args_t = line_args_t;

    explicit line_kernel_t(const line_kernel_conf_t &conf)
        : jit_generator("line", conf.isa, sizeof(args_t)), conf_(conf),
          strips_(*this, argument(offsetof(args_t, matrix.first_column)),
                  argument(offsetof(args_t, matrix.columns))),
          table_(lease_gpr()) {}

    void generate() {
        imul(table_, argument(offsetof(args_t, matrix.first_column)), -4);
        add(table_, argument(offsetof(args_t, table)));
        for_each_row_tile(*this, argument(offsetof(args_t, matrix.rows)),
                          argument(offsetof(args_t, matrix.row_stride)), short_rows,
                          [&](int rows, const Reg64 &row, const RegExp &offsets) {
                              const auto first_row = lease_copy(row);
                              imul(first_row, argument(offsetof(args_t, row_bytes)));
                              add(first_row, argument(offsetof(args_t, rows)));
                              strips_.for_each({1}, [&](int, const lanes_t &lanes) {
                                  const auto results = lease_tile(rows, 1);
                                  combine_taps(results, first_row);
                                  if (conf_.combination == combination_t::average)
                                      divide(results, row);
                                  emit_epilogue(*this, conf_.epilogue, results,
                                                {argument(offsetof(args_t, matrix.values)), offsets,
                                                 8, strips_.column(), lanes, &row});
                              });
                          });
    }

private:
    // The place of one tap in each row of a tile.
    struct cursor_t {
        lease_t<Reg64> tap, row_bytes, spare;
        lease_t<Vmm> is_second; // on AVX2, its sign says in which of two vectors a lane's tap lies
        lease_t<Vmm> offsets; // leased last, as QEMU 7 ignores the index of a gather if it is ymm4
    };

    Address of_columns(size_t member) { return ptr[table_ + strips_.column() * 4 + member]; }
    Address weights(int tap) {
        return of_columns(offsetof(line_table_t, weights) +
                          tap * sizeof(float) * line_table_t::max_columns);
    }

    void combine_taps(const register_tile_t &results, const Reg64 &first_row) {
        const cursor_t at{lease_gpr(), lease_argument(offsetof(args_t, row_bytes)), lease_gpr(),
                          lease_vector(), lease_vector()};
        mov(at.tap.cvt32(), of_columns(offsetof(line_table_t, starts)));
        lea(at.tap, ptr[first_row + at.tap * 4]);
        if (conf_.reading != reading_t::in_order)
            vmovups(at.offsets, of_columns(offsetof(line_table_t, offsets)));
        if (conf_.reading == reading_t::two_vectors && !is_avx512())
            vpslld(at.is_second, at.offsets, 28);
        for (int row = 0; row < results.rows(); ++row) read(results(row, 0), at, row);
        if (conf_.combination == combination_t::only_tap) return;
        if (conf_.combination == combination_t::weighted_sum) return add_second_tap(results, at);

        const auto taps_left = lease_argument(offsetof(args_t, taps));
        const auto x = lease_vector();
        loop_while(
            condition_t::not_equal, [&] { dec(taps_left); },
            [&] {
                add(at.tap, argument(offsetof(args_t, tap_bytes)));
                for (int row = 0; row < results.rows(); ++row) {
                    read(x, at, row);
                    if (conf_.combination == combination_t::maximum)
                        emit_extreme(*this, extreme_t::maximum, results(row, 0), x);
                    else
                        vaddps(results(row, 0), results(row, 0), x);
                }
            });
    }

    // A tap of weight 0 is left out, as it may hold anything.
    void add_second_tap(const register_tile_t &results, const cursor_t &at) {
        const auto x = lease_vector(), weight = lease_vector();
        vmovups(weight, weights(1));
        const comparison_t has_tap(*this, weight, predicate_t::not_equal, constant(0));
        add(at.tap, argument(offsetof(args_t, tap_bytes)));
        for (int row = 0; row < results.rows(); ++row) {
            read(x, at, row);
            has_tap.value_or_zero(x, x);
            vmulps(results(row, 0), results(row, 0), weights(0));
            vfmadd231ps(results(row, 0), x, weight);
        }
    }

    // The rows of a tile are read in order.
    void read(const Vmm &to, const cursor_t &at, int row) {
        const bool is_gathered = conf_.reading == reading_t::gathered;
        if (row == 1) lea(at.spare, ptr[at.tap + at.row_bytes]);
        if (row > 1 && is_gathered) add(at.spare, at.row_bytes);
        const RegExp start = row == 0                  ? RegExp(at.tap)
                             : row == 1 || is_gathered ? RegExp(at.spare)
                                                       : at.spare + at.row_bytes * (row - 1);
        if (is_gathered) return gather(to, start + at.offsets * 4);
        if (conf_.reading == reading_t::in_order) return vmovups(to, ptr[start]);
        if (conf_.reading == reading_t::two_vectors && is_avx512()) {
            vmovups(to, ptr[start]);
            return vpermt2ps(to, at.offsets, ptr[start + vector_bytes()]);
        }
        vpermps(wide(to), wide(at.offsets), ptr[start]);
        if (conf_.reading == reading_t::one_vector) return;
        const auto second = lease_vector();
        vpermps(wide(second), wide(at.offsets), ptr[start + vector_bytes()]);
        vblendvps(to, to, second, at.is_second);
    }

    void gather(const Vmm &to, const RegExp &from) {
        zero(to);
        if (is_avx512()) {
            const auto all = lease_mask();
            kxnorw(all, k0, k0);
            return vgatherdps(to | all, ptr[from]);
        }
        const auto all = lease_vector();
        vpcmpeqd(all, all, all);
        vgatherdps(to, ptr[from], all);
    }

    void divide(const register_tile_t &results, const Reg64 &first_row) {
        const auto of_column = lease_vector(), divisor = lease_vector();
        vbroadcastss(of_column, dword[argument_address(offsetof(args_t, divisor))]);
        vmulps(of_column, of_column, weights(0));
        const auto taps = lease_gpr();
        imul(taps, first_row, sizeof(pixel_taps_t));
        add(taps, argument(offsetof(args_t, row_taps)));
        for (int row = 0; row < results.rows(); ++row) {
            vbroadcastss(divisor,
                         dword[taps + row * sizeof(pixel_taps_t) + offsetof(taps_t, weights)]);
            vmulps(divisor, divisor, of_column);
            vdivps(results(row, 0), results(row, 0), divisor);
        }
    }

    line_kernel_conf_t conf_;
    strips_t strips_;
    lease_t<Reg64> table_; // moved so that the whole tensor's columns index it
};

} // namespace

kernel_t<line_args_t> fetch_line_kernel(const line_kernel_conf_t &conf) {
    return fetch_kernel<line_kernel_t>(conf);
}

} // namespace kiln::impl::x64
