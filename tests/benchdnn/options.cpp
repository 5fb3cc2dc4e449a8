// The command line and batch files.
#include "options.hpp"

#include "driver.hpp"
#include "library.hpp"

#include <algorithm>
#include <climits>
#include <cstdio>
#include <memory>
#include <sys/stat.h>

namespace benchdnn {
namespace {

// Each takes a list of values, and the lists multiply out.
constexpr const char *case_flags =
    "dir dt sdt ddt bia-dt bia_mask tag stag wtag dtag strides alg mb alpha beta axis flags scales "
    "inplace oflag runtime_dims_masks attr-scales attr-zero-points attr-post-ops attr-scratchpad "
    "attr-fpmath attr-deterministic attr-acc-mode attr-dropout attr-rounding-mode fill guard "
    "threads";

constexpr const char *command_line = "command line";

struct flag_t {
    std::string name, value;
};

flag_t to_flag(const std::string &text) {
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos) return {text.substr(2), ""};
    return {text.substr(2, equals - 2), text.substr(equals + 1)};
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
            if (options_.sweep) throw input_error_t(token, "--sweep draws its own descriptors");
            if (match_.text.empty() || matches(match_.text, token.text))
                multiply_out({driver_, {}, token}, flags_.begin());
            return;
        }
        const auto [name, value] = to_flag(token.text);
        if (name == "reset") {
            std::erase_if(
                flags_, [](const auto &flag) { return !among(flag.first, "threads fill guard"); });
            if (match_.origin != command_line || token.origin == command_line) match_ = {};
        } else if (name == "match") {
            match_ = {value, token.origin};
        } else if (find_driver(name)) {
            driver_ = name;
        } else {
            flags_[name] = {value, token.origin};
        }
    }

    void finish() const {
        if (options_.sweep) multiply_out({driver_, {}, {}}, flags_.begin());
    }

private:
    using flags_t = std::map<std::string, token_t>;

    void multiply_out(case_t partial, flags_t::const_iterator flag) const {
        if (flag == flags_.end()) return emit(partial);
        strings_t values = split(flag->second.text, ',');
        if (values.empty()) values.emplace_back();
        for (const auto &value : values) {
            partial.flags[flag->first] = {value, flag->second.origin};
            multiply_out(partial, std::next(flag));
        }
    }

    void emit(const case_t &complete) const {
        if (!options_.sweep) return visit_(complete);
        // An emulated instruction is a trap that takes microseconds.
        const double budget = options_.emulate ? 1e6 : 4e6;
        for (dim_t index = 0; index < options_.sweep; ++index)
            visit_(draw_case(complete, options_.seed, index, budget));
    }

    const options_t &options_;
    const script_t::visit_t &visit_;
    std::string driver_ = "conv";
    token_t match_;
    flags_t flags_;
};

// Without a byte-order mark, whether they end in LF, CRLF or CR.
strings_t lines_of(const std::string &text) {
    std::string plain;
    for (std::size_t i = text.starts_with("\xef\xbb\xbf") ? 3 : 0; i < text.size(); ++i)
        if (text[i] != '\r' || text[i + 1] != '\n') plain += text[i] == '\r' ? '\n' : text[i];
    return split(plain, '\n');
}

// One word of a line. Double quotes keep spaces in it.
std::string next_word(const std::string &line, std::size_t &at) {
    std::string word;
    for (bool quoted = false; at < line.size(); ++at) {
        if (!quoted && (line[at] == ' ' || line[at] == '\t')) break;
        quoted ^= line[at] == '"';
        word += line[at];
    }
    if (word.starts_with("--")) std::erase(word, '"');
    return word;
}

} // namespace

std::vector<token_t> tokenize(const std::string &text, const std::string &file) {
    if (text.find('\0') != std::string::npos)
        throw input_error_t({"\\0", file}, "expected UTF-8 text; UTF-16 has such bytes");
    std::vector<token_t> tokens;
    bool glue = false;
    int number = 0;
    for (const std::string &line : lines_of(text)) {
        const std::string origin = file + ":" + std::to_string(++number);
        for (std::size_t at = 0; at < line.size(); ++at) {
            if (line[at] == '#') break;
            std::string word = next_word(line, at);
            if (word.empty()) continue;
            const bool continued = word.ends_with('\\');
            if (continued) word.pop_back();
            if ((glue || word.empty()) && !tokens.empty())
                tokens.back().text += word;
            else if (!word.empty())
                tokens.push_back({word, origin});
            glue = continued;
        }
    }
    return tokens;
}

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
        } else if (among(name, case_flags) || among(name, "reset match") || find_driver(name)) {
            if (name == "match" && !value.empty()) matches(value, "");
            if (among(name, case_flags) && token.text == "--" + name)
                reject("--" + name + "=VALUE", token.text);
            tokens_.push_back(token);
        } else if (!read_option(name, value)) {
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
        o.mode = "CPRLCPRL"[choice(value, "C P R L c p r l")];
    } else if (name == "engine") {
        choice(value, "cpu");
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
    } else if (name == "max-ms-per-prb") {
        o.seconds_per_problem = double(to_integer(value, 1, 600000)) / 1000;
    } else if (name == "sweep") {
        o.sweep = to_integer(value, 1, INT32_MAX);
    } else if (name == "seed") {
        o.seed = to_integer(value, 0, INT64_MAX);
    } else {
        return false;
    }
    return true;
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
    expander_t expander(options_, visit);
    for (const auto &token : tokens_) expander.read(token);
    expander.finish();
}

} // namespace benchdnn
