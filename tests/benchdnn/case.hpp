// A case as the user writes it: a driver, one value for each flag, and a descriptor.
#pragma once

#include "text.hpp"

#include <map>

namespace benchdnn {

// A word of input, and where it stood.
struct token_t {
    std::string text, origin;

    static constexpr const char *drawn = "the sweep"; // the origin of what is drawn at random
    bool is_drawn() const { return origin == drawn; }
};

// Bad input, already located.
struct input_error_t : std::runtime_error {
    input_error_t(const token_t &culprit, const std::string &problem)
        : std::runtime_error(culprit.origin + ": '" + culprit.text + "': " + problem),
          token(culprit.text) {}
    std::string token;
};

struct case_t {
    std::string driver;
    std::map<std::string, token_t> flags;
    token_t descriptor;

    std::string flags_text() const;
    // The arguments that run this case again, quoted for a shell.
    std::string command() const;
};

// Hands out the parts of a case, and remembers the latest, which an error is then blamed on.
class reader_t {
public:
    explicit reader_t(const case_t &source) : case_(source), unread_(source.flags) {}

    std::string flag(const std::string &name, const std::string &fallback = "");
    const std::string &descriptor();
    const token_t &latest() const { return latest_; }
    // An attribute that the driver did not read skips the case, and any other flag is bad input.
    void reject_unread_flags();

private:
    const case_t &case_;
    std::map<std::string, token_t> unread_;
    token_t latest_;
};

// Fills in a case at random. Flags that the case already has are pinned.
class sweep_t {
public:
    sweep_t(case_t &target, std::uint64_t seed, double work)
        : budget(work), case_(target), state_(seed) {}

    dim_t between(dim_t low, dim_t high);
    bool chance(double probability);
    dim_t one_of(const dims_t &values);
    // From a list separated by spaces; a word that is listed twice is twice as likely.
    std::string word(const std::string &words);
    // A count with a tail as often as not, up to about `largest`.
    dim_t channels(dim_t largest);

    // Sets a flag unless it is pinned, and returns the value in force.
    std::string flag(const std::string &name, const std::string &value);
    bool pinned(const std::string &name) const { return case_.flags.contains(name); }
    void describe(const std::string &descriptor) { case_.descriptor.text = descriptor; }

    const double budget; // multiply-adds in one case

private:
    case_t &case_;
    std::uint64_t state_;
};

} // namespace benchdnn
