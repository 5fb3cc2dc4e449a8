// Decides which nodes of a model kiln takes, and gathers them into regions.
#pragma once

#include "ort.hpp"

namespace kiln::onnx {

struct partition_t {
    // Each becomes one node, so no path leaves a region and comes back to it.
    std::vector<std::vector<const OrtNode *>> regions;
    // The other nodes, each with the reason.
    std::vector<std::pair<Ort::ConstNode, std::string>> left;
};

partition_t partition(Ort::ConstGraph model);

} // namespace kiln::onnx
