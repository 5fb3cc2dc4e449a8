// The tensors that a chain takes at execution.
#include "common/problem/chain.hpp"

namespace kiln::impl {

signature_t signature_of(const chain_desc_t &desc) {
    signature_t signature;
    signature.reads(arg::src, desc.layers.front().desc.src);
    signature.writes(arg::dst, desc.layers.back().desc.dst);
    for (const chain_layer_t &layer : desc.layers) {
        signature.reads(layer.key | arg::weights, layer.desc.weights);
        signature.reads(layer.key | arg::bias, layer.desc.bias);
    }
    return signature;
}

} // namespace kiln::impl
