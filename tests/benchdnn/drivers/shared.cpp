// Flags and descriptors that several drivers read and draw in the same way.
#include "shared.hpp"

#include "../layout.hpp"

#include <cstring>

namespace benchdnn {

std::vector<type_t> to_types(const std::string &text, std::size_t count) {
    std::vector<type_t> types;
    for (const auto &part : split(text, ':')) types.push_back(to_type(part));
    if (types.size() == 1) types.resize(count, type_t(types[0]));
    if (types.size() != count) reject("1 or " + std::to_string(count) + " data types", text);
    return types;
}

void parse_strides(reader_t &in, problem_t &p, const strings_t &tensors) {
    const std::string text = in.flag("strides");
    const strings_t fields = split(text, ':');
    if (fields.size() > tensors.size()) reject(std::to_string(tensors.size()) + " fields", text);
    for (std::size_t i = 0; i < fields.size(); ++i) {
        if (fields[i].empty()) continue;
        tensor_t &tensor = p.at(tensors[i]);
        tensor.format = {"", to_dims(fields[i]), {}, {}};
        if (tensor.format.strides.size() != tensor.dims.size())
            reject(std::to_string(tensor.dims.size()) + " strides for " + tensor.name, fields[i]);
    }
}

float cut_real(std::string &text, const std::string &key, float fallback) {
    const std::size_t start = text.find(key), number = start + key.size();
    if (start >= text.find('n')) return fallback;
    std::size_t end = number;
    while (end < text.size() && std::strchr("0123456789.e-", text[end]) &&
           text.compare(end, 3, "eps") != 0)
        ++end;
    const float value = to_float(text.substr(number, end - number));
    text.erase(start, end - start + (end < text.size() && text[end] == '_'));
    return value;
}

dims_t parse_image(reader_t &in, problem_t &p, const descriptor_t &d) {
    p.name = d.name;
    dims_t dims{0, d.get("ic")};
    for (const char letter : d.axis_letters()) dims.push_back(d.get({'i', letter}));
    dims[0] = parse_batch(in, d);
    return dims;
}

std::string describe_image(const dims_t &dims) {
    std::string text = "mb" + std::to_string(dims[0]) + "ic" + std::to_string(dims[1]);
    for (std::size_t d = 2; d < dims.size(); ++d)
        text += std::string{'i', "dhw"[3 - dims.size() + d]} + std::to_string(dims[d]);
    return text;
}

std::string draw_tag(sweep_t &s, std::size_t rank) {
    if (rank >= 3 && rank <= 5 && s.chance(0.2)) return s.word("aBx8b aBx16b");
    std::string tag = s.word("axb axb axb abx abx");
    if (s.chance(0.05)) tag = s.word("xba bax bxa");
    if (s.chance(0.25))
        tag += "/view" + std::to_string(s.chance(0.4) ? 2 : s.between(1, (1 << rank) - 1));
    return tag;
}

dims_t draw_dims(sweep_t &s, std::size_t rank) {
    for (;;) {
        dims_t dims(rank);
        for (dim_t &size : dims) size = s.between(1, s.chance(0.6) ? 4 : 12);
        if (s.chance(0.6)) dims.back() = s.channels(s.chance(0.15) ? 5000 : 70);
        if (rank > 1 && s.chance(0.8)) dims[1] = s.channels(100);
        if (double(volume(dims)) > s.budget / 50) continue;
        if (s.chance(0.01)) dims[0] = 0;
        return dims;
    }
}

std::vector<dims_t> parse_shapes(reader_t &in, problem_t &p, std::size_t fewest, std::size_t most) {
    std::string text = in.descriptor();
    if (const std::size_t name = text.find('n'); name != std::string::npos) {
        p.name = unquoted(text.substr(name + 1));
        text.erase(name - (name > 0 && text[name - 1] == '_'));
    }
    std::vector<dims_t> shapes;
    for (const auto &part : split(text, ':')) shapes.push_back(to_dims(part));
    if (shapes.size() < fewest || shapes.size() > most)
        reject(fewest == 1 ? "sizes such as 2x16x7x7" : "two shapes such as 8x16:16x4", text);
    return shapes;
}

dims_t broadcast_dims(dims_t a, const dims_t &b) {
    if (a.size() != b.size()) reject(std::to_string(a.size()) + " dimensions", join(b, 'x'));
    for (std::size_t d = 0; d < a.size(); ++d) {
        if (a[d] == 1) a[d] = b[d];
        if (b[d] != 1 && b[d] != a[d])
            reject("sizes that broadcast to " + join(a, 'x'), join(b, 'x'));
    }
    return a;
}

std::string parse_forward(reader_t &in, problem_t &p, const std::string &fallback) {
    std::string direction = upper_case(in.flag("dir", fallback));
    if (choice(direction, "FWD_I FWD_D FWD_B BWD_D BWD_W BWD_WB BWD_DW") > 2)
        throw unsupported_t("--" + p.driver + " is offered forward only");
    p.direction = direction == "FWD_I" ? direction_t::inference : direction_t::training;
    return direction;
}

void add_source_and_result(reader_t &in, problem_t &p, const dims_t &dims,
                           const std::string &default_dtag) {
    const type_t src = to_type(in.flag("sdt", "f32")), dst = to_type(in.flag("ddt", "f32"));
    p.add("src", dims, src, to_format(in.flag("stag", "abx"), dims));
    p.add("dst", dims, dst, to_format(in.flag("dtag", default_dtag), dims)).output = true;
}

void parse_in_place(reader_t &in, problem_t &p, const std::string &input) {
    if (!to_bool(in.flag("inplace", "false"))) return;
    const tensor_t &source = p.at(input);
    for (tensor_t &output : p.tensors) {
        if (!output.output) continue;
        if (output.format.tag == "any") output.format = source.format;
        if (output.initial || output.dims != source.dims || output.type != source.type ||
            output.format != source.format)
            throw unsupported_t("in place needs an output like the input, and no sum post-op");
        output.alias = input;
    }
}

} // namespace benchdnn
