// --shuffle, which keeps its group size in `groups`.
#include "../driver.hpp"
#include "../layout.hpp"
#include "shared.hpp"

namespace benchdnn {
namespace {

void parse_shuffle(reader_t &in, problem_t &p) {
    const dims_t dims = parse_shapes(in, p, 1, 1)[0];
    parse_forward(in, p, "FWD_D");
    p.axis =
        int(to_integer(in.flag("axis", dims.size() > 1 ? "1" : "0"), 0, dim_t(dims.size()) - 1));
    p.groups = to_integer(in.flag("group", "1"), 1, INT32_MAX);
    if (dims[p.axis] % p.groups != 0) throw unsupported_t("the group size must divide the axis");
    const type_t type = to_type(in.flag("dt", "f32"));
    const std::string tag = in.flag("tag", "abx");
    p.add("src", dims, type, to_format(tag, dims));
    p.add("dst", dims, type, to_format(in.flag("dtag", tag), dims)).output = true;
}

expected_t shuffle_reference(const reference_t &r) {
    const problem_t &p = r.problem;
    const values_t &src = r.inputs.at("src");
    const dim_t length = p.at("src").dims[p.axis], inner = volume(p.at("src").dims, p.axis + 1);
    intervals_t results(src.size());
    for (dim_t i = 0; i < dim_t(src.size()); ++i) {
        const dim_t from = i / inner % length,
                    to = from % p.groups * (length / p.groups) + from / p.groups;
        results[i + (to - from) * inner] = src[i];
    }
    return {{"dst", results}};
}

void draw_shuffle(sweep_t &s) {
    const dim_t lowest_rank = s.pinned("axis") ? to_integer(s.flag("axis", ""), 0, 4) + 1 : 1;
    const dims_t dims = draw_dims(s, s.between(lowest_rank, 5));
    s.describe(join(dims, 'x'));
    const dim_t drawn = dims.size() > 1 && s.chance(0.6) ? 1 : s.between(0, dim_t(dims.size()) - 1);
    const dim_t length = dims[to_integer(s.flag("axis", std::to_string(drawn)), 0, 4)];
    dim_t group = s.between(1, length + 1);
    while (length % group != 0) --group;
    s.flag("group", std::to_string(group));
    s.flag("dir", "FWD_I");
    s.flag("dt", s.word(any_type));
    s.flag("tag", draw_tag(s, dims.size()));
    if (s.chance(0.3)) s.flag("dtag", draw_tag(s, dims.size()));
}

} // namespace

const driver_t shuffle_driver{"shuffle", parse_shuffle, shuffle_reference, draw_shuffle};

} // namespace benchdnn
