// A chain: 2D forward convolutions, each of which reads the result of the one before.
#pragma once

#include "common/problem/signature.hpp"

namespace kiln::impl {

struct chain_layer_t {
    // Between two layers, dst and src are one dense channels-last tensor that is never whole.
    conv_desc_t desc;
    attributes_t attributes;
    // The weights, bias and quantization of the layer have `key | id` for their argument numbers.
    int key = 0;
    int first_post_op = 0; // among those of the whole chain
};

struct chain_desc_t {
    algorithm alg = algorithm::convolution_direct;
    std::vector<chain_layer_t> layers;
};

signature_t signature_of(const chain_desc_t &desc);

} // namespace kiln::impl
