// --matmul and --ip.
#include "../attributes.hpp"
#include "../driver.hpp"
#include "../geometry.hpp"
#include "../layout.hpp"
#include "shared.hpp"

#include <algorithm>

namespace benchdnn {
namespace {

void finish_parsing(reader_t &in, problem_t &p, dim_t terms) {
    p.at("dst").output = true;
    p.terms = terms;
    p.operations = 2 * double(volume(p.at("dst").dims)) * double(terms);
    parse_strides(in, p, {"src", "wei", "dst"});
    parse_scales(in, p);
    parse_zero_points(in, p);
    parse_post_ops(in, p, "dst");
}

void parse_runtime_masks(reader_t &in, problem_t &p) {
    const std::string text = in.flag("runtime_dims_masks", "0:0");
    strings_t fields = split(text, ':');
    std::ranges::replace(fields, std::string(), std::string("0"));
    const int n = 1 << (p.at("dst").dims.size() - 1), m = n / 2, all = 2 * n - 1;
    if (fields.size() > 2) reject("SRC_MASK:WEI_MASK", text);
    const int src = all & int(to_integer(fields[0], 0, 4095));
    const int weights = all & int(to_integer(fields.back(), 0, 4095));
    if (bool(src & n) != bool(weights & m) || (src & (m - 1)) != (weights & (m - 1)))
        throw unsupported_t("a dimension that two tensors share is withheld from both or neither");
    p.at("src").runtime_mask = src;
    p.at("wei").runtime_mask = weights;
    p.at("dst").runtime_mask = (src & ~n) | (weights & n);
    if (p.find("bia")) p.at("bia").runtime_mask = p.at("dst").runtime_mask & p.at("bia").mask;
    for (tensor_t &tensor : p.tensors)
        if (tensor.runtime_mask && tensor.format.tag == "any")
            tensor.format = row_major(tensor.dims.size());
}

void parse_matmul(reader_t &in, problem_t &p) {
    const auto shapes = parse_shapes(in, p, 2, 3);
    const dims_t &src = shapes[0], &weights = shapes[1];
    const std::size_t rank = src.size();
    if (rank < 2 || weights.size() != rank || src[rank - 1] != weights[rank - 2])
        reject("[Bx]MxK:[Bx]KxN", in.descriptor());
    dims_t dst = broadcast_dims({src.begin(), src.end() - 2}, {weights.begin(), weights.end() - 2});
    dst.insert(dst.end(), {src[rank - 2], weights[rank - 1]});
    if (shapes.size() == 3 && shapes[2] != dst)
        reject("the result " + join(dst, 'x'), join(shapes[2], 'x'));

    const auto types = to_types(in.flag("dt", "f32"), 3);
    p.add("src", src, types[0], to_format(in.flag("stag", "any"), src));
    p.add("wei", weights, types[1], to_format(in.flag("wtag", "any"), weights));
    p.add("dst", dst, types[2], to_format(in.flag("dtag", "any"), dst));
    const int mask = int(to_integer(in.flag("bia_mask", "2"), 0, 4095));
    if (const std::string bias = in.flag("bia-dt", "undef"); bias != "undef")
        p.add("bia", masked(dst, mask), to_type(bias), row_major(rank)).mask = mask;
    finish_parsing(in, p, src[rank - 1]);
    parse_runtime_masks(in, p);
}

void parse_ip(reader_t &in, problem_t &p) {
    const descriptor_t d(in.descriptor(), "mb ic oc id ih iw");
    p.name = d.name;
    dims_t src{0, d.get("ic")};
    for (const char letter : d.axis_letters()) src.push_back(d.get({'i', letter}));
    dims_t weights = src;
    weights[0] = d.get("oc");
    src[0] = parse_batch(in, d);
    const dims_t dst{src[0], weights[0]};

    const bool biased = parse_forward(in, p, "FWD_B") == "FWD_B";
    const auto types = to_types(in.flag("dt", "f32"), 3);
    p.add("src", src, types[0], to_format(in.flag("stag", "any"), src));
    p.add("wei", weights, types[1], to_format(in.flag("wtag", "any"), weights));
    p.add("dst", dst, types[2], to_format(in.flag("dtag", "any"), dst));
    if (const std::string bias = in.flag("bia-dt", biased ? "f32" : "undef"); bias != "undef")
        p.add("bia", {dst[1]}, to_type(bias), row_major(1));
    finish_parsing(in, p, volume(src, 1));
}

// `b` holds one k x n matrix for each `rows` rows of `a`.
expected_t products(const reference_t &r, const values_t &a, const values_t &b, dim_t rows) {
    const dims_t &dst = r.problem.at("dst").dims;
    const dim_t k = r.problem.terms, n = dst.back(), all_rows = n ? volume(dst) / n : 0;
    values_t c(volume(dst));
#pragma omp parallel for if (r.problem.operations > 4e7)
    for (dim_t row = 0; row < all_rows; ++row)
        multiply_add(c.data() + row * n, a.data() + row * k, b.data() + row / rows * k * n, k, n);
    return {{"dst", r.finish_products(r.accumulated(c, a, b), dst.size() - 1)}};
}

expected_t matmul_reference(const reference_t &r) {
    const dims_t &dst = r.problem.at("dst").dims;
    const auto batched = [&](const std::string &name) {
        const dims_t &from = r.problem.at(name).dims;
        dims_t to = from;
        std::copy(dst.begin(), dst.end() - 2, to.begin());
        return broadcast(r.centred(name), from, to);
    };
    return products(r, batched("src"), batched("wei"), dst[dst.size() - 2]);
}

expected_t ip_reference(const reference_t &r) {
    const dims_t &dst = r.problem.at("dst").dims;
    const dim_t k = r.problem.terms;
    return products(r, r.centred("src"), gather(r.centred("wei"), offsets_of({k, dst[1]}, {1, k})),
                    dst[0]);
}

// Row-major or transposed, and now and then a view.
std::string draw_matrix_tag(sweep_t &s, std::size_t rank, double transposed) {
    std::string tag = std::string("abcdef").substr(0, rank);
    if (s.chance(transposed)) std::swap(tag[rank - 1], tag[rank - 2]);
    if (rank > 2 && s.chance(0.15)) std::swap(tag[0], tag[1]);
    return s.chance(0.2) ? tag + "/view" + std::to_string(s.between(1, (1 << rank) - 1)) : tag;
}

void draw_matmul(sweep_t &s) {
    dims_t src, weights;
    dim_t m = 0, n = 0, k = 0, batches = 1;
    // Besides ordinary sizes: long batches of small products, a few rows, and a matrix by a vector.
    const std::string kind = s.word("plain plain plain small low vector");
    for (dim_t left = kind == "small" ? s.between(1, 3) : s.one_of({0, 0, 0, 1, 1, 2}); left > 0;
         --left) {
        const dim_t size = s.between(1, kind == "small" ? 200 / batches / left + 1 : 3);
        src.push_back(s.chance(0.2) ? 1 : size);
        weights.push_back(s.chance(0.35) ? 1 : size);
        batches *= size;
    }
    do {
        const bool small = kind == "small", low = kind == "low";
        m = low ? s.between(1, s.one_of({2, 17}))
                : s.channels(small           ? 20
                             : s.chance(0.1) ? 600
                                             : 130);
        n = kind == "vector" ? 1 : s.channels(small ? 20 : low ? 700 : 200);
        k = s.channels(small ? 20 : s.chance(0.15) ? (kind == "plain" ? 1500 : 9000) : 130);
        if (low && s.chance(0.4)) k = (k + 31) / 32 * 32;
    } while (double(batches * m * std::max<dim_t>(n, 16) * k) > s.budget);
    src.insert(src.end(), {m, k});
    weights.insert(weights.end(), {k, n});
    s.describe(join(src, 'x') + ":" + join(weights, 'x'));

    const std::size_t rank = src.size();
    const strings_t types = split(s.flag("dt", draw_product_types(s)), ':');
    if (s.chance(0.15) && !(types.size() > 1 && types[1] == "u8")) {
        const int n_bit = 1 << (rank - 1), m_bit = n_bit / 2;
        const bool withhold_k = s.chance(0.5);
        s.flag("runtime_dims_masks", join({m_bit * s.between(0, 1) + n_bit * withhold_k,
                                           n_bit * s.between(0, 1) + m_bit * withhold_k},
                                          ':'));
        s.flag("attr-scratchpad", "library");
        if (!s.pinned("attr-post-ops"))
            draw_post_ops(
                s, {.rank = rank, .dst_type = types.back(), .binary = false, .prelu = false});
    }
    if (s.chance(0.6)) s.flag("stag", draw_matrix_tag(s, rank, 0.4));
    if (s.chance(0.6)) s.flag("wtag", draw_matrix_tag(s, rank, 0.5));
    if (s.chance(0.5)) s.flag("dtag", draw_matrix_tag(s, rank, 0.2));
    if (s.chance(0.5)) {
        s.flag("bia-dt", draw_bias_type(s, types));
        s.flag("bia_mask",
               std::to_string(s.chance(0.6) ? 1 << (rank - 1) : s.between(0, (1 << rank) - 1)));
    }
    const std::string by_row = "src:" + std::to_string(s.between(1, (1 << (rank - 1)) - 1));
    draw_product_attributes(
        s, types,
        {.rank = rank, .src_scales = by_row + " " + by_row + " src:common src:host_scalar:0.25"});
}

void draw_ip(sweep_t &s) {
    const dim_t spatial = s.one_of({0, 0, 0, 1, 2, 2, 3});
    std::string image;
    dim_t pixels = 1, mb = 0, ic = 0, oc = 0;
    for (dim_t d = 3 - spatial; d < 3; ++d) {
        const dim_t size = s.between(1, 4);
        image += std::string{'i', "dhw"[d]} + std::to_string(size);
        pixels *= size;
    }
    do {
        mb = s.channels(50);
        ic = s.channels(300);
        oc = s.channels(200);
    } while (double(mb * ic * pixels * std::max<dim_t>(oc, 16)) > s.budget);
    s.describe("mb" + std::to_string(mb) + "ic" + std::to_string(ic) + image + "oc" +
               std::to_string(oc));

    const strings_t types = split(s.flag("dt", draw_product_types(s)), ':');
    if (s.flag("dir", s.word("FWD_B FWD_B FWD_I")) == "FWD_B")
        s.flag("bia-dt", draw_bias_type(s, types));
    if (s.chance(0.6)) s.flag("stag", draw_tag(s, spatial + 2));
    if (s.chance(0.5)) s.flag("wtag", s.word("abx axb xba"));
    if (s.chance(0.4)) s.flag("dtag", draw_matrix_tag(s, 2, 0.2));
    draw_product_attributes(s, types, {.rank = 2});
}

} // namespace

const driver_t matmul_driver{"matmul", parse_matmul, matmul_reference, draw_matmul};
const driver_t ip_driver{"ip", parse_ip, ip_reference, draw_ip};

} // namespace benchdnn
