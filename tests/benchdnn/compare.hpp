// Holds an output against the reference's intervals.
#pragma once

#include "reference.hpp"

namespace benchdnn {

struct comparison_t {
    std::string mismatch; // how many elements are wrong, and the first few; empty if none is
    bool weak = false;    // most elements could have held anything
};

comparison_t compare(const tensor_t &output, const intervals_t &expected, const values_t &got);

} // namespace benchdnn
