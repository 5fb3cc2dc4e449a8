// --reorder.
#include "../attributes.hpp"
#include "../driver.hpp"
#include "../layout.hpp"
#include "shared.hpp"

namespace benchdnn {
namespace {

void parse_reorder(reader_t &in, problem_t &p) {
    const dims_t dims = parse_shapes(in, p, 1, 1)[0];
    add_source_and_result(in, p, dims, "abx");
    parse_strides(in, p, {"src", "dst"});
    if (p.at("src").format.tag == "any" || p.at("dst").format.tag == "any")
        throw unsupported_t("a reorder needs both its layouts");
    if (!in.flag("oflag").empty())
        throw unsupported_t("--oflag is not offered: packed weights always hold their sums");
    if (!is_integer(p.at("src").type)) p.at("src").range = {-200, 300};
    parse_scales(in, p);
    parse_zero_points(in, p);
    parse_post_ops(in, p, "dst");
}

expected_t reorder_reference(const reference_t &r) {
    return {{"dst", r.finish(r.dequantized("src"), r.problem.at("dst"))}};
}

std::string draw_layout(sweep_t &s, std::size_t rank) {
    if (rank >= 3 && rank <= 5 && s.chance(0.15))
        return s.word("OIx8i8o OIx16i16o OIx4i16o4i OIx8i16o2i Oxi16o");
    if (s.chance(0.7)) return draw_tag(s, rank);
    std::string tag = std::string("abcdef").substr(0, rank);
    for (std::size_t d = 1; d < rank; ++d) std::swap(tag[d], tag[s.between(0, dim_t(d))]);
    return tag;
}

void draw_reorder(sweep_t &s) {
    const dims_t dims = draw_dims(s, s.between(1, 6));
    s.describe(join(dims, 'x'));
    const std::string src = s.flag("sdt", s.word(any_type));
    const std::string dst = s.flag("ddt", s.chance(0.35) ? src : s.word(any_type));
    s.flag("stag", draw_layout(s, dims.size()));
    s.flag("dtag", draw_layout(s, dims.size()));
    if (s.chance(0.5)) return;

    const std::string mask = s.chance(0.5) ? "common" : std::to_string(s.between(1, 3));
    s.flag("attr-scales", s.word("src:" + mask + " dst:" + mask + " src:" + mask + "+dst:" + mask));
    std::string zero_points;
    if (among(src, "s8 u8 s32") && s.chance(0.6)) zero_points = "src:common";
    if (among(dst, "s8 u8 s32") && s.chance(0.6))
        zero_points += zero_points.empty() ? "dst:common" : "+dst:common";
    s.flag("attr-zero-points", zero_points);
    if (s.chance(0.2)) s.flag("attr-post-ops", s.word("sum sum:0.5"));
}

} // namespace

const driver_t reorder_driver{"reorder", parse_reorder, reorder_reference, draw_reorder};

} // namespace benchdnn
