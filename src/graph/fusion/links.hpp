// The arithmetic of epilogues that end in int8.
#pragma once

#include "graph/net/net.hpp"

namespace kiln::graph {

link_t linear_link(double scale, double shift);
// Clips to the values of an int8 type.
link_t saturating_link(type_t type);

// Rewrites the epilogue of a node whose results are rounded to int8, so that it takes fewer
// instructions. Linear functions merge, with each other and with the scales of an int8 product, and
// saturation does the work of a last ReLU or clip. A result that is all but a tie may change by 1.
void shorten_epilogue(node_t *node);

} // namespace kiln::graph
