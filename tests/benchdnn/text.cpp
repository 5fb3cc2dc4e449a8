// Reading numbers, lists and names out of flag values, and quoting text for shells and CSV.
#include "text.hpp"

#include <cctype>
#include <charconv>
#include <cmath>
#include <regex.h>

namespace benchdnn {

void reject(const std::string &expected, const std::string &given) {
    throw std::invalid_argument("expected " + expected + ", got '" + given + "'");
}

strings_t split(const std::string &text, char separator) {
    if (text.empty()) return {};
    strings_t parts(1);
    for (const char c : text) {
        if (c == separator)
            parts.emplace_back();
        else
            parts.back() += c;
    }
    return parts;
}

std::string join(const dims_t &values, char separator) {
    std::string text;
    for (const dim_t value : values) {
        if (!text.empty()) text += separator;
        text += std::to_string(value);
    }
    return text;
}

std::string lower_case(std::string text) {
    for (char &c : text) c = char(std::tolower(static_cast<unsigned char>(c)));
    return text;
}

std::string upper_case(std::string text) {
    for (char &c : text) c = char(std::toupper(static_cast<unsigned char>(c)));
    return text;
}

std::string short_name(const std::string &text, const std::string &prefix) {
    const std::string name = lower_case(text);
    return name.starts_with(prefix) ? name.substr(prefix.size()) : name;
}

bool among(const std::string &word, const std::string &words) {
    return word.find(' ') == std::string::npos &&
           (" " + words + " ").find(" " + word + " ") != std::string::npos;
}

int choice(const std::string &word, const std::string &words) {
    const auto list = split(words, ' ');
    for (std::size_t i = 0; i < list.size(); ++i)
        if (list[i] == word) return int(i);
    reject("one of " + words, word);
}

bool matches(const std::string &pattern, const std::string &text) {
    const bool negated = pattern.starts_with('!');
    regex_t compiled;
    if (regcomp(&compiled, pattern.c_str() + negated, REG_EXTENDED | REG_NOSUB) != 0)
        reject("a regular expression", pattern);
    const bool found = regexec(&compiled, text.c_str(), 0, nullptr, 0) == 0;
    regfree(&compiled);
    return found != negated;
}

dim_t to_integer(const std::string &text, dim_t low, dim_t high) {
    dim_t value = 0;
    const char *end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, value);
    if (error != std::errc() || stop != end || value < low || value > high)
        reject("an integer from " + std::to_string(low) + " to " + std::to_string(high), text);
    return value;
}

bool to_bool(const std::string &text) { return choice(lower_case(text), "false true 0 1") % 2; }

float to_float(const std::string &text) {
    float value = 0;
    const char *end = text.data() + text.size() - text.ends_with('f'); // as in 1.f
    const auto [stop, error] = std::from_chars(text.data(), end, value);
    if (error != std::errc() || stop != end || !std::isfinite(value))
        reject("a finite number", text);
    return value;
}

dims_t to_dims(const std::string &text) {
    dims_t dims;
    for (const auto &part : split(text, 'x')) dims.push_back(to_integer(part, 0, 1LL << 40));
    if (dims.empty()) reject("sizes such as 2x16x7x7", text);
    if (dims.size() > 6) throw unsupported_t("tensors have at most 6 dimensions");
    return dims;
}

type_t to_type(const std::string &text) {
    if (among(text, "f64 f8_e4m3 f8_e5m2 f4_e2m1 f4_e3m0 e8m0 s64 s4 u4 u3 s2 u2"))
        throw unsupported_t("the data type " + text + " is not offered");
    return type_t(choice(text, "f32 bf16 f16 s32 s8 u8"));
}

std::string shell_word(const std::string &text) {
    bool plain = true;
    std::string quoted = "'";
    for (const char c : text) {
        plain &= std::isalnum(static_cast<unsigned char>(c)) ||
                 std::string_view("-_=:+.,/").find(c) != std::string::npos;
        quoted += c == '\'' ? "'\\''" : std::string(1, c);
    }
    return plain ? text : quoted + "'";
}

std::string csv_field(const std::string &text) {
    std::string quoted = text.find_first_of("=+-@\t\r") == 0 ? "\"'" : "\"";
    for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
    return quoted + "\"";
}

} // namespace benchdnn
