// Reads the command line and its batch files into the options of the run and a stream of cases.
#pragma once

#include "case.hpp"

#include <functional>

namespace benchdnn {

// These hold for the whole run, wherever they stand.
struct options_t {
    char mode = 'C';
    bool help = false, verbose = false, emulate = false;
    std::string library = "kiln", peer, csv, expect_impl;
    strings_t isas; // empty: the best there is
    bool every_isa = false;
    double seconds_per_problem = 0.1;
    dim_t sweep = 0, seed = 1;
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
    void read(const token_t &token);
    bool read_option(const std::string &name, const std::string &value);
    void include(const std::string &name);

    options_t options_;
    std::vector<token_t> tokens_; // all but the options, with batch files spliced in
    strings_t folders_, open_files_;
};

// Splits a batch file into words, without comments and with continued lines joined.
std::vector<token_t> tokenize(const std::string &text, const std::string &file);

extern const char *const help_text;

} // namespace benchdnn
