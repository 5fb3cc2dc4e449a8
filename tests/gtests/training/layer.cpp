// Runs layers through the public API.
#include "training/layer.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace kiln::test {
namespace {

using dim = memory::dim;
using tag = memory::format_tag;

const engine &cpu() {
    static const engine one(engine::kind::cpu, 0);
    return one;
}

dim count_of(const memory::dims &dims) {
    return std::accumulate(dims.begin(), dims.end(), dim(1), std::multiplies());
}

memory::desc row_major(const memory::dims &dims, type of) {
    constexpr std::array tags = {tag::a, tag::ab, tag::abc, tag::abcd, tag::abcde, tag::abcdef};
    return {dims, of, tags.at(dims.size() - 1)};
}

memory::desc activations(const memory::dims &dims, type of, layout_t layout) {
    constexpr std::array blocked = {tag::nCw8c, tag::nChw16c, tag::nCdhw16c};
    if (layout == layout_t::plain) return row_major(dims, of);
    return {dims, of, layout == layout_t::any ? tag::any : blocked.at(dims.size() - 3)};
}

memory::desc weights(const memory::dims &dims, type of, layout_t layout) {
    constexpr std::array blocked = {tag::gOIw16i16o, tag::gOIhw8i8o, tag::gOIdhw16i16o};
    if (layout == layout_t::plain) return row_major(dims, of);
    return {dims, of, layout == layout_t::any ? tag::any : blocked.at(dims.size() - 4)};
}

void copy(const memory &from, const memory &to) {
    stream on(cpu());
    reorder(from, to).execute(on, from, to);
}

memory poisoned(const memory::desc &desc) {
    memory filled(desc, cpu());
    if (desc.get_size() > 0) std::memset(filled.get_data_handle(), 0xff, desc.get_size());
    return filled;
}

memory written(const floats_t &values, const memory::desc &desc) {
    memory to(desc, cpu());
    copy({row_major(desc.get_dims(), type::f32), cpu(), const_cast<float *>(values.data())}, to);
    return to;
}

floats_t read(const memory &from) {
    const memory::dims dims = from.get_desc().get_dims();
    floats_t values(count_of(dims));
    copy(from, {row_major(dims, type::f32), cpu(), values.data()});
    return values;
}

void run(const primitive_desc &pd, std::unordered_map<int, memory> arguments) {
    arguments[KILN_ARG_SCRATCHPAD] = poisoned(pd.scratchpad_desc());
    primitive(pd).execute(stream(cpu()), arguments);
}

// The arguments that the constructors of all directions share.
struct description_t {
    memory::desc src, dst;
    memory::dims strides, dilations, pad_l, pad_r;
    algorithm alg;
    primitive_attr attr;

    explicit description_t(const layer_t &l)
        : src(activations(l.src_dims(), l.data, l.src_layout)),
          dst(activations(l.dst_dims(), l.data, l.dst_layout)),
          alg(l.deconvolution ? algorithm::deconvolution_direct : algorithm::convolution_direct) {
        for (const window_t &w : l.windows) {
            strides.push_back(w.stride);
            dilations.push_back(w.dilation);
            pad_l.push_back(w.pad_l);
            pad_r.push_back(w.pad_r);
        }
        attr.set_max_threads(l.threads);
        attr.set_scratchpad_mode(scratchpad_mode::user);
    }

    template <typename primitive_t>
    primitive_desc forward(const memory::desc &w) const {
        return typename primitive_t::primitive_desc(cpu(), prop_kind::forward_training, alg, src, w,
                                                    dst, strides, dilations, pad_l, pad_r, attr);
    }
    template <typename primitive_t, typename... descs_t>
    primitive_desc backward(const descs_t &...parameters) const {
        return typename primitive_t::primitive_desc(cpu(), alg, src, parameters..., dst, strides,
                                                    dilations, pad_l, pad_r, {}, attr);
    }
};

memory::dims activation_dims(const layer_t &l, dim channels, bool is_wide) {
    memory::dims dims{l.mb, l.groups * channels};
    for (const window_t &w : l.windows) dims.push_back(is_wide ? w.wide : w.narrow());
    return dims;
}

// For each narrow pixel, the wide pixel that `tap` meets, or -1 for padding.
std::vector<dim> pixels_met(const std::vector<window_t> &windows, dim tap) {
    dim taps = 1;
    for (const window_t &w : windows) taps *= w.kernel;
    std::vector<dim> met{0};
    for (const window_t &w : windows) {
        taps /= w.kernel;
        std::vector<dim> longer;
        for (const dim outer : met)
            for (dim i = 0; i < w.narrow(); ++i) {
                const dim at = i * w.stride + tap / taps % w.kernel * (w.dilation + 1) - w.pad_l;
                longer.push_back(outer < 0 || at < 0 || at >= w.wide ? -1 : outer * w.wide + at);
            }
        met = longer;
    }
    return met;
}

} // namespace

memory::dims layer_t::src_dims() const { return activation_dims(*this, ic, !deconvolution); }
memory::dims layer_t::dst_dims() const { return activation_dims(*this, oc, deconvolution); }

memory::dims layer_t::weights_dims() const {
    memory::dims dims{groups, oc, ic};
    for (const window_t &w : windows) dims.push_back(w.kernel);
    return dims;
}

std::string layer_t::name() const {
    std::string all = deconvolution ? "deconvolution" : "convolution";
    const auto add = [&](const char *label, const memory::dims &numbers) {
        all += label;
        for (const dim number : numbers) all += " " + std::to_string(number);
    };
    add(", mb g ic oc", {mb, groups, ic, oc});
    for (const window_t &w : windows)
        add(", window", {w.wide, w.kernel, w.stride, w.dilation, w.pad_l, w.pad_r});
    add(", types", {dim(data), dim(gradient)});
    add(", layouts", {dim(src_layout), dim(dst_layout), dim(weights_layout)});
    add(", threads", {threads});
    return all;
}

floats_t layer_t::forward(const floats_t &src, const floats_t &w) const {
    const description_t d(*this);
    const memory::desc wanted = weights(weights_dims(), data, weights_layout);
    const primitive_desc pd = deconvolution ? d.forward<deconvolution_forward>(wanted)
                                            : d.forward<convolution_forward>(wanted);
    const memory dst = poisoned(pd.dst_desc());
    run(pd, {{KILN_ARG_SRC, written(src, pd.src_desc())},
             {KILN_ARG_WEIGHTS, written(w, pd.weights_desc())},
             {KILN_ARG_DST, dst}});
    return read(dst);
}

floats_t layer_t::backward_data(const floats_t &diff_dst, const floats_t &w) const {
    const description_t d(*this);
    const memory::desc wanted = weights(weights_dims(), data, weights_layout);
    const primitive_desc pd = deconvolution ? d.backward<deconvolution_backward_data>(wanted)
                                            : d.backward<convolution_backward_data>(wanted);
    const memory diff_src = poisoned(pd.diff_src_desc());
    run(pd, {{KILN_ARG_DIFF_DST, written(diff_dst, pd.diff_dst_desc())},
             {KILN_ARG_WEIGHTS, written(w, pd.weights_desc())},
             {KILN_ARG_DIFF_SRC, diff_src}});
    return read(diff_src);
}

primitive_desc layer_t::backward_weights_desc() const {
    const description_t d(*this);
    const memory::desc w = weights(weights_dims(), gradient, weights_layout),
                       bias = row_major({groups * oc}, gradient);
    return deconvolution ? d.backward<deconvolution_backward_weights>(w, bias)
                         : d.backward<convolution_backward_weights>(w, bias);
}

gradients_t layer_t::backward_weights(const floats_t &src, const floats_t &diff_dst) const {
    const primitive_desc pd = backward_weights_desc();
    const memory w = poisoned(pd.diff_weights_desc(0)), bias = poisoned(pd.diff_weights_desc(1));
    run(pd, {{KILN_ARG_SRC, written(src, pd.src_desc())},
             {KILN_ARG_DIFF_DST, written(diff_dst, pd.diff_dst_desc())},
             {KILN_ARG_DIFF_WEIGHTS, w},
             {KILN_ARG_DIFF_BIAS, bias}});
    return {read(w), read(bias)};
}

gradients_t layer_t::naive_backward_weights(const floats_t &src, const floats_t &diff_dst) const {
    gradients_t sums{floats_t(count_of(weights_dims())), floats_t(groups * oc)};
    if (mb == 0) return sums;
    const dim taps = dim(sums.weights.size()) / (groups * oc * ic);
    const dim src_pixels = dim(src.size()) / (mb * groups * ic),
              dst_pixels = dim(diff_dst.size()) / (mb * groups * oc);
    for (size_t i = 0; i < diff_dst.size(); ++i)
        sums.bias[i / dst_pixels % (groups * oc)] += diff_dst[i];
    for (dim tap = 0; tap < taps; ++tap) {
        const std::vector<dim> met = pixels_met(windows, tap);
        for (dim plane = 0; plane < mb * groups * oc; ++plane)
            for (dim i = 0; i < ic; ++i) {
                const float *s = &src[(plane / oc * ic + i) * src_pixels],
                            *d = &diff_dst[plane * dst_pixels];
                const float *wide = deconvolution ? d : s, *narrow = deconvolution ? s : d;
                float sum = 0;
                for (size_t at = 0; at < met.size(); ++at)
                    if (met[at] >= 0) sum += wide[met[at]] * narrow[at];
                sums.weights[(plane % (groups * oc) * ic + i) * taps + tap] += sum;
            }
    }
    return sums;
}

layer_t random_layer(std::mt19937 &random) {
    const auto up_to = [&](dim last) { return dim(random() % (last + 1)); };
    layer_t l;
    l.mb = 1 + up_to(3);
    // Depthwise, narrow groups, wide groups, a first layer, and dense.
    constexpr std::array<std::array<dim, 3>, 5> most = {
        {{80, 1, 1}, {20, 8, 8}, {3, 24, 40}, {1, 4, 70}, {1, 50, 90}}};
    const auto &[groups, ic, oc] = most[up_to(4)];
    l.groups = 1 + up_to(groups - 1);
    l.ic = 1 + up_to(ic - 1);
    l.oc = 1 + up_to(oc - 1);
    l.windows.resize(1 + up_to(2));
    const dim longest = std::array{400, 24, 5}[l.windows.size() - 1];
    for (window_t &w : l.windows) {
        w = {0,
             1 + up_to(l.windows.size() == 1 ? 7 : 2),
             1 + up_to(2),
             up_to(1) * up_to(2),
             up_to(3),
             up_to(3)};
        w.wide = std::max<dim>((w.kernel - 1) * (w.dilation + 1) + 1 - w.pad_l - w.pad_r, 1) +
                 up_to(longest);
    }
    l.deconvolution = up_to(2) == 0;
    for (layout_t *layout : {&l.src_layout, &l.dst_layout, &l.weights_layout})
        *layout = layout_t(up_to(1) * (1 + up_to(1)));
    l.threads = 1 + int(up_to(3));
    return l;
}

floats_t small_integers(const memory::dims &dims, std::mt19937 &random) {
    floats_t values(count_of(dims));
    for (float &value : values) value = float(random() % 5) - 2;
    return values;
}

floats_t fractions(const memory::dims &dims, std::mt19937 &random) {
    floats_t values(count_of(dims));
    for (float &value : values) value = std::uniform_real_distribution<float>(-1, 1)(random);
    return values;
}

floats_t rounded(const floats_t &values, type through) {
    return read(written(values, row_major({dim(values.size())}, through)));
}

} // namespace kiln::test
