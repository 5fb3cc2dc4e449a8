// Random data types, scales, zero points and post-op chains for sweeps.
#include "attributes.hpp"

#include "drivers/shared.hpp"
#include "interval.hpp"

namespace benchdnn {
namespace {

void append(std::string &chain, const std::string &entry) {
    chain += chain.empty() ? entry : "+" + entry;
}

std::string draw_policy(sweep_t &s, std::size_t rank) {
    if (s.chance(0.4)) return std::to_string(s.between(0, (1 << rank) - 1));
    return s.word("common per_oc per_oc per_tensor");
}

std::string draw_sum(sweep_t &s, const post_op_choices_t &choices) {
    std::string sum = "sum:" + s.word("1 1 0.5 -0.3");
    if (!choices.sum_zero_point || s.chance(0.6)) return sum;
    sum += ":" + s.word("0 3 -7 128");
    if (among(choices.dst_type, "s8 u8") && s.chance(0.5)) sum += ":" + s.word("s8 u8");
    return sum;
}

std::string draw_operation(sweep_t &s, const post_op_choices_t &choices) {
    std::string entry =
        s.word(s.chance(0.75) ? "add add sub mul div min max" : "ge gt le lt eq ne select");
    entry += ":" + s.word("f32 f32 f32 bf16 f16 s32 s8 u8");
    entry += ":" + draw_policy(s, choices.rank);
    if (!s.chance(0.3)) return entry;
    const std::string tag = draw_tag(s, choices.rank);
    return choices.blocked_operands || !tag.starts_with("aB") ? entry + ":" + tag : entry;
}

std::string draw_zero_point(sweep_t &s, const std::string &tensor, const std::string &policies) {
    const std::string policy = s.word(policies);
    if (s.chance(0.15)) return tensor + ":" + policy + s.word(":s8 :u8");
    if (policy == "common" && s.chance(0.1))
        return tensor + s.word(":host_scalar:5 :host_scalar:-3:s8");
    if (policy != "common" || s.chance(0.5)) return tensor + ":" + policy;
    return tensor + ":common:" + s.word(tensor == "dst" ? "1 -3 60" : "1 3 -7 128 255 -1000 70000");
}

} // namespace

std::string draw_eltwise(sweep_t &s, const std::string &name) {
    if (name == "relu") return name + s.word(":0 :0 :0.1 :-0.5");
    if (among(name, "elu swish soft_relu")) return name + s.word(":1 :0.5 :1.702");
    if (among(name, "clip clip_v2")) return name + s.word(":0:6 :-1:1.5 :-20:50");
    if (among(name, "hardsigmoid hardswish")) return name + s.word(":0.166667:0.5 :0.2:0.4");
    if (name == "linear") return name + s.word(":2:1 :-0.3:0.7");
    if (name == "pow") return name + s.word(":1:2 :0.5:0.5 :2:-1 :1:3 :0.7:1.3 :3:0 :2:1");
    return name;
}

void draw_post_ops(sweep_t &s, const post_op_choices_t &choices) {
    std::string chain;
    bool may_sum = choices.sum;
    for (dim_t left = s.one_of({0, 0, 0, 0, 1, 1, 1, 2, 2, 3, 4, 7}); left > 0; --left) {
        if (may_sum && s.chance(0.3)) {
            append(chain, draw_sum(s, choices));
            may_sum = false;
        } else if (choices.binary && s.chance(0.4)) {
            append(chain, draw_operation(s, choices));
        } else if (choices.prelu && s.chance(0.12)) {
            append(chain, "prelu:" + draw_policy(s, choices.rank));
        } else {
            const std::string name = s.chance(0.3) ? "relu" : s.word(eltwise_names);
            if (among(name, "log sqrt pow")) append(chain, "abs");
            append(chain, draw_eltwise(s, name));
        }
    }
    s.flag("attr-post-ops", chain);
}

std::string draw_product_types(sweep_t &s) {
    if (s.chance(0.45)) {
        const std::string src = s.word("u8 u8 s8");
        return src + s.word(":s8: :s8: :s8: :s8: :u8:") +
               s.word("u8 u8 s8 s8 s32 s32 f32 f32 bf16 f16");
    }
    return s.word(
        "f32 f32 f32 f32 f32 bf16 bf16 bf16:bf16:f32 f16 f16:f16:f32 f32:f16:f32 f32:bf16:f32");
}

std::string draw_bias_type(sweep_t &s, const strings_t &types) {
    if (among(types[0], "s8 u8")) return s.word("f32 f32 f32 s32 s32 s8 u8 bf16");
    return s.chance(0.5) ? "f32" : types[0];
}

void draw_product_attributes(sweep_t &s, const strings_t &types, const product_choices_t &choices) {
    const auto &[rank, activation_policies, weights_policies, blocked_operands, src_scales] =
        choices;
    const bool int8 = among(types[0], "s8 u8");
    const std::string &dst = types.back();
    const bool bare = dst == "s32" && s.chance(0.5);
    if (bare) {
        s.flag("attr-scales", "");
        s.flag("attr-post-ops", s.chance(0.3) ? "sum" : "");
    }
    if (int8) {
        std::string scales, zero_points;
        if (s.chance(0.6)) append(scales, s.word(src_scales));
        if (s.chance(0.85)) append(scales, "wei:" + s.word(weights_policies));
        if (s.chance(0.5)) append(scales, s.word("dst:common dst:common:2"));
        if (s.chance(0.55)) append(zero_points, draw_zero_point(s, "src", activation_policies));
        if (s.chance(0.2)) append(zero_points, draw_zero_point(s, "wei", weights_policies));
        if (!bare && s.chance(0.35))
            append(zero_points, draw_zero_point(s, "dst", activation_policies));
        s.flag("attr-scales", scales);
        s.flag("attr-zero-points", zero_points);
        if (s.chance(0.3)) s.flag("fill", s.word("bell ends extreme"));
    }
    draw_post_ops(s, {.rank = rank,
                      .dst_type = dst,
                      .sum_zero_point = int8,
                      .blocked_operands = blocked_operands});
}

} // namespace benchdnn
