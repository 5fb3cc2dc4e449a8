// Reads the command line and its batch files into the options of the run and a stream of cases.
#pragma once

#include "case.hpp"

#include <functional>

namespace benchdnn {

// These hold for the whole run, wherever they stand.
struct options_t {
    std::string mode = "C"; // C, B, P, CP, R, I or L
    bool help = false, verbose = false, emulate = false, gpu = false;
    std::string library = "kiln", peer, csv, expect_impl;
    strings_t isas; // empty: the best there is
    bool every_isa = false;
    std::optional<double> seconds_per_problem;
    dim_t rounds = 0; // of each timed problem, if they are fixed
    dim_t sweep = 0, layers = 0, seed = 1;
    // The cases that run: `sample` of them at random, and of those `count` from number `start` on.
    dim_t sample = 0, start = 0, count = INT64_MAX, repeats = 1;

    bool checks() const { return mode[0] == 'C' || mode == "B"; }
    bool times() const { return mode.back() == 'P'; }
};

class script_t {
public:
    using visit_t = std::function<void(const case_t &)>;

    // Batch files are also sought in `inputs`. Throws input_error_t, as `for_each_case` does.
    script_t(const strings_t &arguments, const std::string &inputs);
    // The words of `text` stand for the command line, and may name no batch file.
    explicit script_t(const std::string &text);

    const options_t &options() const { return options_; }
    void for_each_case(const visit_t &visit) const;

private:
    // Every case that is written, whether the options pick it or not.
    void expand(const visit_t &visit) const;
    void read_mode(const std::string &value);
    bool read_count(const std::string &name, const std::string &value);
    void read(const token_t &token);
    bool read_option(const std::string &name, const std::string &value);
    void include(const std::string &name);

    options_t options_;
    std::vector<token_t> tokens_; // all but the options, with batch files spliced in
    strings_t folders_, open_files_;
};

extern const char *const help_text;

} // namespace benchdnn
