// --conv and --deconv: reading and drawing their cases.
#include "conv.hpp"

#include "../attributes.hpp"
#include "../driver.hpp"
#include "../geometry.hpp"
#include "../layout.hpp"
#include "shared.hpp"

#include <algorithm>
#include <cmath>

namespace benchdnn {
namespace {

// Names the gradients, marks the outputs, and counts the work.
void apply_direction(problem_t &p) {
    const dim_t mb = p.at("src").dims[0], weights = volume(p.at("wei").dims);
    const dim_t windows = volume(p.at(p.driver == "deconv" ? "src" : "dst").dims, 2);
    p.operations = 2 * double(mb) * double(windows) * double(weights);

    std::string outputs = "dst";
    p.terms = weights / std::max<dim_t>(p.at("dst").dims[1], 1);
    if (p.direction == direction_t::backward_data) {
        outputs = "src";
        p.terms = weights / std::max<dim_t>(p.at("src").dims[1], 1);
    } else if (p.direction == direction_t::backward_weights) {
        outputs = "wei bia";
        p.terms = mb * volume(p.at("dst").dims, 2);
    }
    for (auto &tensor : p.tensors) {
        tensor.output = among(tensor.name, outputs);
        if (outputs != "dst" && (tensor.output || tensor.name == "dst"))
            tensor.name = "diff_" + tensor.name;
    }
}

void parse_conv(reader_t &in, problem_t &p) {
    const descriptor_t d(in.descriptor(), std::string("g mb ic oc ") + window_keys);
    p.name = d.name;
    p.axes = d.windows(p.driver == "deconv");
    p.groups = d.get("g", 1);
    const dim_t ic = d.get("ic"), oc = d.get("oc");
    if (ic % p.groups || oc % p.groups)
        reject("ic and oc that are multiples of g", in.descriptor());

    const dim_t mb = parse_batch(in, d);
    const std::string direction = upper_case(in.flag("dir", "FWD_B"));
    const direction_t directions[] = {direction_t::training,         direction_t::training,
                                      direction_t::inference,        direction_t::backward_data,
                                      direction_t::backward_weights, direction_t::backward_weights};
    p.direction = directions[choice(direction, "FWD_B FWD_D FWD_I BWD_D BWD_W BWD_WB")];
    p.algorithm = short_name(short_name(in.flag("alg", "direct"), "de"), "convolution_");
    if (p.algorithm == "winograd") p.algorithm = "wino";
    choice(p.algorithm, "direct wino auto");

    p.padding = lower_case(in.flag("attr-padding", "zeros"));
    if (choice(p.padding, padding_names) && (p.driver == "deconv" || direction.starts_with("BWD")))
        throw unsupported_t("only a forward convolution takes a padding mode");

    const auto types = to_types(in.flag("dt", "f32"), 3);
    const dims_t src = with_axes({mb, ic}, p.axes, &axis_t::in);
    const dims_t dst = with_axes({mb, oc}, p.axes, &axis_t::out);
    dims_t weights = with_axes({oc / p.groups, ic / p.groups}, p.axes, &axis_t::kernel);
    if (d.has("g")) weights.insert(weights.begin(), p.groups);
    p.add("src", src, types[0], to_format(in.flag("stag", "any"), src));
    p.add("wei", weights, types[1], to_format(in.flag("wtag", "any"), weights));
    p.add("dst", dst, types[2], to_format(in.flag("dtag", "any"), dst));
    const std::string bias = in.flag("bia-dt", direction.ends_with('B') ? "f32" : "undef");
    if (bias != "undef" && direction != "BWD_D") p.add("bia", {oc}, to_type(bias), row_major(1));
    parse_strides(in, p, {"src", "wei", "dst"});

    apply_direction(p);
    if (p.direction == direction_t::backward_weights && p.terms > long_sum)
        for (const char *name : {"src", "dst"}) p.at(name).range.low = 0;
    parse_scales(in, p);
    parse_zero_points(in, p);
    parse_post_ops(in, p, p.direction == direction_t::backward_data ? "src" : "dst");
    if (p.direction == direction_t::backward_weights && !p.post_ops.empty())
        throw unsupported_t("backward-weights takes no post-ops");
}

struct shape_t {
    dim_t groups = 1, mb = 1, ic = 1, oc = 1; // channels per group
    std::vector<axis_t> axes;
};

void draw_channels(sweep_t &s, shape_t &shape) {
    const dim_t kind = s.between(0, 9);
    if (kind < 5) { // dense, now and then wide on one side
        shape.ic = s.channels(s.chance(0.1) ? 600 : 100);
        shape.oc = s.channels(s.chance(0.1) ? 300 : 100);
    } else if (kind < 7) { // depthwise
        shape.groups = s.channels(150);
        shape.oc = s.one_of({1, 1, 1, 1, 2, 3, 4});
    } else if (kind < 9) { // narrow groups
        shape.groups = s.between(2, 20);
        shape.ic = s.one_of({2, 3, 4, 4, 5, 8, 8, 16});
        shape.oc = s.chance(0.6) ? shape.ic : s.between(1, 16);
    } else {
        shape.groups = s.between(2, 4);
        shape.ic = s.channels(40);
        shape.oc = s.channels(40);
    }
}

// Half of the axes stay as they are. The depth, two axes from the last, takes only more taps.
void vary_for_winograd(sweep_t &s, axis_t &a, std::size_t from_last) {
    if (from_last == 2) a.stride = 1;
    if (s.chance(0.5)) return;
    a.kernel = from_last == 0 ? s.between(a.stride + 1, 13) : s.between(2 * a.stride - 1, 5);
    if (from_last < 2 && a.stride == 1 && s.chance(0.4)) a.dilation = s.one_of({1, 2, 4, 8});
    a.left = a.right = a.extent() / 2;
}

std::vector<axis_t> draw_axes(sweep_t &s, bool winograd) {
    std::vector<axis_t> axes(s.one_of({1, 2, 2, 2, 3}));
    const bool pointwise = !winograd && s.chance(0.12), usual = winograd || s.chance(0.15);
    const dim_t stride = winograd ? s.one_of({1, 1, 1, 2}) : s.one_of({1, 1, 2});
    for (auto &a : axes) {
        a = draw_axis(s, axes.size() == 1 ? 150 : axes.size() == 2 ? 30 : 9);
        if (pointwise) {
            a = {.in = a.in, .stride = stride};
        } else if (usual) {
            a = {.in = a.in, .kernel = 3, .stride = stride, .left = 1, .right = 1};
            if (winograd) vary_for_winograd(s, a, std::size_t(&axes.back() - &a));
            if (s.chance(0.3)) a.left = s.between(0, 3);
            if (s.chance(0.3)) a.right = s.between(0, 3);
        }
        fit_output(a);
    }
    return axes;
}

// Channels are drawn first and kept while an image that fits the budget is sought, so that wide
// layers are not crowded out by cheap ones.
shape_t draw_shape(sweep_t &s, bool winograd) {
    for (;;) {
        shape_t shape;
        do {
            shape = {};
            draw_channels(s, shape);
        } while (winograd && shape.groups > 4);
        for (int attempt = 0; attempt < 8; ++attempt) {
            shape.mb = s.chance(0.01) ? 0 : s.one_of({1, 1, 1, 2, 2, 3, 5});
            shape.axes = draw_axes(s, winograd);
            // Few output channels fill a vector no faster than sixteen do.
            double work = double(std::max<dim_t>(shape.mb, 1) * shape.groups * shape.ic *
                                 std::max<dim_t>(shape.oc, 16));
            double elements = double(shape.mb * shape.groups * (shape.ic + shape.oc));
            for (const auto &a : shape.axes) {
                work *= double(a.out * a.kernel);
                elements *= double(std::max(a.in, a.out));
            }
            if (work <= s.budget * (winograd ? 4 : 1) && elements <= s.budget / 20) return shape;
        }
    }
}

std::string draw_weights_tag(sweep_t &s, bool grouped) {
    if (s.chance(0.6)) return "any";
    if (s.chance(0.6)) return s.word(grouped ? "goix goix xigo goxi" : "oix oix xio oxi iox");
    if (grouped && s.chance(0.3)) return s.word("Goix16g");
    return (grouped ? "g" : "") + s.word("OIx8i8o OIx16i16o OIx4i16o4i OIx8i16o2i Oxi16o");
}

void draw_conv(sweep_t &s, bool transposed) {
    const std::string pinned_types = s.pinned("dt") ? s.flag("dt", "") : "";
    const bool inference_only = pinned_types.find('8') != std::string::npos ||
                                s.pinned("attr-post-ops") || s.pinned("attr-padding") ||
                                among(pinned_types, "f32:f16:f32 f32:bf16:f32");
    const std::string direction = upper_case(s.flag(
        "dir", s.word(inference_only
                          ? "FWD_B FWD_B FWD_I FWD_D"
                          : "FWD_B FWD_B FWD_B FWD_B FWD_I FWD_I FWD_D BWD_D BWD_D BWD_W BWD_WB")));
    const std::string narrow = s.word("bf16 bf16 f16");
    std::string types = draw_product_types(s);
    if (direction.starts_with("BWD")) {
        const std::string mixed =
            direction == "BWD_D" ? "f32:" + narrow + ":" + narrow : narrow + ":f32:" + narrow;
        types = s.word("f32 f32 " + narrow + " " + mixed);
    }
    const strings_t parts = split(s.flag("dt", types), ':');
    const std::string algorithm =
        lower_case(s.flag("alg", transposed || s.chance(0.8) ? "" : "auto"));
    const bool winograd = algorithm.find("wino") != std::string::npos ||
                          (algorithm.ends_with("auto") && s.chance(0.7));

    shape_t shape = draw_shape(s, winograd);
    if (transposed)
        for (auto &a : shape.axes) std::swap(a.in, a.out);
    const bool grouped = shape.groups > 1 || s.chance(0.05);
    s.describe((grouped ? "g" + std::to_string(shape.groups) : "") + "mb" +
               std::to_string(shape.mb) + "ic" + std::to_string(shape.groups * shape.ic) + "oc" +
               std::to_string(shape.groups * shape.oc) + describe(shape.axes));

    const std::size_t rank = shape.axes.size() + 2;
    if (s.chance(0.6)) {
        const std::string tag = s.flag("stag", draw_tag(s, rank));
        s.flag("dtag", s.chance(0.5) ? tag : draw_tag(s, rank));
    }
    s.flag("wtag", draw_weights_tag(s, grouped));
    if (direction.ends_with('B')) s.flag("bia-dt", draw_bias_type(s, parts));
    if (direction.starts_with("FWD"))
        draw_product_attributes(s, parts,
                                {.rank = rank,
                                 .activation_policies = "common common per_dim_1",
                                 .weights_policies = grouped ? "common per_oc per_oc per_dim_0"
                                                             : "common per_oc per_oc",
                                 .blocked_operands = true});
    else if (direction == "BWD_D" && s.chance(0.3))
        draw_post_ops(s, {.rank = rank, .dst_type = parts[0], .binary = false, .prelu = false});
    if (!transposed && direction.starts_with("FWD") && s.chance(0.15))
        s.flag("attr-padding", s.word("reflect replicate circular"));
}

} // namespace

const driver_t conv_driver{"conv", parse_conv, conv_reference,
                           [](sweep_t &s) { draw_conv(s, false); }};
const driver_t deconv_driver{"deconv", parse_conv, conv_reference,
                             [](sweep_t &s) { draw_conv(s, true); }};

} // namespace benchdnn
