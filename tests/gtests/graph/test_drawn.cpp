// Seeded networks of all kinds of operator, fused against unfused.
#include <gtest/gtest.h>

#include "drawn_graphs.hpp"

namespace kiln::graph::test {
namespace {

TEST(drawn, networks_give_the_same_results_fused_and_in_any_layouts) {
    for (unsigned seed = 0; seed < 400; ++seed) {
        ASSERT_EQ(try_drawn_graph(seed, {}, precision_t::f32), "") << "seed " << seed;
        if (seed % 4 != 0) continue;
        ASSERT_EQ(try_drawn_graph(seed, {}, precision_t::bf16), "") << "bf16, seed " << seed;
    }
}

} // namespace
} // namespace kiln::graph::test
