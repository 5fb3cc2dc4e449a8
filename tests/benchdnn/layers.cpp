// Draws convolutions, deconvolutions and matrix products such as networks have.
#include "layers.hpp"

#include "geometry.hpp"
#include "values.hpp"

#include <algorithm>
#include <cmath>

namespace benchdnn {
namespace {

// A layer takes from some microseconds to a few milliseconds.
constexpr double fewest_products = 2e5, most_products = 1.5e8;
constexpr double most_elements = 3e6; // in all its tensors

// Each doubling is as likely as any other.
dim_t log_uniform(sweep_t &s, dim_t low, dim_t high) {
    const double share = double(s.between(0, 1000)) / 1000;
    return std::llround(double(low) * std::pow(double(high) / double(low), share));
}

// From 1 to 1,024: mostly the round numbers that designers choose.
dim_t draw_width(sweep_t &s) {
    if (s.chance(0.12)) return s.one_of({1, 1, 2, 3, 3, 3, 4, 6});
    if (s.chance(0.15)) return log_uniform(s, 5, 1024);
    if (s.chance(0.4)) return 8 * log_uniform(s, 1, 128);
    return s.one_of({16, 32, 32, 64, 64, 96, 128, 128, 192, 256, 256, 384, 512, 768, 1024});
}

struct layer_t {
    dim_t mb = 1, groups = 1, ic = 1, oc = 1; // channels of all groups
    std::vector<axis_t> axes;
};

void draw_groups(sweep_t &s, layer_t &layer) {
    layer.ic = draw_width(s);
    layer.oc = s.chance(0.35) ? layer.ic : draw_width(s);
    if (s.chance(0.15)) { // depthwise
        layer.groups = layer.ic;
        layer.oc = layer.ic * (layer.ic <= 512 && s.chance(0.1) ? 2 : 1);
    } else if (s.chance(0.14)) {
        layer.groups = s.one_of({2, 2, 3, 4, 4, 8, 16, 32, 32});
        for (dim_t *channels : {&layer.ic, &layer.oc})
            *channels = std::max<dim_t>(*channels / layer.groups, 2) * layer.groups;
    }
}

// The kernel, stride and dilation of a convolution along one axis.
axis_t draw_window(sweep_t &s, std::size_t rank, bool depthwise) {
    axis_t a;
    a.kernel = rank == 1   ? s.one_of({1, 2, 3, 3, 3, 5, 7, 9, 11, 15, 31})
               : rank == 2 ? s.one_of({1, 1, 1, 2, 3, 3, 3, 3, 3, 4, 5, 5, 7})
                           : s.one_of({1, 2, 3, 3, 3, 5});
    if (depthwise) a.kernel = std::max<dim_t>(a.kernel, 3);
    if (a.kernel % 2 == 0) { // patches, or a downsampling that overlaps by half
        a.stride = a.kernel == 4 && s.chance(0.5) ? 2 : a.kernel;
        a.left = a.right = (a.kernel - a.stride) / 2;
        return a;
    }
    if (s.chance(0.25))
        a.stride = a.kernel >= 7 ? s.one_of({2, 2, 3, 4}) : 2;
    else if (a.kernel > 1 && s.chance(0.15))
        a.dilation = s.one_of({1, 1, 2, 3, 4, 7});
    a.left = a.right = s.chance(0.85) ? a.extent() / 2 : 0;
    return a;
}

std::vector<axis_t> draw_windows(sweep_t &s, bool depthwise) {
    const auto rank = std::size_t(s.one_of({1, 1, 2, 2, 2, 2, 2, 2, 2, 3}));
    std::vector<axis_t> axes(rank, draw_window(s, rank, depthwise));
    // Factorised kernels, such as 1x7, 7x1 and 1x3x3.
    if (rank > 1 && s.chance(rank == 2 ? 0.08 : 0.3)) axes[s.between(0, rank == 2)] = {};
    return axes;
}

void draw_image(sweep_t &s, layer_t &layer) {
    const std::size_t rank = layer.axes.size();
    const dim_t side = rank == 1       ? log_uniform(s, 32, 48000)
                       : s.chance(0.5) ? s.one_of({7, 14, 16, 28, 32, 56, 64, 112, 128, 224})
                                       : log_uniform(s, 4, rank == 2 ? 640 : 96);
    for (axis_t &a : layer.axes) a.in = side;
    if (rank == 2 && s.chance(0.25)) layer.axes[1].in = log_uniform(s, side, 2 * side);
    if (rank == 3) layer.axes[0].in = log_uniform(s, 4, 32);
    for (axis_t &a : layer.axes) fit_output(a);
    layer.mb = s.one_of({1, 1, 1, 1, 1, 1, 2, 4, 8, 16});
}

bool is_within_budget(const layer_t &layer) {
    const auto count = [&](dim_t first, dim_t axis_t::*field) {
        return double(volume(with_axes({first}, layer.axes, field)));
    };
    const double weights = count(layer.ic / layer.groups * layer.oc, &axis_t::kernel);
    const double products = weights * count(layer.mb, &axis_t::out);
    const double elements = weights + count(layer.mb * layer.ic, &axis_t::in) +
                            count(layer.mb * layer.oc, &axis_t::out);
    return products >= fewest_products && products <= most_products && elements <= most_elements;
}

// Channels and windows are kept while an image that fits is sought, so that wide layers are not
// crowded out by cheap ones.
layer_t draw_shape(sweep_t &s) {
    for (;;) {
        layer_t layer;
        draw_groups(s, layer);
        layer.axes = draw_windows(s, layer.groups > 1 && layer.groups == layer.ic);
        for (int attempt = 0; attempt < 32; ++attempt) {
            draw_image(s, layer);
            if (is_within_budget(layer)) return layer;
        }
    }
}

void draw_convolution(sweep_t &s, bool transposed) {
    layer_t layer = draw_shape(s);
    if (transposed) {
        std::swap(layer.ic, layer.oc);
        for (axis_t &a : layer.axes) std::swap(a.in, a.out);
    }
    s.describe((layer.groups > 1 ? "g" + std::to_string(layer.groups) : "") + "mb" +
               std::to_string(layer.mb) + "ic" + std::to_string(layer.ic) + "oc" +
               std::to_string(layer.oc) + describe(layer.axes));

    // oneDNN has only its reference code for channels-first int8, which is no yardstick.
    const bool int8 = s.pinned("dt") && s.flag("dt", "").find('8') != std::string::npos;
    const std::string tag = s.word(int8 ? "any any axb axb axb" : "any any axb axb abx");
    if (tag == "any") return;
    s.flag("stag", tag);
    s.flag("dtag", tag);
}

void draw_product(sweep_t &s) {
    dim_t batch = 0, m = 0, k = 0, n = 0;
    for (bool fits = false; !fits;) {
        batch = s.chance(0.35) ? log_uniform(s, 2, 1024) : 1;
        m = s.chance(0.15) ? 1 : log_uniform(s, 2, 4096);
        k = draw_width(s);
        n = draw_width(s);
        const auto products = double(batch * m * k * n);
        fits = products >= fewest_products && products <= most_products &&
               double(batch * (m * k + k * n + m * n)) <= most_elements;
    }
    const auto sizes = [&](dim_t rows, dim_t columns) {
        return join(batch > 1 ? dims_t{batch, rows, columns} : dims_t{rows, columns}, 'x');
    };
    s.describe(sizes(m, k) + ":" + sizes(k, n));
    s.flag("stag", "abx");
    s.flag("wtag", s.word(batch > 1 ? "abc acb" : "any any ab ba"));
    s.flag("dtag", "abx");
}

} // namespace

case_t draw_layer(case_t pinned, std::uint64_t seed, std::uint64_t index) {
    std::erase_if(pinned.flags, [](const auto &flag) { return flag.second.text.empty(); });
    sweep_t sweep(pinned, mix(mix(~seed) + index), most_products);
    pinned.descriptor.origin = token_t::drawn;
    if (pinned.driver == "matmul")
        draw_product(sweep);
    else if (among(pinned.driver, "conv deconv"))
        draw_convolution(sweep, pinned.driver == "deconv");
    else
        throw input_error_t({"--" + pinned.driver, "--layers"},
                            "layers are drawn for --conv, --deconv and --matmul");
    return pinned;
}

} // namespace benchdnn
