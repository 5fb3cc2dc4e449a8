// Seeded layouts of tensors, and packings of weights.
#pragma once

#include <numeric>

#include "common/tensor/tensor.hpp"
#include "copy/elements.hpp"

namespace kiln::impl::x64 {

// Gives the axes a random order, perhaps with blocks or gaps. Returns the elements of the buffer.
inline dim_t lay_out(random_t &random, tensor_t &tensor) {
    dim_t stride = 1;
    dims_t blocks;
    blocks.fill(1);
    tensor.layout = layout_t::strided;
    tensor.inner_blocks = random.one_in(3) ? int(random.between(1, 3)) : 0;
    for (int i = 0; i < tensor.inner_blocks; ++i) {
        tensor.inner_axes[i] = random.between(0, std::min(2, tensor.ndims - 1));
        tensor.inner_sizes[i] = random.one_of({2, 3, 4, 4, 8});
        blocks[tensor.inner_axes[i]] *= tensor.inner_sizes[i];
        stride *= tensor.inner_sizes[i];
    }
    std::vector<int> order(tensor.ndims);
    std::iota(order.rbegin(), order.rend(), 0);
    if (random.one_in(2)) std::shuffle(order.begin(), order.end(), random.engine());
    for (const int axis : order) {
        tensor.padded_dims[axis] = round_up(tensor.dims[axis], blocks[axis]);
        if (tensor.inner_blocks == 0 && random.one_in(12)) ++stride;
        tensor.strides[axis] = stride;
        stride *= tensor.padded_dims[axis] / blocks[axis];
    }
    return stride;
}

// The sizes and type of weights [group][two channel axes][h][w].
inline tensor_t random_weights(random_t &random) {
    using enum detail::data_type;
    const bool many_taps = random.one_in(10), many_groups = random.one_in(3);
    const auto channels = [&] { return random.between(1, many_taps || many_groups ? 4 : 70); };
    const auto taps = [&] { return many_taps ? random.between(9, 14) : random.between(1, 3); };
    tensor_t weights;
    weights.ndims = 5;
    weights.type = random.one_of({f32, bf16, f16, s8, s8, s8});
    weights.dims = {random.between(1, many_groups ? 20 : 2), channels(), channels(), taps(),
                    taps()};
    return weights;
}

inline packing_t random_packing(random_t &random, const tensor_t &weights) {
    const bool is_s8 = weights.type == data_type_t::s8;
    packing_t packing{.n_axis = int(random.between(1, 2))};
    packing.k_axis = 3 - packing.n_axis;
    packing.groups = weights.dims[0];
    packing.n = weights.dims[packing.n_axis];
    packing.k = weights.dims[packing.k_axis];
    packing.taps = weights.dims[3] * weights.dims[4];
    packing.element = is_s8 && random.one_in(2) ? s16 : weights.type;
    packing.v = random.one_in(4) ? 1 : 4 / size_of(packing.element);
    packing.n_block = random.one_of({8, 16, 24, 32, 48, 64});
    packing.k_multiple = packing.v * random.one_of({1, 1, 16});
    packing.merged_groups = random.one_in(3);
    packing.folded_taps = random.one_in(3);
    packing.has_sums = is_s8 && !random.one_in(4);
    return packing;
}

} // namespace kiln::impl::x64
