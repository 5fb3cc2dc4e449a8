// The kernel that keeps a tile of sums in vector registers while it walks over pixels.
#include <cstddef>

#include "cpu/x64/conv/backward_weights/kernels.hpp"
#include "cpu/x64/jit/vector_io.hpp"

namespace kiln::impl::x64::backward_weights {
namespace {

using enum condition_t;

constexpr int outer_unroll = 4;

class vector_kernel_t : public jit_generator {
public:
    using args_t = panel_args_t;

    explicit vector_kernel_t(const panel_conf_t &conf)
        : jit_generator("backward_weights", conf.isa, sizeof(args_t)), conf_(conf),
          vectors_(int(div_up(conf.columns, conf.vector_columns))),
          last_columns_(conf.columns - (vectors_ - 1) * conf.vector_columns) {}

    void generate() {
        if (conf_.product == product_t::grouped) load_permutations();
        if (conf_.product == product_t::depthwise) {
            x_row_stride_.emplace(lease_argument(offsetof(args_t, x_row_stride)));
            x_height_stride_.emplace(lease_argument(offsetof(args_t, x_height_stride)));
        }
        loop(argument(offsetof(args_t, panels)), [&] {
            copy(x_tile_, argument(offsetof(args_t, x)));
            copy(sums_, argument(offsetof(args_t, sums)));
            add_panel();
            mov(x_, argument(offsetof(args_t, x_panel_stride)));
            add(argument(offsetof(args_t, x)), x_);
            add(argument(offsetof(args_t, y)), conf_.columns * size_of(conf_.y_type));
            add(argument(offsetof(args_t, sums)), conf_.columns * float_bytes);
        });
    }

private:
    using loop_t = walk_t::loop_t;

    void add_panel() {
        const Address all_rows = argument(offsetof(args_t, rows));
        if (conf_.product == product_t::grouped || conf_.product == product_t::y_alone)
            return add_tile(conf_.tile_rows, conf_.tile_rows);
        if (conf_.product == product_t::depthwise)
            return dispatch(all_rows, 1, depthwise_rows(tile_taps, tile_taps), [&](int code) {
                const int width = (code - 1) % tile_taps + 1;
                add_tile(int(div_up(code, tile_taps)) * width, width);
            });

        const auto rows_left = lease_argument(offsetof(args_t, rows));
        do_while(greater, [&] {
            // The last two tiles share their rows, since a low tile cannot hide the latency.
            mov(x_, rows_left);
            cmp(x_, conf_.tile_rows);
            when(greater, [&] {
                inc(x_);
                shr(x_, 1);
                cmp(x_, conf_.tile_rows);
                when(greater, [&] { mov(x_, conf_.tile_rows); });
            });
            sub(rows_left, x_);
            dispatch(x_, 1, conf_.tile_rows, [&](int rows) {
                add_tile(rows, rows);
                add(x_tile_, rows * float_bytes);
            });
            test(rows_left, rows_left);
        });
    }

    // Row r gives each lane channel r of that lane's group.
    void load_permutations() {
        for (int row = 0; row < conf_.m; ++row) {
            std::array<uint32_t, 16> sources{};
            for (int lane = 0; lane < conf_.vector_columns; ++lane)
                sources[lane] = lane / conf_.n * conf_.m + row;
            vmovups(permutations_.emplace_back(lease_vector()), constant_table(sources));
        }
    }

    // Only depthwise tiles have more than `width` rows: one run of them for each row of taps.
    void add_tile(int rows, int width) {
        const auto tile = lease_tile(rows, vectors_);
        tile_width_ = width;
        for (const Vmm &sum : tile.all()) zero(sum);
        if (conf_.product != product_t::depthwise) // its few sums stay in the cache
            for_each_sum(
                tile, [&](const Vmm &, const RegExp &at, const lanes_t &) { prefetcht0(ptr[at]); });
        mov(x_, x_tile_);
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
        if (level == 0) return walk_line(counter, tile);
        loop(counter, [&] {
            walk(level - 1, tile);
            add(x_, loop_field(level, offsetof(loop_t, x_step)));
            add(y_, loop_field(level, offsetof(loop_t, y_step)));
        });
    }

    void walk_line(const Reg64 &pixels, const register_tile_t &tile) {
        const auto x_ahead = lease_argument(offsetof(args_t, x_ahead));
        const auto one_pixel = [&] {
            if (conf_.product != product_t::depthwise) prefetch(x_ + x_ahead, y_);
            add_pixel(tile, x_ahead);
            add(x_, x_step_);
            add(y_, y_step_);
        };
        if (!is_outer()) {
            align_code(32);
            return loop(pixels, one_pixel);
        }
        sub(pixels, outer_unroll);
        when(greater_equal, [&] {
            const auto x_three_steps = lease_gpr(), y_three_steps = lease_gpr();
            lea(x_three_steps, ptr[x_step_ + x_step_ * 2]);
            lea(y_three_steps, ptr[y_step_ + y_step_ * 2]);
            const auto fetched = lease_gpr();
            align_code(32);
            do_while(greater_equal, [&] {
                if (conf_.prefetches_x != 0) lea(fetched, ptr[x_ + x_ahead]);
                for (int pixel = 0; pixel < outer_unroll; ++pixel) {
                    const auto at = [&](const Reg64 &first, const Reg64 &step, const Reg64 &three) {
                        return pixel == 0   ? RegExp(first)
                               : pixel == 3 ? first + three
                                            : first + step * pixel;
                    };
                    const RegExp y = at(y_, y_step_, y_three_steps);
                    prefetch(at(fetched, x_step_, x_three_steps), y);
                    add_outer_product(tile, at(x_, x_step_, x_three_steps), y);
                }
                lea(x_, ptr[x_ + x_step_ * outer_unroll]);
                lea(y_, ptr[y_ + y_step_ * outer_unroll]);
                sub(pixels, outer_unroll);
            });
        });
        add(pixels, outer_unroll);
        when(not_equal, [&] { loop(pixels, one_pixel); });
    }

    bool is_outer() const {
        return conf_.product == product_t::outer || conf_.product == product_t::dpbf16;
    }

    void prefetch(const RegExp &x_ahead, const RegExp &y) {
        const int x_bytes = is_outer() ? 1 : conf_.columns / conf_.n * conf_.m * float_bytes;
        const int y_bytes = conf_.columns * size_of(conf_.y_type);
        for (int at = 0; conf_.prefetches_x != 0 && at < x_bytes; at += 64)
            prefetcht1(ptr[x_ahead + at]);
        for (int at = 0; conf_.prefetches_y != 0 && at < y_bytes; at += 64)
            prefetcht1(ptr[y + std::max(y_bytes, 64) + at]);
    }

    void add_pixel(const register_tile_t &tile, const Reg64 &x_ahead) {
        if (conf_.product == product_t::depthwise) return add_taps(tile, x_ahead);
        if (is_outer()) return add_outer_product(tile, x_, y_);
        const auto y = lease_vector();
        for (int column = 0; column < vectors_; ++column) {
            load_y(y, y_, column);
            if (conf_.product == product_t::grouped) add_groups(tile, column, y);
            if (conf_.product == product_t::y_alone) vaddps(tile(0, column), tile(0, column), y);
        }
    }

    void add_outer_product(const register_tile_t &tile, const RegExp &x_at, const RegExp &y_at) {
        const auto y = load_y(y_at);
        const auto x = lease_vector();
        for (int row = 0; row < tile.rows(); ++row) {
            const auto multiply_add = [&](int column, const Operand &by) {
                if (conf_.product == product_t::dpbf16)
                    return vdpbf16ps(tile(row, column), y(0, column), by);
                vfmadd231ps(tile(row, column), y(0, column), by);
            };
            if (vectors_ == 1 && is_avx512()) {
                multiply_add(0, ptr_b[x_at + row * float_bytes]);
                continue;
            }
            vbroadcastss(x, dword[x_at + row * float_bytes]);
            for (int column = 0; column < vectors_; ++column) multiply_add(column, x);
        }
    }

    void add_groups(const register_tile_t &tile, int column, const Vmm &y) {
        const auto x = lease_vector(), spread = lease_vector();
        const int x_bytes = conf_.vector_columns / conf_.n * conf_.m * float_bytes;
        load_floats(*this, x, x_ + column * x_bytes, data_type_t::f32,
                    is_last(column) ? last_x_lanes_ : x_lanes_);
        for (int row = 0; row < tile.rows(); ++row) {
            vpermps(wide(spread), wide(permutations_[row]), x);
            vfmadd231ps(tile(row, column), spread, y);
        }
    }

    void add_taps(const register_tile_t &tile, const Reg64 &x_ahead) {
        const auto y = load_y(y_);
        const auto x = lease_vector();
        const auto lower = lease_gpr();
        for (int row = 0; row < tile.rows(); ++row) {
            const int down = row / tile_width_, across = row % tile_width_;
            if (down > 0 && across == 0) lea(lower, ptr[x_ + *x_height_stride_ * down]);
            const RegExp first = down > 0 ? RegExp(lower) : RegExp(x_);
            if (row == tile.rows() - 1)
                prefetch(first + x_ahead, y_); // the other rows have been read
            const RegExp tap = across > 0 ? first + *x_row_stride_ * across : first;
            for (int column = 0; column < vectors_; ++column) {
                const RegExp at = tap + column * vector_bytes();
                if (lanes(column).all()) {
                    vfmadd231ps(tile(row, column), y(0, column), ptr[at]);
                } else {
                    load_floats(*this, x, at, data_type_t::f32, lanes(column));
                    vfmadd231ps(tile(row, column), y(0, column), x);
                }
            }
        }
    }

    bool is_last(int column) const { return column == vectors_ - 1; }
    const lanes_t &lanes(int column) const { return is_last(column) ? last_lanes_ : lanes_; }

    void load_y(const Vmm &to, const RegExp &from, int column) {
        const int offset = column * conf_.vector_columns * size_of(conf_.y_type);
        load_floats(*this, to, from + offset, conf_.y_type, lanes(column));
    }

    register_tile_t load_y(const RegExp &from) {
        register_tile_t y = lease_tile(1, vectors_);
        for (int column = 0; column < vectors_; ++column) load_y(y(0, column), from, column);
        return y;
    }

    // Takes over x_ and y_, and leaves y_ at the row after the tile.
    template <typename body_t>
    void for_each_sum(const register_tile_t &tile, const body_t &body) {
        mov(x_, sums_);
        for (int row = 0; row < tile.rows(); ++row) {
            if (row % tile_width_ == 0) {
                if (row > 0) add(x_, argument(offsetof(args_t, sums_height_stride)));
                mov(y_, x_);
            }
            for (int column = 0; column < vectors_; ++column)
                body(tile(row, column), y_ + column * conf_.vector_columns * float_bytes,
                     lanes(column));
            add(y_, argument(offsetof(args_t, sums_row_stride)));
        }
    }

    void store(const register_tile_t &tile) {
        const auto old = lease_vector();
        cmp(argument(offsetof(args_t, overwrite)), 0);
        when(equal, [&] {
            for_each_sum(tile, [&](const Vmm &sum, const RegExp &at, const lanes_t &live) {
                load_floats(*this, old, at, data_type_t::f32, live);
                vaddps(sum, sum, old);
            });
        });
        for_each_sum(tile, [&](const Vmm &sum, const RegExp &at, const lanes_t &live) {
            store_floats(*this, at, sum, data_type_t::f32, live);
        });
        mov(sums_, y_);
    }

    const panel_conf_t conf_;
    const int vectors_, last_columns_;
    const lanes_t lanes_{*this, conf_.vector_columns}, last_lanes_{*this, last_columns_};
    const lanes_t x_lanes_{*this, conf_.vector_columns / conf_.n *conf_.m};
    const lanes_t last_x_lanes_{*this, last_columns_ / conf_.n *conf_.m};
    std::vector<lease_t<Vmm>> permutations_;

    int tile_width_ = 1; // of the tile being emitted

    const lease_t<Reg64> x_ = lease_gpr(), y_ = lease_gpr();
    const Address x_tile_ = stack_slot(), sums_ = stack_slot();
    const lease_t<Reg64> x_step_ =
        lease_argument(offsetof(args_t, walk) + offsetof(loop_t, x_step));
    const lease_t<Reg64> y_step_ =
        lease_argument(offsetof(args_t, walk) + offsetof(loop_t, y_step));
    std::optional<lease_t<Reg64>> x_row_stride_, x_height_stride_; // depthwise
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

span_kernels_t fetch_span_kernels(panel_conf_t conf, dim_t span_columns) {
    const auto fetch = [&](int columns) {
        conf.columns = columns;
        return conf.product == product_t::tiles ? fetch_tile_kernel(conf)
                                                : fetch_kernel<vector_kernel_t>(conf);
    };
    return {span_columns, conf.columns, fetch};
}

} // namespace kiln::impl::x64::backward_weights
