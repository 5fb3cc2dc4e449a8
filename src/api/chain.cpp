// Cuts the post-ops at each fused convolution, and checks each part as a convolution of its own.
#include "api/chain.hpp"

#include "api/fusion.hpp"

namespace kiln::impl {
namespace {

using post_kind_t = post_op_t::kind_t;
using masks_t = std::map<int, int>;

// The masks of one layer under the plain argument numbers. It reads its source as the layer before
// it wrote that.
masks_t masks_of_layer(const masks_t &all, int key, const chain_layer_t *before) {
    masks_t own;
    for (const auto &[of, mask] : all) {
        const int tensor = of & ~arg::depthwise(0);
        const int owner = of - tensor;
        supported(owner == 0 || tensor != arg::src, "the depthwise post-op reads its source with ",
                  "the scale and zero point of dst, and takes none for src");
        supported(tensor != arg::dst || mask == 0, "with a depthwise post-op the masks of dst ",
                  "must be 0, but one is ", mask);
        if (owner == key) own[tensor] = mask;
        if (before != nullptr && owner == before->key && tensor == arg::dst) own[arg::src] = mask;
    }
    return own;
}

// The convolution that reads `src`, and its parameters.
conv_desc_t following(const fused_convolution_t &fused, const tensor_t &src,
                      parameters_t &parameters) {
    const dim_t k = fused.kernel, s = fused.stride, from = src.dims[1];
    const dim_t to = fused.is_depthwise() ? from : fused.channels;
    const std::array<dim_t, 4> dst{src.dims[0], to, div_up(src.dims[2], s), div_up(src.dims[3], s)};
    const auto behind = [&](int axis) {
        return std::max((dst[axis] - 1) * s + k - fused.pad - src.dims[axis], -s);
    };
    parameters = {.prop = parameters.prop,
                  .strides = {s, s},
                  .dilations = {0, 0},
                  .padding_l = {fused.pad, fused.pad},
                  .padding_r = {behind(2), behind(3)}};
    const memory::dims weights =
        fused.is_depthwise() ? memory::dims{from, 1, 1, k, k} : memory::dims{to, from, 1, 1};
    return {.prop = parameters.prop,
            .alg = algorithm::convolution_direct,
            .src = src,
            .weights = any_tensor(weights, fused.weights),
            .bias =
                fused.bias == data_type_t::undef ? tensor_t{} : any_tensor({&to, 1}, fused.bias),
            .dst = any_tensor(dst, fused.dst)};
}

void require_chainable(const request_t &request, const conv_desc_t &first) {
    supported(!first.deconvolution && first.prop < prop_kind::backward && first.src.ndims == 4,
              "only a forward convolution with two spatial axes takes a depthwise post-op");
    supported(first.alg != algorithm::convolution_winograd, "Winograd takes no depthwise post-op");
    supported(request.attributes.padding == padding_mode::zeros,
              "with a depthwise post-op the padding mode must be zeros");
    require_fixed_tensor(arg::dst, first.dst);
    require_rank(arg::dst, first.dst, 4, 4);
    int depthwise = 0;
    bool needs_dst = false; // a sum reads dst, and prelu's slopes are counted on it
    for (const post_op_t &op : request.attributes.post_ops) {
        needs_dst |= op.kind == post_kind_t::sum || op.kind == post_kind_t::prelu;
        if (op.kind != post_kind_t::convolution) continue;
        supported(!needs_dst, "a sum or prelu must come after the depthwise post-op");
        depthwise += int(op.convolution.is_depthwise());
    }
    supported(depthwise <= 1, "a convolution takes one depthwise post-op, but has ", depthwise);
    for (const masks_t *masks :
         {&request.attributes.scale_masks, &request.attributes.zero_point_masks})
        supported(depthwise == 1 || masks->empty() || masks->rbegin()->first < arg::depthwise(0),
                  "there is no depthwise post-op to take the scales or zero points");
}

} // namespace

bool has_fused_convolution(const primitive_attr &attr) {
    const attr_state_t *state = attr.get(true);
    return state != nullptr && std::ranges::count(state->post_ops.chain, post_kind_t::convolution,
                                                  &post_op_t::kind) > 0;
}

chain_desc_t checked_chain(request_t &request, const conv_desc_t &first,
                           convolution_check_t check) {
    require_chainable(request, first);
    attributes_t &all = request.attributes;
    std::vector<post_op_t> &ops = all.post_ops;
    chain_desc_t chain;
    chain_layer_t layer{first, {}};
    request_t part = request;
    for (;;) {
        const auto begin = ops.begin() + layer.first_post_op;
        const auto end =
            std::ranges::find(begin, ops.end(), post_kind_t::convolution, &post_op_t::kind);
        tensor_t &dst = layer.desc.dst;
        if (end != ops.end())
            dst = any_tensor(dims_of(dst), dst.type).as_channels_last();
        else if (!first.dst.is_any())
            dst = with_layout_of(dst, first.dst);

        const chain_layer_t *before = chain.layers.empty() ? nullptr : &chain.layers.back();
        part.attributes.post_ops.assign(begin, end);
        part.attributes.scale_masks = masks_of_layer(all.scale_masks, layer.key, before);
        part.attributes.zero_point_masks = masks_of_layer(all.zero_point_masks, layer.key, before);
        check(part, layer.desc);
        supported(layer.desc.weights.type != data_type_t::u8,
                  "fused convolutions take no u8 weights");
        layer.desc.is_whole_image = false;
        layer.attributes = part.attributes;
        std::ranges::copy(part.attributes.post_ops, begin);
        if (before == nullptr) request.columns_per_group = part.columns_per_group;
        chain.layers.push_back(layer);
        if (end == ops.end()) break;

        const int index = int(end - ops.begin());
        layer = {.desc = following(end->convolution, dst, part.parameters),
                 .attributes = {},
                 .key =
                     end->convolution.is_depthwise() ? arg::depthwise(0) : arg::post_op(index, 0),
                 .first_post_op = index + 1};
    }
    // The framework repeats the first layer's values of a group, if its masks changed.
    const attributes_t &front = chain.layers.front().attributes;
    if (front.has_scales(arg::weights))
        all.scale_masks[arg::weights] = front.scale_mask(arg::weights);
    if (front.has_zero_points(arg::weights))
        all.zero_point_masks[arg::weights] = front.zero_point_mask(arg::weights);
    request.given.post_ops.chain = ops;
    return chain;
}

bool fusion_pays(dim_t between_bytes, dim_t weights_bytes, int threads) {
    // Each thread reads all weights for each band, so they must stay beside it in the cache. The
    // shares are from the blocks of MobileNetV2 on an Emerald Rapids, at batches of 1 and 8.
    const dim_t cache = chain_cache_bytes();
    return between_bytes > threads * cache / 8 && weights_bytes <= cache * 2 / 3;
}

} // namespace kiln::impl
