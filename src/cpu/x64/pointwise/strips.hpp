// The loop of a kernel over a run of columns whose length is known at run time only.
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

class strips_t {
public:
    strips_t(jit_generator &g, const Address &first, const Address &count)
        : g_(g), first_(first), count_(count), column_(g.lease_gpr()), left_(g.lease_gpr()),
          tail_count_(remainder(g, count)), tail_(g, tail_count_) {}

    // The first column of the strip that a body is given.
    const Reg64 &column() const { return column_; }
    const Reg64 &tail_count() const { return tail_count_; }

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

} // namespace kiln::impl::x64
