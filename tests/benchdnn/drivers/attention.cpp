// --attention.
#include "../driver.hpp"
#include "../layout.hpp"
#include "shared.hpp"

#include <algorithm>
#include <cmath>

namespace benchdnn {
namespace {

void parse_attention(reader_t &in, problem_t &p) {
    const auto shapes = parse_shapes(in, p, 1, 2);
    const dims_t &queries = shapes[0], &values = shapes.back();
    if (queries.size() != 4 || values.size() != 4 || values[0] != queries[0] || values[1] == 0 ||
        queries[1] % values[1] != 0)
        reject("BxHxLxD or BxHxLxD:BxGxSxE, where G divides H", in.descriptor());
    const auto types = to_types(in.flag("dt", "f32"), 4);
    if (std::ranges::any_of(types, is_integer))
        throw unsupported_t("attention takes floating-point tensors");
    const auto add = [&](const char *name, const dims_t &dims, type_t type,
                         const char *tag) -> tensor_t & {
        const format_t format = to_format(in.flag(tag, "abx"), dims);
        if (is_blocked(format)) throw unsupported_t("attention takes no blocked tensors");
        return p.add(name, dims, type, format);
    };
    // Under the usual scale, the scores then have a deviation of 3.
    add("queries", queries, types[0], "qtag").range = {-3, 3};
    add("keys", {values[0], values[1], values[2], queries[3]}, types[1], "ktag").range = {-3, 3};
    add("values", values, types[2], "vtag");
    add("dst", {queries[0], queries[1], queries[2], values[3]}, types[3], "dtag").output = true;

    dims_t mask{queries[0], queries[1], queries[2], values[2]};
    const dim_t varying = to_integer(in.flag("mask_axes", "15"), 0, 15);
    for (int axis = 0; axis < 4; ++axis)
        if ((varying >> axis & 1) == 0) mask[axis] = 1;
    if (const std::string name = in.flag("mdt", "undef"); name != "undef") {
        const type_t type = to_type(name);
        if (type == type_t::s32) throw unsupported_t("a mask is of floats or bytes");
        add("mask", mask, type, "mtag").range = is_integer(type) ? range_t{0, 1} : range_t{-4, 4};
    } else {
        in.flag("mtag");
    }

    p.algorithm = in.flag("causal", "none");
    choice(p.algorithm, causal_names);
    const std::string scale = in.flag("scale");
    p.alpha =
        scale.empty() ? 1 / std::sqrt(float(std::max<dim_t>(queries[3], 1))) : to_float(scale);
    p.terms = values[2];
    p.operations = 2 * double(volume({queries[0], queries[1], queries[2]})) * double(values[2]) *
                   double(queries[3] + values[3]) / (p.algorithm == "none" ? 1 : 2);
}

class attention_reference_t {
public:
    explicit attention_reference_t(const reference_t &r)
        : p_(r.problem), queries_(r.inputs.at("queries")), keys_(r.inputs.at("keys")),
          values_(r.inputs.at("values")), heads_(p_.at("queries").dims[1]),
          length_(p_.at("queries").dims[2]), depth_(p_.at("queries").dims[3]),
          keys_count_(p_.at("values").dims[2]), width_(p_.at("values").dims[3]),
          mask_(broadcast(p_, r.inputs, "mask",
                          {p_.at("queries").dims[0], heads_, length_, keys_count_}, 0)),
          hides_(p_.find("mask") && is_integer(p_.at("mask").type)),
          rounds_inputs_(among(p_.fpmath, "bf16 any")) {}

    // The error of a result is that of its shares, times the weighted mean of the values' sizes.
    void attend(dim_t row, interval_t *results) const {
        const dim_t first_key = row / length_ / (heads_ / p_.at("keys").dims[1]) * keys_count_;
        const dim_t ahead = p_.algorithm == "none"       ? keys_count_
                            : p_.algorithm == "top_left" ? 0
                                                         : keys_count_ - length_;
        values_t scores(std::clamp<dim_t>(row % length_ + ahead + 1, 0, keys_count_));
        double largest = -INFINITY, score_error = 0;
        for (dim_t key = 0; key < std::ssize(scores); ++key) {
            const double mask = mask_[row * keys_count_ + key];
            double sum = 0, squares = 0;
            for (dim_t i = 0; i < depth_; ++i) {
                const double term =
                    p_.alpha * queries_[row * depth_ + i] * keys_[(first_key + key) * depth_ + i];
                sum += term;
                squares += term * term;
            }
            scores[key] = !hides_ ? sum + mask : mask != 0 ? sum : -INFINITY;
            largest = std::max(largest, scores[key]);
            const double unit = rounds_inputs_ ? 0x1p-7 : 0x1p-24 * (4 + std::sqrt(double(depth_)));
            score_error = std::max(score_error, unit * (std::sqrt(squares) + std::abs(sum)) +
                                                    0x1p-22 * std::abs(mask));
        }
        if (largest == -INFINITY) return;

        double total = 0;
        for (double &score : scores) total += score = std::exp(score - largest);
        const bool rounds_shares = rounds_inputs_ || p_.at("values").type == type_t::bf16;
        const double error = std::expm1(2 * score_error) + (rounds_shares ? 0x1.1p-8 : 0x1p-19) +
                             (rounds_inputs_ ? 0x1p-8 : 0);
        for (dim_t i = 0; i < width_; ++i) {
            double sum = 0, size = 0;
            for (dim_t key = 0; key < std::ssize(scores); ++key) {
                const double term = scores[key] / total * values_[(first_key + key) * width_ + i];
                sum += term;
                size += std::abs(term);
            }
            results[i] = widen(sum, 0, error * size + 1e-36);
        }
    }

private:
    const problem_t &p_;
    const values_t &queries_, &keys_, &values_;
    dim_t heads_, length_, depth_, keys_count_, width_;
    values_t mask_;
    bool hides_, rounds_inputs_;
};

expected_t attention_reference(const reference_t &r) {
    const tensor_t &dst = r.problem.at("dst");
    const attention_reference_t reference(r);
    intervals_t results(volume(dst.dims));
    const dim_t rows = results.empty() ? 0 : volume(dst.dims) / dst.dims[3];
#pragma omp parallel for if (r.problem.operations > 4e7)
    for (dim_t row = 0; row < rows; ++row)
        reference.attend(row, results.data() + row * dst.dims[3]);
    return {{"dst", r.finish(std::move(results), dst)}};
}

void draw_attention(sweep_t &s) {
    dims_t queries, values;
    do {
        const dim_t batch = s.one_of({1, 1, 2, 3}), heads = s.between(1, 3);
        const dim_t length = s.chance(0.3) ? s.one_of({1, 1, 2, 3}) : s.channels(200),
                    depth = s.chance(0.4) ? s.one_of({32, 64}) : s.channels(100);
        queries = {batch, heads * s.one_of({1, 1, 2, 5}), length, depth};
        values = {batch, heads, s.chance(0.4) ? length : s.channels(700),
                  s.chance(0.6) ? depth : s.channels(120)};
    } while (double(queries[0] * queries[1] * queries[2] * values[2] *
                    (queries[3] + values[3] + 30)) > 2 * s.budget);
    s.describe(join(queries, 'x') + ":" + join(values, 'x'));
    s.flag("dt", s.word("f32 f32 f32 bf16 bf16 bf16:bf16:bf16:f32 f16 f32:bf16:f16:f32"));
    const auto draw_layout = [&](const char *flag) {
        const std::string tag = s.word("abcd abcd acbd acbd abdc cabd");
        s.flag(flag, s.chance(0.25) ? tag + "/view" + std::to_string(s.between(1, 15)) : tag);
    };
    for (const char *flag : {"qtag", "ktag", "vtag", "dtag"})
        if (s.chance(0.6)) draw_layout(flag);
    if (s.chance(0.5)) {
        s.flag("mdt", s.word("f32 f32 bf16 u8 u8 s8"));
        s.flag("mask_axes",
               std::to_string(s.chance(0.6) ? s.one_of({9, 12, 13, 15}) : s.between(0, 15)));
        if (s.chance(0.3)) draw_layout("mtag");
    }
    if (s.chance(0.5)) s.flag("causal", s.word("top_left bottom_right"));
    if (s.chance(0.2)) s.flag("scale", s.word("1 0 -0.25"));
    if (s.chance(0.2)) s.flag("attr-algorithms", "direct");
    if (s.chance(0.05)) s.flag("attr-fpmath", "bf16");
}

} // namespace

const driver_t attention_driver{"attention", parse_attention, attention_reference, draw_attention};

} // namespace benchdnn
