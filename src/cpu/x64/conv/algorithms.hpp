// The list of the algorithms of convolution, and the choice among them.
#pragma once

#include "cpu/x64/conv/stage.hpp"

namespace kiln::impl::x64 {

struct algorithm_choice_t {
    const conv_algorithm_t *algorithm;
    dim_t variant;
};

// The algorithm that takes this place among those that may run the layer; place 0 is the best.
// Declines, with the reason of each, if there are not so many.
algorithm_choice_t choose_algorithm(const layer_t &layer, const machine_t &machine, int place);

} // namespace kiln::impl::x64
