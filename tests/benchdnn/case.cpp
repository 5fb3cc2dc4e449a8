// Printing, reading and drawing cases.
#include "case.hpp"

#include "values.hpp"

namespace benchdnn {

std::string case_t::flags_text() const {
    std::string text;
    for (const auto &[name, value] : flags)
        if (!value.text.empty()) text += " " + shell_word("--" + name + "=" + value.text);
    return text;
}

std::string case_t::command() const {
    return "--" + driver + flags_text() + " " + shell_word(descriptor.text);
}

std::string reader_t::flag(const std::string &name, const std::string &fallback) {
    unread_.erase(name);
    const auto found = case_.flags.find(name);
    if (found == case_.flags.end() || found->second.text.empty()) return fallback;
    latest_ = {"--" + name + "=" + found->second.text, found->second.origin};
    return found->second.text;
}

const std::string &reader_t::descriptor() {
    latest_ = case_.descriptor;
    return case_.descriptor.text;
}

void reader_t::reject_unread_flags() {
    std::string attribute;
    while (!unread_.empty()) {
        const std::string name = unread_.begin()->first;
        if (flag(name).empty()) continue;
        if (!name.starts_with("attr-"))
            throw std::invalid_argument("--" + case_.driver +
                                        " does not take this flag; --reset clears it");
        attribute = name;
    }
    if (!attribute.empty())
        throw unsupported_t("this --" + case_.driver + " problem takes no --" + attribute);
}

dim_t sweep_t::between(dim_t low, dim_t high) {
    return low + dim_t(mix(++state_) % std::uint64_t(high - low + 1));
}

bool sweep_t::chance(double probability) { return double(between(0, 999)) < 1000 * probability; }

dim_t sweep_t::one_of(const dims_t &values) { return values[between(0, dim_t(values.size()) - 1)]; }

std::string sweep_t::word(const std::string &words) {
    const strings_t list = split(words, ' ');
    return list[between(0, dim_t(list.size()) - 1)];
}

dim_t sweep_t::channels(dim_t largest) {
    if (chance(0.25)) return between(1, 5);
    if (chance(0.5)) return between(1, chance(0.5) ? largest : (largest + 3) / 4);
    return 16 * between(1, (largest + 15) / 16) + one_of({0, 0, 0, -8, -1, 1});
}

std::string sweep_t::flag(const std::string &name, const std::string &value) {
    return case_.flags.try_emplace(name, token_t{value, token_t::drawn}).first->second.text;
}

} // namespace benchdnn
