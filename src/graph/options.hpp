// The options that users of a front end may set, by name. All front ends take the same ones.
#pragma once

#include <map>

#include "graph/graph.hpp"

namespace kiln::graph {

// Refuses an unknown name or value, and says which are accepted.
options_t parse_options(const std::map<std::string, std::string> &given);

} // namespace kiln::graph
