// The command line and batch files.
#include "options.hpp"

#include "driver.hpp"
#include "flags.hpp"
#include "layers.hpp"
#include "library.hpp"
#include "tokens.hpp"

#include <algorithm>
#include <climits>
#include <cstdio>
#include <memory>
#include <sys/stat.h>

namespace benchdnn {
namespace {

constexpr const char *command_line = "command line";

struct flag_t {
    std::string name, value;
};

flag_t to_flag(const std::string &text) {
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos) return {text.substr(2), ""};
    std::string name = text.substr(2, equals - 2);
    // Spellings from earlier versions of oneDNN.
    if (among(name, "bia_dt runtime_dim_mask")) std::ranges::replace(name, '_', '-');
    return {name, text.substr(equals + 1)};
}

std::string read_file(const std::string &path) {
    std::FILE *file = std::fopen(path.c_str(), "rb");
    if (!file) reject("a readable batch file", path);
    std::string text;
    for (int c = std::getc(file); c != EOF; c = std::getc(file)) text += char(c);
    std::fclose(file);
    return text;
}

// Walks the words of a script, keeping the flags that are in force.
class expander_t {
public:
    expander_t(const options_t &options, const script_t::visit_t &visit)
        : options_(options), visit_(visit) {}

    void read(const token_t &token) {
        if (!token.text.starts_with("--")) {
            if (draws())
                throw input_error_t(token, "--sweep and --layers draw their own descriptors");
            unused_.clear();
            if (match_.text.empty() || matches(match_.text, token.text))
                multiply_out({driver_, {}, token}, flags_.begin());
            return;
        }
        const auto [name, value] = to_flag(token.text);
        if (name == "reset") {
            check_unused_flags();
            // A batch file cannot know of these, so it leaves those that the command line gave.
            const auto outlasts_file = [&](const token_t &given) {
                return given.origin == command_line && token.origin != command_line;
            };
            std::erase_if(flags_, [&](const auto &flag) {
                if (among(flag.first, "attr-algorithms attr-max-weights-growth"))
                    return !outlasts_file(flag.second);
                return !survives_reset(flag.first);
            });
            if (!outlasts_file(match_)) match_ = {};
        } else if (name == "match") {
            match_ = {value, token.origin};
        } else if (is_driver(name)) {
            driver_ = name;
        } else {
            if (unused_.contains(name)) check_unused(name);
            flags_[name] = {value, token.origin};
            unused_[name] = driver_;
        }
    }

    void finish() {
        if (draws())
            multiply_out({driver_, {}, {}}, flags_.begin());
        else
            check_unused_flags();
    }

private:
    using flags_t = std::map<std::string, token_t>;

    bool draws() const { return options_.sweep || options_.layers; }

    void check_unused(const std::string &name) const {
        check_unused_flag(name, flags_.at(name), {unused_.at(name), driver_});
    }

    void check_unused_flags() {
        for (const auto &flag : unused_) check_unused(flag.first);
        unused_.clear();
    }

    void multiply_out(case_t partial, flags_t::const_iterator flag) const {
        if (flag == flags_.end()) return emit(partial);
        for (const auto &value : values_of(flag->first, flag->second.text)) {
            partial.flags[flag->first] = {value, flag->second.origin};
            multiply_out(partial, std::next(flag));
        }
    }

    void emit(const case_t &complete) const {
        if (!draws()) return visit_(complete);
        // An emulated instruction is a trap that takes microseconds.
        const double budget = options_.emulate ? 1e6 : 4e6;
        for (dim_t index = 0; index < options_.sweep; ++index)
            visit_(draw_case(complete, options_.seed, index, budget));
        for (dim_t index = 0; index < options_.layers; ++index)
            visit_(draw_layer(complete, options_.seed, index));
    }

    const options_t &options_;
    const script_t::visit_t &visit_;
    std::string driver_ = "conv";
    token_t match_;
    flags_t flags_;
    // The flags that no descriptor has followed yet, each with the driver under which it was set.
    std::map<std::string, std::string> unused_;
};

} // namespace

script_t::script_t(const strings_t &arguments, const std::string &inputs) : folders_{inputs, "."} {
    for (const auto &argument : arguments) read({argument, command_line});
}

script_t::script_t(const std::string &text) {
    for (const auto &token : tokenize(text, "text")) read(token);
}

void script_t::read(const token_t &token) {
    try {
        if (token.text == "-h") {
            options_.help = true;
        } else if (token.text.starts_with("-v")) {
            options_.verbose = token.text != "-v0";
        } else if (!token.text.starts_with("--")) {
            tokens_.push_back(token);
        } else if (const auto [name, value] = to_flag(token.text); name == "batch") {
            include(value);
        } else if (is_case_flag(name) || among(name, "reset match") || is_driver(name)) {
            if (name == "match" && !value.empty()) matches(value, "");
            if (is_case_flag(name) && token.text == "--" + name)
                reject("--" + name + "=VALUE", token.text);
            tokens_.push_back(token);
        } else if (!read_option(name, value) && !read_count(name, value) &&
                   !is_inert_option(name)) {
            throw std::invalid_argument("unknown flag; see --help");
        }
    } catch (const std::invalid_argument &error) {
        throw input_error_t(token, error.what());
    }
}

bool script_t::read_option(const std::string &name, const std::string &value) {
    options_t &o = options_;
    if (name == "help") {
        o.help = true;
    } else if (name == "verbose") {
        o.verbose = value != "0";
    } else if (name == "mode") {
        read_mode(upper_case(value));
    } else if (name == "engine") {
        o.gpu = choice(value.substr(0, value.find(':')), "cpu gpu");
    } else if (name == "library") {
        choice(o.library = value, "kiln onednn");
    } else if (name == "peer") {
        choice(o.peer = value, "onednn reorders");
    } else if (name == "isa" || name == "emulate") {
        o.emulate |= name == "emulate";
        o.every_isa = value == "all";
        o.isas = o.every_isa ? split(isa_names, ' ') : split(lower_case(value), ',');
        if (o.every_isa) o.isas.erase(o.isas.begin(), o.isas.begin() + 2); // the portable ones
        if (o.isas.empty()) reject("an ISA, a list of them, or all", value);
        for (const auto &isa : o.isas) choice(isa, isa_names);
    } else if (name == "csv") {
        if (value.empty()) reject("a file name", value);
        o.csv = value;
    } else if (name == "expect-impl") {
        matches(value, "");
        o.expect_impl = value;
    } else if (name == "check-ref-impl") {
        if (to_bool(value)) o.expect_impl = "!^ref";
    } else if (name == "max-ms-per-prb") {
        o.seconds_per_problem = to_float(value) / 1000;
        if (*o.seconds_per_problem < 0.001 || *o.seconds_per_problem > 600)
            reject("a number from 1 to 600000", value);
    } else {
        return false;
    }
    return true;
}

void script_t::read_mode(const std::string &value) {
    choice(value, "C P R L I B F CP PC");
    options_.mode = value == "F" ? "P" : value == "PC" ? "CP" : value;
    if (value == "F" && !options_.seconds_per_problem) options_.seconds_per_problem = 0.01;
}

bool script_t::read_count(const std::string &name, const std::string &value) {
    constexpr struct {
        const char *name;
        dim_t options_t::*field;
        dim_t low, high;
    } counts[] = {{"sweep", &options_t::sweep, 1, INT32_MAX},
                  {"layers", &options_t::layers, 1, INT32_MAX},
                  {"seed", &options_t::seed, 0, INT64_MAX},
                  {"sample", &options_t::sample, 1, INT32_MAX},
                  {"start", &options_t::start, 0, INT32_MAX},
                  {"count", &options_t::count, 1, INT32_MAX},
                  {"repeats-per-prb", &options_t::repeats, 1, INT32_MAX},
                  {"fix-times-per-prb", &options_t::rounds, 0, INT32_MAX}};
    for (const auto &count : counts)
        if (name == count.name) {
            options_.*count.field = to_integer(value, count.low, count.high);
            return true;
        }
    return false;
}

// Looks beside the including file, in the working directory, and then in the earlier folders.
void script_t::include(const std::string &name) {
    strings_t folders = folders_;
    if (!folders.empty()) folders.emplace_back(".");
    if (!open_files_.empty())
        folders.push_back(open_files_.back().substr(0, open_files_.back().rfind('/')));
    for (auto folder = folders.rbegin(); folder != folders.rend(); ++folder) {
        const std::string path =
            name.starts_with('/') || *folder == "." ? name : *folder + "/" + name;
        struct stat status {};
        char real[PATH_MAX];
        if (stat(path.c_str(), &status) != 0 || S_ISDIR(status.st_mode)) continue;
        const std::string identity = realpath(path.c_str(), real) ? real : path; // a pipe has none
        if (std::find(open_files_.begin(), open_files_.end(), identity) != open_files_.end())
            throw std::invalid_argument("the batch file includes itself");

        folders_.push_back(identity.substr(0, identity.rfind('/')));
        open_files_.push_back(identity);
        for (const auto &token : tokenize(read_file(path), path)) read(token);
        open_files_.pop_back();
        return;
    }
    throw std::invalid_argument("there is no such batch file");
}

void script_t::for_each_case(const visit_t &visit) const {
    dim_t left = 0, wanted = options_.sample, index = 0;
    if (options_.sample) expand([&](const case_t &) { ++left; });
    expand([&](const case_t &source) {
        if (options_.sample) { // takes each case with the probability `wanted` over `left`
            const auto drawn = dim_t(mix(mix(options_.seed) + left) % std::uint64_t(left));
            --left;
            if (drawn >= wanted) return;
            --wanted;
        }
        const dim_t position = index++ - options_.start;
        if (position < 0 || position >= options_.count) return;
        for (dim_t repeat = 0; repeat < options_.repeats; ++repeat) visit(source);
    });
}

void script_t::expand(const visit_t &visit) const {
    expander_t expander(options_, visit);
    for (const auto &token : tokens_) expander.read(token);
    expander.finish();
}

} // namespace benchdnn
