// Reading and drawing descriptors made of keys and numbers.
#include "geometry.hpp"

#include <algorithm>

namespace benchdnn {

const char *const window_keys = "id ih iw od oh ow kd kh kw sd sh sw pd ph pw dd dh dw";

std::string unquoted(const std::string &name) {
    const bool quoted = name.size() > 1 && name.front() == '"' && name.back() == '"';
    return quoted ? name.substr(1, name.size() - 2) : name;
}

descriptor_t::descriptor_t(const std::string &text, const std::string &keys) {
    for (std::size_t at = 0; at < text.size();) {
        if (text[at] == 'n') {
            name = unquoted(text.substr(at + 1));
            break;
        }
        const std::size_t number = std::min(text.find_first_of("-0123456789", at), text.size());
        const std::size_t end =
            std::min(text.find_first_not_of("-0123456789", number), text.size());
        const std::string key = text.substr(at, number - at);
        choice(key, keys);
        const dim_t low = key[0] == 'p' ? -INT32_MAX : key[0] == 's' || key[0] == 'k' || key == "g";
        try {
            numbers_[key] = to_integer(text.substr(number, end - number), low, INT32_MAX);
        } catch (const std::invalid_argument &error) {
            throw std::invalid_argument(key + ": " + error.what());
        }
        at = end + (end < text.size() && text[end] == '_');
    }
}

dim_t descriptor_t::get(const std::string &key) const {
    if (!has(key)) throw std::invalid_argument("the descriptor needs " + key);
    return numbers_.at(key);
}

dim_t descriptor_t::get(const std::string &key, dim_t fallback) const {
    return has(key) ? numbers_.at(key) : fallback;
}

std::string descriptor_t::axis_letters() const {
    std::string letters;
    for (const char letter : {'d', 'h', 'w'})
        for (const char field : std::string("iokspd"))
            if (has({field, letter}) && !letters.ends_with(letter)) letters += letter;
    if (letters == "d") return "ddd";
    if (letters == "h") return "hh";
    if (letters == "dh" || letters == "dw") reject("d alone, or with both h and w", letters);
    return letters;
}

std::vector<axis_t> descriptor_t::windows(bool transposed) const {
    std::vector<axis_t> axes;
    for (const char letter : axis_letters()) {
        axis_t a;
        a.in = get({'i', letter});
        a.kernel = get({'k', letter});
        a.stride = get({'s', letter}, 1);
        a.dilation = get({'d', letter}, 0);
        a.left = get({'p', letter}, 0);
        const dim_t spare = a.in - a.extent() + 2 * a.left;
        a.out = get({'o', letter}, transposed ? (a.in - 1) * a.stride + a.extent() - 2 * a.left
                                              : spare / a.stride + 1);
        if (a.out < 0 || a.out > INT32_MAX || (!has({'o', letter}) && !transposed && spare < 0))
            throw std::invalid_argument(std::string("no output size fits along ") + letter);
        const dim_t total = transposed ? (a.in - 1) * a.stride + a.extent() - a.out
                                       : (a.out - 1) * a.stride + a.extent() - a.in;
        if (has({'o', letter})) a.left = get({'p', letter}, total / 2);
        a.right = total - a.left;
        axes.push_back(a);
    }
    if (axes.empty()) throw std::invalid_argument("the descriptor needs iw, ih or id");
    return axes;
}

dim_t parse_batch(reader_t &in, const descriptor_t &descriptor) {
    const dim_t batch = to_integer(in.flag("mb", "0"), 0, INT32_MAX);
    return batch ? batch : descriptor.get("mb", 2);
}

dims_t with_axes(dims_t leading, const std::vector<axis_t> &axes, dim_t axis_t::*field) {
    for (const auto &axis : axes) leading.push_back(axis.*field);
    return leading;
}

axis_t draw_axis(sweep_t &s, dim_t largest) {
    axis_t a;
    a.in = s.between(1, s.chance(0.3) ? 4 : largest);
    a.kernel = s.one_of({1, 1, 2, 3, 3, 3, 4, 5, 7});
    a.stride = s.one_of({1, 1, 1, 1, 2, 2, 2, 3, 5});
    a.dilation = s.one_of({0, 0, 0, 0, 0, 1, 2, 4});
    a.left = a.right = s.chance(0.7) ? a.extent() / 2 : 0;
    if (s.chance(0.35)) {
        a.left = s.between(0, a.extent() + 1);
        a.right = s.between(0, a.extent() + 1);
    }
    fit_output(a);
    return a;
}

void fit_output(axis_t &a) {
    a.in = std::max(a.in, a.extent() - a.left - a.right);
    a.out = (a.in + a.left + a.right - a.extent()) / a.stride + 1;
}

std::string describe(const std::vector<axis_t> &axes) {
    std::string text;
    for (std::size_t i = 0; i < axes.size(); ++i) {
        const auto put = [&](char field, dim_t value) {
            text += std::string{field, "dhw"[3 - axes.size() + i]} + std::to_string(value);
        };
        text += '_';
        put('i', axes[i].in);
        put('o', axes[i].out);
        put('k', axes[i].kernel);
        if (axes[i].stride != 1) put('s', axes[i].stride);
        if (axes[i].dilation != 0) put('d', axes[i].dilation);
        put('p', axes[i].left);
    }
    return text;
}

} // namespace benchdnn
