// --binary, --sum and --concat: the primitives with several sources.
#include "../attributes.hpp"
#include "../driver.hpp"
#include "../layout.hpp"
#include "shared.hpp"

#include <algorithm>
#include <cmath>

namespace benchdnn {
namespace {

std::string numbered(std::size_t index) { return "src." + std::to_string(index); }

// Reads --sdt and --stag, with one field for each source or one for all, and --ddt and --dtag.
void add_tensors(reader_t &in, problem_t &p, const strings_t &names,
                 const std::vector<dims_t> &shapes, const dims_t &dst) {
    const auto types = to_types(in.flag("sdt", "f32"), names.size());
    const std::string text = in.flag("stag", "abx");
    const strings_t tags = split(text, ':');
    if (tags.size() != 1 && tags.size() != names.size())
        reject("one tag, or one for each source", text);
    for (std::size_t i = 0; i < names.size(); ++i)
        p.add(names[i], shapes[i], types[i], to_format(tags[i % tags.size()], shapes[i]));
    const type_t type = to_type(in.flag("ddt", "f32"));
    p.add("dst", dst, type, to_format(in.flag("dtag", "any"), dst)).output = true;
}

// Sets --sdt, --ddt, --stag and --dtag. Returns whether the first source can be overwritten.
bool draw_tensors(sweep_t &s, std::size_t count, std::size_t rank, bool mixed_types) {
    const std::string type = s.word(glue_type), tag = draw_tag(s, rank);
    const bool mixed_tags = s.chance(0.3);
    std::string types = type, tags = tag;
    for (std::size_t i = 1; i < count; ++i) {
        types += ":" + (mixed_types ? s.word(glue_type) : type);
        tags += ":" + (mixed_tags ? draw_tag(s, rank) : tag);
    }
    const std::string first_type = split(s.flag("sdt", types), ':')[0],
                      first_tag = split(s.flag("stag", tags), ':')[0];
    const bool same_type =
        s.flag("ddt", s.chance(0.7) ? first_type : s.word(glue_type)) == first_type;
    return s.flag("dtag", s.chance(0.3) ? "any"
                          : mixed_tags  ? draw_tag(s, rank)
                                        : first_tag) == first_tag &&
           same_type;
}

void parse_binary(reader_t &in, problem_t &p) {
    auto shapes = parse_shapes(in, p, 2, 2);
    if (shapes[1].size() < shapes[0].size()) shapes[1].resize(shapes[0].size(), 1);
    const dims_t dst = broadcast_dims(shapes[0], shapes[1]);
    p.algorithm = algorithm_name(in.flag("alg", "add"));
    choice(p.algorithm, std::string(binary_names) + " select");
    add_tensors(in, p, {"src", "src1"}, shapes, dst);
    parse_strides(in, p, {"src", "src1", "dst"});
    if (range_t &divisor = p.at("src1").range; p.algorithm == "div") divisor.low = divisor.high / 8;
    if (among(p.algorithm, "ge gt le lt eq ne")) // so that equal values meet
        for (const char *name : {"src", "src1"}) p.at(name).range = {0, 1, fill_t::ends};
    if (p.algorithm == "select")
        p.add("src2", dst, type_t::s8, row_major(dst.size())).range = {0, 2};
    parse_scales(in, p);
    parse_post_ops(in, p, "dst");
    parse_in_place(in, p, "src");
}

expected_t binary_reference(const reference_t &r) {
    const problem_t &p = r.problem;
    const dims_t &dims = p.at("dst").dims;
    const auto operand = [&](const std::string &name) {
        const values_t values = broadcast(p, r.inputs, name, dims, 0);
        const values_t scales = broadcast(p, r.inputs, "scales." + name, dims, 1);
        intervals_t scaled(values.size());
        for (std::size_t i = 0; i < values.size(); ++i) scaled[i] = fusable(values[i] * scales[i]);
        return scaled;
    };
    intervals_t results = operand("src");
    const intervals_t other = operand("src1");
    if (p.algorithm == "select") {
        const values_t &condition = r.inputs.at("src2");
        for (std::size_t i = 0; i < results.size(); ++i)
            if (condition[i] == 0) results[i] = other[i];
    } else {
        const binary_t function(p.algorithm);
        for (std::size_t i = 0; i < results.size(); ++i)
            results[i] = r.step(function(results[i], other[i]));
    }
    return {{"dst", r.finish(std::move(results), p.at("dst"))}};
}

void draw_binary(sweep_t &s) {
    const dims_t dims = draw_dims(s, s.between(1, 5));
    const auto some = [&](double probability) {
        return s.chance(probability) ? masked(dims, int(s.between(0, 31))) : dims;
    };
    const dims_t first = some(0.1);
    s.describe(join(first, 'x') + ":" + join(some(0.6), 'x'));
    s.flag("alg", s.word(s.chance(0.7) ? "add sub mul div min max" : "ge gt le lt eq ne select"));
    const bool in_place =
        draw_tensors(s, 2, dims.size(), s.chance(0.4)) && first == dims && s.chance(0.5);
    if (in_place) s.flag("inplace", "true");
    if (s.chance(0.4))
        s.flag("attr-scales", s.word("src:common src1:common:0.5 src:common+src1:common"));
    if (s.chance(0.5))
        draw_post_ops(
            s,
            {.rank = dims.size(), .dst_type = s.flag("ddt", ""), .sum = !in_place, .prelu = false});
}

void parse_sum(reader_t &in, problem_t &p) {
    const dims_t dims = parse_shapes(in, p, 1, 1)[0];
    strings_t names(split(in.flag("sdt", "f32:f32"), ':').size());
    for (std::size_t i = 0; i < names.size(); ++i) names[i] = numbered(i);
    add_tensors(in, p, names, std::vector(names.size(), dims), dims);

    const std::string text = in.flag("scales", "1");
    const strings_t factors = split(text, ':');
    if (factors.size() != 1 && factors.size() != names.size())
        reject("one scale, or one for each source", text);
    for (std::size_t i = 0; i < names.size(); ++i)
        p.factors.push_back(to_float(factors[i % factors.size()]));
    parse_in_place(in, p, numbered(0));
}

expected_t sum_reference(const reference_t &r) {
    const auto &factors = r.problem.factors;
    intervals_t results(volume(r.problem.at("dst").dims));
    for (std::size_t source = 0; source < factors.size(); ++source) {
        const values_t &values = r.inputs.at(numbered(source));
        for (std::size_t i = 0; i < values.size(); ++i) // in any order
            results[i] =
                results[i] + widen(values[i] * factors[source], double(factors.size()) * 0x1p-23);
    }
    return {{"dst", std::move(results)}};
}

void draw_sum(sweep_t &s) {
    const dims_t dims = draw_dims(s, s.between(1, 5));
    s.describe(join(dims, 'x'));
    const std::size_t count = s.pinned("sdt") ? split(s.flag("sdt", ""), ':').size()
                                              : s.one_of({1, 2, 2, 2, 3, 4, 9, 19});
    if (draw_tensors(s, count, dims.size(), s.chance(0.3)) && s.chance(0.5))
        s.flag("inplace", "true");
    std::string scales = s.word("1 0.5 -0.3");
    for (std::size_t i = 1; i < count; ++i) scales += s.word(":1 :0.25 :-0.7");
    if (s.chance(0.7)) s.flag("scales", scales);
}

void parse_concat(reader_t &in, problem_t &p) {
    const auto shapes = parse_shapes(in, p, 1, 1024);
    dims_t dst = shapes[0];
    p.axis = int(to_integer(in.flag("axis", dst.size() > 1 ? "1" : "0"), 0, dim_t(dst.size()) - 1));
    strings_t names;
    dim_t length = 0;
    for (const dims_t &shape : shapes) {
        if (shape.size() == dst.size()) dst[p.axis] = shape[p.axis];
        if (shape != dst) reject("sources that differ only along the axis", in.descriptor());
        names.push_back(numbered(names.size()));
        length += shape[p.axis];
    }
    dst[p.axis] = length;
    add_tensors(in, p, names, shapes, dst);
    parse_scales(in, p);
}

expected_t concat_reference(const reference_t &r) {
    const problem_t &p = r.problem;
    const dims_t &dims = p.at("dst").dims;
    intervals_t results(volume(dims));
    dim_t start = 0;
    for (std::size_t source = 0; p.find(numbered(source)); ++source) {
        const intervals_t values = r.dequantized(numbered(source));
        const dim_t run = volume(p.at(numbered(source)).dims, p.axis),
                    stride = volume(dims, p.axis);
        for (dim_t i = 0; i < dim_t(values.size()); ++i)
            results[i / run * stride + start + i % run] = values[i];
        start += run;
    }
    return {{"dst", std::move(results)}};
}

void draw_concat(sweep_t &s) {
    const dim_t lowest_rank = s.pinned("axis") ? to_integer(s.flag("axis", ""), 0, 4) + 1 : 1;
    dims_t dims = draw_dims(s, s.between(lowest_rank, 5));
    const dim_t axis =
        to_integer(s.flag("axis", std::to_string(dims.size() > 1 && s.chance(0.5)
                                                     ? 1
                                                     : s.between(0, dim_t(dims.size()) - 1))),
                   0, 4);
    const std::size_t count = s.one_of({1, 2, 2, 2, 3, 6});
    std::string descriptor = join(dims, 'x');
    for (std::size_t i = 1; i < count; ++i) {
        dims[axis] = s.chance(0.05) ? 0 : axis == 1 ? s.channels(40) : s.between(1, 6);
        descriptor += ":" + join(dims, 'x');
    }
    s.describe(descriptor);
    draw_tensors(s, count, dims.size(), false);
    if (s.chance(0.25))
        s.flag("attr-scales", count > 1 ? "msrc0:common+msrc1:common:0.5" : "msrc0:common");
}

} // namespace

const driver_t binary_driver{"binary", parse_binary, binary_reference, draw_binary};
const driver_t sum_driver{"sum", parse_sum, sum_reference, draw_sum};
const driver_t concat_driver{"concat", parse_concat, concat_reference, draw_concat};

} // namespace benchdnn
