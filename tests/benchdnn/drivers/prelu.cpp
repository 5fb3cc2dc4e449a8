// --prelu.
#include "../attributes.hpp"
#include "../driver.hpp"
#include "../layout.hpp"
#include "shared.hpp"

namespace benchdnn {
namespace {

void parse_prelu(reader_t &in, problem_t &p) {
    const std::vector<dims_t> shapes = parse_shapes(in, p, 2, 2);
    const dims_t &dims = shapes[0];
    if (broadcast_dims(dims, shapes[1]) != dims)
        reject("weights whose sizes are the source's or 1", in.descriptor());
    parse_forward(in, p, "FWD_D");
    const auto types = to_types(in.flag("sdt", "f32"), 2);
    const strings_t tags = split(in.flag("stag", "abx:any"), ':');
    if (tags.empty() || tags.size() > 2) reject("one or two tags", in.flag("stag"));
    p.add("src", dims, types[0], to_format(tags.front(), dims));
    range_t &slopes = p.add("slopes", shapes[1], types[1], to_format(tags.back(), shapes[1])).range;
    if (is_integer(types[1])) slopes = {0, 2};
    p.add("dst", dims, types[0], p.at("src").format).output = true;
    parse_in_place(in, p, "src");
}

expected_t prelu_reference(const reference_t &r) {
    const values_t &src = r.inputs.at("src");
    const values_t slopes = broadcast(r.problem, r.inputs, "slopes", r.problem.at("src").dims, 1);
    intervals_t results(src.size());
    for (std::size_t i = 0; i < src.size(); ++i)
        results[i] = r.step(src[i] > 0 ? src[i] : src[i] * slopes[i]);
    return {{"dst", results}};
}

void draw_prelu(sweep_t &s) {
    const dims_t dims = draw_dims(s, s.between(1, 5));
    const int mask = s.chance(0.5) ? 2 : int(s.between(0, (1 << dims.size()) - 1));
    s.describe(join(dims, 'x') + ":" + join(masked(dims, mask), 'x'));
    s.flag("dir", "FWD_I");
    const std::string type = s.word(any_type), tag = draw_tag(s, dims.size());
    s.flag("sdt", type + ":" + s.word(glue_type));
    s.flag("stag", tag + ":" + s.word("any any abx axb"));
    if (s.chance(0.3)) s.flag("inplace", "true");
}

} // namespace

const driver_t prelu_driver{"prelu", parse_prelu, prelu_reference, draw_prelu};

} // namespace benchdnn
