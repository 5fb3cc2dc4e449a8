// Convolution, deconvolution and the backward-data of both, on generated code.
#pragma once

#include "common/problem/plan.hpp"
#include "cpu/x64/machine/machine.hpp"

namespace kiln::impl::x64 {

// Plans the algorithm that comes in this place for the layer; place 0 is the best. It replaces the
// descriptor's `any` layouts and convolution_auto.
plan_t plan_convolution(conv_desc_t &desc, const attributes_t &attributes, const machine_t &machine,
                        int place = 0);

// The candidates of the implementation list.
template <int place = 0>
plan_t jit_convolution(conv_desc_t &desc, const attributes_t &attributes) {
    return plan_convolution(desc, attributes, this_machine(attributes.max_threads), place);
}

} // namespace kiln::impl::x64
