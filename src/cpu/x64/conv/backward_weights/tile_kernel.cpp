// The AMX kernel, which sums blocks of 32 by 32 in four tiles.
#include <cstddef>

#include "cpu/x64/conv/backward_weights/kernels.hpp"
#include "cpu/x64/jit/amx_tiles.hpp"
#include "cpu/x64/jit/vector_io.hpp"

namespace kiln::impl::x64::backward_weights {
namespace {

constexpr int side = max_tile_rows, line = max_tile_row_bytes;

// All tiles are full. Rows and columns past the end hold anything: they reach only sums that are
// dropped on the way from the stack to their place.
class tile_kernel_t : public jit_generator {
public:
    using args_t = panel_args_t;

    explicit tile_kernel_t(const panel_conf_t &conf)
        : jit_generator("backward_weights_tiles", conf.isa, sizeof(args_t)),
          columns_(vectors_for(conf.columns)), last_lanes_(last_lanes_of(*this, conf.columns)) {}

    void generate() {
        mov(panel_stride_, 2 * line);
        do_while(condition_t::greater, [&] {
            cmp(rows_left_, side);
            when(
                condition_t::greater, [&] { multiply(2); }, [&] { multiply(1); });
            add_to_sums();
            imul(x_, x_stride_, 2 * side);
            add(argument(offsetof(args_t, x)), x_);
            sub(rows_left_, 2 * side);
        });
    }

private:
    static Tmm sum_tile(int row, int column) { return Tmm(2 * row + column); }
    static Tmm x_tile(int row) { return Tmm(4 + row); }
    static Tmm y_tile(int column) { return Tmm(6 + column); }

    void multiply(int rows) {
        for (int i = 0; i < rows * columns_; ++i) tilezero(sum_tile(i / columns_, i % columns_));
        const auto steps = lease_argument(offsetof(args_t, walk)), lower_x = lease_gpr();
        const auto y = lease_argument(offsetof(args_t, y));
        mov(x_, argument(offsetof(args_t, x)));
        imul(lower_x, x_stride_, side);
        add(lower_x, x_);
        test(steps, steps);
        when(condition_t::not_equal, [&] {
            loop(steps, [&] {
                step(rows, {x_, lower_x}, y);
                add(x_, line);
                add(lower_x, line);
                add(y, side * 2 * line);
            });
        });
        for (int row = 0; row < rows; ++row)
            for (int column = 0; column < columns_; ++column)
                tilestored(ptr[block_ + panel_stride_ + (row * side * 2 + column) * line],
                           sum_tile(row, column));
    }

    void step(int rows, const std::array<Reg64, 2> &x, const Reg64 &y) {
        for (int row = 0; row < rows; ++row) {
            tileloadd(x_tile(row), ptr[x[row] + x_stride_]);
            for (int column = 0; column < columns_; ++column) {
                if (row == 0) tileloadd(y_tile(column), ptr[y + panel_stride_ + column * line]);
                tdpbf16ps(sum_tile(row, column), x_tile(row), y_tile(column));
            }
        }
    }

    void add_to_sums() {
        const auto rows = lease_gpr(), from = lease_gpr();
        const auto sum = lease_vector();
        mov(rows, 2 * side);
        cmp(rows_left_, rows);
        cmovl(rows, rows_left_);
        lea(from, ptr[block_]);
        const auto add_rows = [&](const auto &load) {
            loop(rows, [&] {
                for (int column = 0; column < columns_; ++column) {
                    const lanes_t &lanes = column == columns_ - 1 ? last_lanes_ : all_lanes_;
                    load(sums_ + column * line, lanes, ptr[from + column * line]);
                    store_floats(*this, sums_ + column * line, sum, data_type_t::f32, lanes);
                }
                add(from, panel_stride_);
                add(sums_, argument(offsetof(args_t, sums_row_stride)));
            });
        };
        const auto with_old = [&](const RegExp &old, const lanes_t &lanes, const Address &block) {
            load_floats(*this, sum, old, data_type_t::f32, lanes);
            vaddps(sum, sum, block);
        };
        const auto alone = [&](const RegExp &, const lanes_t &, const Address &block) {
            vmovaps(sum, block);
        };
        cmp(argument(offsetof(args_t, overwrite)), 0);
        when(
            condition_t::equal, [&] { add_rows(with_old); }, [&] { add_rows(alone); });
    }

    const int columns_; // of tiles
    const lanes_t all_lanes_, last_lanes_;
    const RegExp block_ = reserve_stack(2 * side * 2 * line);
    const lease_t<Reg64> x_ = lease_gpr(), panel_stride_ = lease_gpr();
    const lease_t<Reg64> x_stride_ = lease_argument(offsetof(args_t, x_row_stride));
    const lease_t<Reg64> rows_left_ = lease_argument(offsetof(args_t, rows));
    const lease_t<Reg64> sums_ = lease_argument(offsetof(args_t, sums));
};

} // namespace

kernel_t<panel_args_t> fetch_tile_kernel(const panel_conf_t &conf) {
    return fetch_kernel<tile_kernel_t>(conf);
}

} // namespace kiln::impl::x64::backward_weights
