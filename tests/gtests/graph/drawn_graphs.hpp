// Networks that are drawn at random, for a seeded test and for libFuzzer.
#pragma once

#include "graph/graph.hpp"

namespace kiln::graph::test {

// How the fused network, in random layouts, differs from the unfused one in f32; empty if it does
// not. `choices` decide the first operators, and the seed decides the rest and the data.
std::string try_drawn_graph(unsigned seed, std::span<const uint8_t> choices, precision_t precision);

} // namespace kiln::graph::test
