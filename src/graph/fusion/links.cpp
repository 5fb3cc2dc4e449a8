#include "graph/fusion/links.hpp"

#include <algorithm>
#include <cmath>

#include "graph/net/compose.hpp"

namespace kiln::graph {
namespace {

using enum algorithm;

// A rising line moves in front of the clips at the end, where it may meet another.
void append_line(std::vector<link_t> &links, const link_t &line) {
    size_t at = links.size();
    for (; line.alpha > 0 && at > 0 && links[at - 1].function == eltwise_clip; --at)
        for (float *bound : {&links[at - 1].alpha, &links[at - 1].beta})
            *bound = float(double(*bound) * line.alpha + line.beta);
    if (at > 0 && links[at - 1].function == eltwise_linear)
        links[at - 1] = linear_link(double(links[at - 1].alpha) * line.alpha,
                                    double(links[at - 1].beta) * line.alpha + line.beta);
    else
        links.insert(links.begin() + dim_t(at), line);
}

void append_clip(std::vector<link_t> &links, const link_t &clip) {
    if (links.empty() || links.back().function != eltwise_clip) return links.push_back(clip);
    for (float *bound : {&links.back().alpha, &links.back().beta})
        *bound = std::clamp(*bound, clip.alpha, clip.beta);
}

void move_into_scales(node_t *product, const link_t &line) {
    net_t &net = *product->net;
    node_t *bias = product->operands[slot::bias];
    if (bias == nullptr && line.beta != 0)
        bias = expanded(scalar(net, type_t::f32, 0), {product->dims[product->channel_axis()]});
    if (bias != nullptr)
        net.set_operand(product, slot::bias, applied(eltwise_linear, bias, line.alpha, line.beta));
    net.set_operand(product, slot::scales,
                    applied(eltwise_linear, product->operands[slot::scales], line.alpha, 0));
}

} // namespace

link_t linear_link(double scale, double shift) {
    return {eltwise_linear, float(scale), float(shift)};
}

link_t saturating_link(type_t type) {
    return type == type_t::u8 ? link_t{eltwise_clip, 0, 255} : link_t{eltwise_clip, -128, 127};
}

void shorten_epilogue(node_t *node) {
    std::vector<link_t> links;
    for (const link_t &link : node->epilogue) {
        if (link.function == eltwise_linear)
            append_line(links, link);
        else if (link.function == eltwise_clip)
            append_clip(links, link);
        else if (link.function == eltwise_relu && link.alpha == 0 && link.operand < 0)
            append_clip(links, {eltwise_clip, 0, INFINITY});
        else
            links.push_back(link);
    }
    std::erase_if(links, [](const link_t &link) {
        return link.function == eltwise_linear && link.alpha == 1 && link.beta == 0;
    });
    const link_t range = saturating_link(node->type);
    if (!links.empty() && links.back().function == eltwise_clip &&
        links.back().alpha < range.alpha + 0.5F && links.back().beta > range.beta - 0.5F)
        links.pop_back();
    if (!links.empty() && links[0].function == eltwise_linear && node->is_product() &&
        node->operands[slot::scales] != nullptr && node->operands[slot::scales]->constant) {
        move_into_scales(node, links[0]);
        links.erase(links.begin());
    }
    node->epilogue = std::move(links);
}

} // namespace kiln::graph
