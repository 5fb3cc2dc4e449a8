// The kernel that keeps a tile of sums in vector registers while it walks over pixels.
#include <cstddef>

#include "cpu/x64/backward_weights/kernels.hpp"
#include "cpu/x64/vector_io.hpp"

namespace kiln::impl::x64::backward_weights {
namespace {

using enum condition_t;
using enum data_type_t;

constexpr int float_bytes = 4;

// Xbyak wants this type for instructions that have no xmm form.
Ymm wide(const Vmm &v) { return Ymm(v.getIdx(), v.getKind(), int(v.getBit())); }

class vector_kernel_t : public jit_generator {
public:
    using args_t = panel_args_t;

    explicit vector_kernel_t(const panel_conf_t &conf)
        : jit_generator("backward_weights", conf.isa, sizeof(args_t)), conf_(conf),
          vectors_(int(div_up(conf.columns, conf.vector_columns))),
          last_columns_(conf.columns - (vectors_ - 1) * conf.vector_columns) {}

    void generate() {
        if (conf_.product == product_t::grouped) load_permutations();
        if (conf_.product == product_t::grouped || conf_.product == product_t::y_alone)
            return add_tile(conf_.tile_rows);

        const Address rows_left = argument(offsetof(args_t, rows));
        const auto rows = lease_gpr();
        do_while(greater, [&] {
            // The last two tiles share their rows, since a low tile cannot hide the latency.
            mov(rows, rows_left);
            cmp(rows, conf_.tile_rows);
            when(greater, [&] {
                inc(rows);
                shr(rows, 1);
                cmp(rows, conf_.tile_rows);
                when(greater, [&] { mov(rows, conf_.tile_rows); });
            });
            dispatch(rows, 1, conf_.tile_rows, [&](int count) { add_tile(count); });
            mov(x_, x_row_stride_);
            imul(x_, rows);
            add(argument(offsetof(args_t, x)), x_);
            sub(rows_left, rows);
        });
    }

private:
    using loop_t = walk_t::loop_t;

    // Row r gives each lane channel r of that lane's group.
    void load_permutations() {
        for (int row = 0; row < conf_.m; ++row) {
            std::array<uint32_t, 16> sources{};
            for (int lane = 0; lane < conf_.vector_columns; ++lane)
                sources[lane] = lane / conf_.n * conf_.m + row;
            vmovups(permutations_.emplace_back(lease_vector()), constant_table(sources));
        }
    }

    void add_tile(int rows) {
        const auto tile = lease_tile(rows, vectors_);
        for (const Vmm &sum : tile.all()) zero(sum);
        prefetch_sums(rows);
        mov(x_, argument(offsetof(args_t, x)));
        mov(y_, argument(offsetof(args_t, y)));
        cmp(loop_field(0, offsetof(loop_t, count)), 0);
        when(not_equal, [&] { walk(walk_t::depth - 1, tile); });
        store(tile);
    }

    Address loop_field(int level, size_t field) const {
        return argument(offsetof(args_t, walk) + level * sizeof(loop_t) + field);
    }

    void walk(int level, const register_tile_t &tile) {
        const auto counter = lease_gpr();
        mov(counter, loop_field(level, offsetof(loop_t, count)));
        if (level == 0) align_code(32);
        loop(counter, [&] {
            if (level == 0) {
                add_pixel(tile);
                add(x_, x_step_);
                add(y_, y_step_);
            } else {
                walk(level - 1, tile);
                add(x_, loop_field(level, offsetof(loop_t, x_step)));
                add(y_, loop_field(level, offsetof(loop_t, y_step)));
            }
        });
    }

    void add_pixel(const register_tile_t &tile) {
        if (conf_.product == product_t::outer || conf_.product == product_t::pairs)
            return add_outer_product(tile);
        const auto y = lease_vector();
        for (int column = 0; column < vectors_; ++column) {
            load_y(y, column);
            if (conf_.product == product_t::grouped) add_groups(tile, column, y);
            if (conf_.product == product_t::depthwise) add_taps(tile, column, y);
            if (conf_.product == product_t::y_alone) vaddps(tile(0, column), tile(0, column), y);
        }
    }

    void add_outer_product(const register_tile_t &tile) {
        const auto y = lease_tile(1, vectors_);
        const auto x = lease_vector();
        for (int column = 0; column < vectors_; ++column) load_y(y(0, column), column);
        for (int row = 0; row < tile.rows(); ++row) {
            vbroadcastss(x, dword[x_row(row)]);
            for (int column = 0; column < vectors_; ++column) {
                if (conf_.product == product_t::pairs)
                    vdpbf16ps(tile(row, column), y(0, column), x);
                if (conf_.product == product_t::outer)
                    vfmadd231ps(tile(row, column), y(0, column), x);
            }
        }
    }

    void add_groups(const register_tile_t &tile, int column, const Vmm &y) {
        const auto x = lease_vector(), spread = lease_vector();
        const int x_bytes = conf_.vector_columns / conf_.n * conf_.m * float_bytes;
        load_floats(*this, x, x_ + column * x_bytes, f32,
                    is_last(column) ? last_x_lanes_ : x_lanes_);
        for (int row = 0; row < tile.rows(); ++row) {
            vpermps(wide(spread), wide(permutations_[row]), x);
            vfmadd231ps(tile(row, column), spread, y);
        }
    }

    void add_taps(const register_tile_t &tile, int column, const Vmm &y) {
        const auto x = lease_vector();
        for (int row = 0; row < tile.rows(); ++row) {
            load_floats(*this, x, x_row(row) + column * vector_bytes(), f32, lanes(column));
            vfmadd231ps(tile(row, column), x, y);
        }
    }

    RegExp x_row(int row) const {
        if (conf_.product != product_t::depthwise || row == 0) return x_ + row * float_bytes;
        return x_ + x_row_stride_ * row;
    }

    bool is_last(int column) const { return column == vectors_ - 1; }
    const lanes_t &lanes(int column) const { return is_last(column) ? last_lanes_ : lanes_; }

    void load_y(const Vmm &to, int column) {
        const int offset = column * conf_.vector_columns * size_of(conf_.y_type);
        load_floats(*this, to, y_ + offset, conf_.y_type, lanes(column));
    }

    void prefetch_sums(int rows) {
        mov(y_, sums_);
        for (int row = 0; row < rows; ++row) {
            for (int offset = 0; offset < conf_.columns * float_bytes; offset += 64)
                prefetcht0(ptr[y_ + offset]);
            add(y_, argument(offsetof(args_t, sums_row_stride)));
        }
    }

    void store(const register_tile_t &tile) {
        const auto old = lease_vector();
        const auto for_each_sum = [&](const Reg64 &at, const auto &body) {
            for (int row = 0; row < tile.rows(); ++row) {
                for (int column = 0; column < vectors_; ++column)
                    body(tile(row, column), at + column * conf_.vector_columns * float_bytes,
                         lanes(column));
                add(at, argument(offsetof(args_t, sums_row_stride)));
            }
        };
        cmp(argument(offsetof(args_t, overwrite)), 0);
        when(equal, [&] {
            mov(y_, sums_);
            for_each_sum(y_, [&](const Vmm &sum, const RegExp &at, const lanes_t &live) {
                load_floats(*this, old, at, f32, live);
                vaddps(sum, sum, old);
            });
        });
        for_each_sum(sums_, [&](const Vmm &sum, const RegExp &at, const lanes_t &live) {
            store_floats(*this, at, sum, f32, live);
        });
    }

    const panel_conf_t conf_;
    const int vectors_, last_columns_;
    const lanes_t lanes_{*this, conf_.vector_columns}, last_lanes_{*this, last_columns_};
    const lanes_t x_lanes_{*this, conf_.vector_columns / conf_.n *conf_.m};
    const lanes_t last_x_lanes_{*this, last_columns_ / conf_.n *conf_.m};
    std::vector<lease_t<Vmm>> permutations_;

    const lease_t<Reg64> x_ = lease_gpr(), y_ = lease_gpr();
    const lease_t<Reg64> x_step_ =
        lease_argument(offsetof(args_t, walk) + offsetof(loop_t, x_step));
    const lease_t<Reg64> y_step_ =
        lease_argument(offsetof(args_t, walk) + offsetof(loop_t, y_step));
    const lease_t<Reg64> x_row_stride_ = lease_argument(offsetof(args_t, x_row_stride));
    const lease_t<Reg64> sums_ = lease_argument(offsetof(args_t, sums));
};

} // namespace

walk_t walk_over(const point_t &extent, const point_t &x_strides, const point_t &y_strides) {
    walk_t walk;
    int level = -1;
    dim_t x_end = 0, y_end = 0; // where the loops so far leave off
    for (int axis = width_axis; axis >= 0; --axis) {
        if (extent[axis] <= 0) return {{{{0}}}};
        if (extent[axis] == 1) continue;
        const dim_t x_step = x_strides[axis] - x_end, y_step = y_strides[axis] - y_end;
        if (level < 0 || x_step != 0 || y_step != 0) walk.loops[++level] = {1, x_step, y_step};
        walk.loops[level].count *= extent[axis];
        x_end = extent[axis] * x_strides[axis];
        y_end = extent[axis] * y_strides[axis];
    }
    return walk;
}

panel_kernels_t::panel_kernels_t(panel_conf_t conf, dim_t span_columns) : width_(conf.columns) {
    const auto fetch = conf.product == product_t::tiles
                           ? fetch_tile_kernel
                           : fetch_kernel<vector_kernel_t, panel_conf_t>;
    if (span_columns >= width_) whole_ = fetch(conf);
    conf.columns = int(span_columns % width_);
    if (conf.columns != 0) last_ = fetch(conf);
}

} // namespace kiln::impl::x64::backward_weights
