// The output of --mode=P: a row for each layer, a total for each network, and the same as CSV.
#pragma once

#include "run.hpp"

#include <cstdio>

namespace benchdnn {

struct timing_t {
    double seconds = 0, creation_seconds = 0;
    std::string implementation;
};

struct row_t {
    std::string name; // `network:layer*count`, or else the descriptor
    std::string command;
    double operations = 0, peak = 0;
    timing_t own = {}, peer = {};
    // The peer's time over ours in the rounds with and without whole cores; 0 if they were too few.
    double unshared_ratio = 0, shared_ratio = 0;
    // Under --shares, `own` is the slowest share, and the ideal an even part of the unsplit time.
    double ideal_seconds = 0, mean_seconds = 0;
};

// What the rows of one table have in common.
struct heading_t {
    std::string flags;
    std::size_t name_width = 16;
    bool in_shares = false;
};

class table_t {
public:
    explicit table_t(const run_t &run);

    // Rows between `begin` and `end` share their flags and ISA.
    void begin(const std::string &isa, const heading_t &heading);
    void add(const row_t &row);
    void end();

private:
    void print(const row_t &row) const;
    void summarize(const std::vector<row_t> &totals) const;
    void write_csv(const row_t &row) const;
    std::string padded(const std::string &name) const;

    const run_t &run_;
    std::unique_ptr<std::FILE, int (*)(std::FILE *)> csv_;
    std::string isa_;
    heading_t heading_;
    std::vector<row_t> rows_;
};

double median(std::vector<double> values);

// The median of `base`, times the median ratio of `turns` to `base` within a round. A change in the
// host's speed scales both turns of a round, and so drops out of the ratio.
double paired_seconds(std::vector<double> turns, const std::vector<double> &base);

// Columns on a terminal, taking each character as one.
std::size_t text_width(const std::string &text);

} // namespace benchdnn
