// The loops of a kernel over rows and columns whose numbers are known at run time only.
#pragma once

#include <functional>
#include <vector>

#include "cpu/x64/jit/vector_io.hpp"

namespace kiln::impl::x64 {

// Rows shorter than a wide strip share a tile, so many at a time, in strips of these widths.
constexpr int short_rows = 4, wide_strip = 8;
inline std::vector<int> strips_of_short_rows(cpu_isa isa) {
    return has_avx512(isa) ? std::vector{4, 2, 1} : std::vector{2, 1};
}

// Orders of the four parts of a shuffle.
constexpr uint8_t swap_halves = 0b01001110, swap_neighbours = 0b10110001;

class strips_t {
public:
    strips_t(jit_generator &g, const Address &first, const Address &count)
        : g_(g), first_(first), count_(count), column_(g.lease_gpr()), left_(g.lease_gpr()),
          tail_count_(remainder(g, count)), tail_(g, tail_count_) {}

    // The first column of the strip that a body is given.
    const Reg64 &column() const { return column_; }

    // Sets all bits in the lanes that the last vector lacks, and clears the others.
    void mark_missing_lanes(const Vmm &to) const {
        g_.vmovd(xmm_of(to), tail_count_.cvt32());
        g_.vpbroadcastd(to, xmm_of(to));
        g_.vpsubd(to, to,
                  g_.constant_table({1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16}));
        g_.vpsrad(to, to, 31);
    }

    // Emits body(vectors, last_lanes) for strips of each width in turn, down to one vector, and
    // then for a partial vector.
    void for_each(const std::vector<int> &widths,
                  const std::function<void(int, const lanes_t &)> &body) {
        g_.mov(column_, first_);
        g_.mov(left_, count_);
        for (const int vectors : widths) {
            const int columns = vectors * g_.vector_lanes();
            g_.loop_while(
                condition_t::greater_equal, [&] { g_.cmp(left_, columns); },
                [&] {
                    body(vectors, {});
                    g_.add(column_, columns);
                    g_.sub(left_, columns);
                });
        }
        g_.test(left_, left_);
        g_.when(condition_t::not_equal, [&] { body(1, tail_); });
    }

private:
    static lease_t<Reg64> remainder(jit_generator &g, const Address &count) {
        auto lanes = g.lease_gpr();
        g.mov(lanes, count);
        g.and_(lanes, g.vector_lanes() - 1);
        return lanes;
    }

    jit_generator &g_;
    Address first_, count_;
    lease_t<Reg64> column_, left_, tail_count_;
    lanes_t tail_;
};

// Emits body(rows, first row, offsets) for tiles of `tile_rows` rows, and then for single ones.
// `offsets` is the place of a dim_t for each row of the tile: its number times `row_stride`.
inline void for_each_row_tile(jit_generator &g, const Address &count, const Address &row_stride,
                              int tile_rows,
                              const std::function<void(int, const Reg64 &, const RegExp &)> &body) {
    const auto row = g.lease_gpr(), rows_left = g.lease_copy(count);
    const RegExp offsets = g.reserve_stack(8 * tile_rows);
    const auto set_offsets = [&](int rows) {
        const auto offset = g.lease_copy(row);
        g.imul(offset, row_stride);
        for (int i = 0; i < rows; ++i) {
            if (i > 0) g.add(offset, row_stride);
            g.mov(g.qword[offsets + 8 * i], offset);
        }
    };
    const auto in_tiles_of = [&](int rows) {
        g.loop_while(
            condition_t::greater_equal, [&] { g.cmp(rows_left, rows); },
            [&] {
                set_offsets(rows);
                body(rows, row, offsets);
                g.add(row, rows);
                g.sub(rows_left, rows);
            });
    };
    g.xor_(row, row);
    if (tile_rows > 1) in_tiles_of(tile_rows);
    in_tiles_of(1);
}

// Calls combine() so that each 128 bits of `all` meet all the others, which come in `other`.
inline void combine_quarters(jit_generator &g, const Vmm &all, const Vmm &other,
                             const std::function<void()> &combine) {
    if (!g.is_avx512()) {
        g.vperm2f128(ymm_of(other), ymm_of(all), all, 1);
        return combine();
    }
    for (const uint8_t order : {swap_halves, swap_neighbours}) {
        g.vshuff32x4(zmm_of(other), zmm_of(all), all, order);
        combine();
    }
}

} // namespace kiln::impl::x64
