// The table and the CSV file of --mode=P.
#include "table.hpp"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>

namespace benchdnn {
namespace {

// A dash stands for a figure that there is not.
std::string cell(double value, int width, int decimals) {
    char text[64];
    if (value > 0 && std::isfinite(value))
        std::snprintf(text, sizeof text, " %*.*f", width, decimals, value);
    else
        std::snprintf(text, sizeof text, " %*s", width, "-");
    return text;
}

std::string network_of(const row_t &row) {
    const std::size_t colon = row.name.find(':');
    const bool is_descriptor = matches("^(--.* )?[0-9]+x[0-9x]*:", row.name);
    return colon == std::string::npos || is_descriptor ? "" : row.name.substr(0, colon);
}

double count_of(const row_t &row) {
    const std::size_t star = row.name.rfind('*');
    return star == std::string::npos ? 1
                                     : std::max(1L, std::strtol(&row.name[star + 1], nullptr, 10));
}

double ratio_of(const row_t &row) { return row.peer.seconds / row.own.seconds; }

// A repeated layer runs many times but is created once. A total that would lack one of the
// peer's layers has no peer.
std::vector<row_t> totals_of(const std::vector<row_t> &rows) {
    std::vector<row_t> totals;
    for (const row_t &row : rows) {
        const std::string name = network_of(row).empty() ? "total" : network_of(row) + " total";
        auto total = std::find_if(totals.begin(), totals.end(),
                                  [&](const row_t &t) { return t.name == name; });
        if (total == totals.end()) total = totals.insert(total, {name, ""});
        total->peak = std::max(total->peak, row.peak);
        total->operations += count_of(row) * row.operations;
        total->own.seconds += count_of(row) * row.own.seconds;
        total->peer.seconds += row.peer.seconds > 0 ? count_of(row) * row.peer.seconds : NAN;
        total->ideal_seconds += count_of(row) * row.ideal_seconds;
        total->mean_seconds += count_of(row) * row.mean_seconds;
        total->own.creation_seconds += row.own.creation_seconds;
        total->peer.creation_seconds += row.peer.creation_seconds;
    }
    return totals;
}

// Of the figures that there are, with their number.
std::pair<double, int> geometric_mean(const std::vector<row_t> &rows,
                                      const std::function<double(const row_t &)> &figure) {
    double log_sum = 0;
    int count = 0;
    for (const row_t &row : rows)
        if (const double value = figure(row); value > 0) {
            log_sum += std::log(value);
            ++count;
        }
    return {count ? std::exp(log_sum / count) : 0, count};
}

std::string mean_over_layers(const std::vector<row_t> &rows,
                             const std::function<double(const row_t &)> &figure) {
    const auto [mean, count] = geometric_mean(rows, figure);
    return " " + std::to_string(count) + " layers:" + cell(mean, 0, 3);
}

} // namespace

double median(std::vector<double> values) {
    std::sort(values.begin(), values.end());
    return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

double paired_seconds(std::vector<double> turns, const std::vector<double> &base) {
    for (std::size_t round = 0; round < turns.size(); ++round) turns[round] /= base[round];
    return median(base) * median(turns);
}

std::size_t text_width(const std::string &text) {
    return std::count_if(text.begin(), text.end(), [](char c) { return (c & 0xc0) != 0x80; });
}

table_t::table_t(const run_t &run) : run_(run), csv_(nullptr, std::fclose) {
    const std::string &path = run.options.csv;
    if (path.empty()) return;
    csv_.reset(std::fopen(path.c_str(), "w"));
    if (!csv_) throw std::runtime_error("cannot write " + path + ": " + std::strerror(errno));
    std::fputs("network,layer,count,isa,flags,operations,ms,create_ms,impl,peer_ms,peer_create_ms,"
               "peer_impl,ratio,case,unshared_ratio,shared_ratio,ideal_ms\n",
               csv_.get());
}

std::string table_t::padded(const std::string &name) const {
    const std::size_t width = heading_.name_width + 2;
    return name + std::string(width - std::min(width, text_width(name)), ' ');
}

void table_t::begin(const std::string &isa, const heading_t &heading) {
    isa_ = isa;
    heading_ = heading;
    rows_.clear();
    const std::string &peer = run_.options.peer;
    run_.print("\n" + run_.options.library + (peer.empty() ? "" : " against " + peer) + " on " +
               isa + heading.flags);
    if (heading.in_shares)
        return run_.print(padded("layer") +
                          " slowest ms   ideal ms slowest/ideal mean/ideal  implementation");
    run_.print(padded("layer") + "         ms   GOP/s  %peak create ms" +
               (peer.empty() ? "" : "    peer ms create ms  ratio unshared shared") +
               "  implementation");
}

void table_t::print(const row_t &row) const {
    if (heading_.in_shares)
        return run_.print(padded(row.name) + cell(row.own.seconds * 1e3, 10, 4) +
                          cell(row.ideal_seconds * 1e3, 10, 4) +
                          cell(row.own.seconds / row.ideal_seconds, 13, 2) +
                          cell(row.mean_seconds / row.ideal_seconds, 10, 2) + "  " +
                          row.own.implementation);
    const double rate = row.operations / row.own.seconds;
    std::string line = padded(row.name) + cell(row.own.seconds * 1e3, 10, 4) +
                       cell(rate / 1e9, 7, 1) + cell(100 * rate / row.peak, 6, 0) +
                       cell(row.own.creation_seconds * 1e3, 9, 3);
    if (!run_.options.peer.empty())
        line += cell(row.peer.seconds * 1e3, 10, 4) + cell(row.peer.creation_seconds * 1e3, 9, 3) +
                cell(ratio_of(row), 6, 2) + cell(row.unshared_ratio, 8, 2) +
                cell(row.shared_ratio, 6, 2);
    if (!row.own.implementation.empty()) line += "  " + row.own.implementation;
    if (!row.peer.implementation.empty()) line += " | " + row.peer.implementation;
    run_.print(line);
}

void table_t::write_csv(const row_t &row) const {
    const auto number = [](double value) { return value > 0 ? std::to_string(value) : ""; };
    std::string line = csv_field(network_of(row));
    for (const std::string &field :
         {csv_field(row.name), std::to_string(dim_t(count_of(row))), isa_,
          csv_field(heading_.flags), std::to_string(dim_t(row.operations)),
          number(row.own.seconds * 1e3), number(row.own.creation_seconds * 1e3),
          csv_field(row.own.implementation), number(row.peer.seconds * 1e3),
          number(row.peer.creation_seconds * 1e3), csv_field(row.peer.implementation),
          number(ratio_of(row)), csv_field(row.command), number(row.unshared_ratio),
          number(row.shared_ratio), number(row.ideal_seconds * 1e3)})
        line += "," + field;
    if (std::fprintf(csv_.get(), "%s\n", line.c_str()) < 0 || std::fflush(csv_.get()) != 0)
        throw std::runtime_error("cannot write " + run_.options.csv + ": " + std::strerror(errno));
}

void table_t::add(const row_t &row) {
    rows_.push_back(row);
    print(row);
    if (csv_) write_csv(row);
}

void table_t::summarize(const std::vector<row_t> &totals) const {
    if (const auto [mean, count] = geometric_mean(totals, ratio_of); count > 1)
        run_.print("geometric mean over " + std::to_string(count) +
                   " networks:" + cell(mean, 0, 3));
    std::vector<row_t> raced = rows_;
    std::erase_if(raced, [](const row_t &row) { return !(ratio_of(row) > 0); });
    if (raced.empty()) return;
    std::ranges::stable_sort(raced, {}, ratio_of);
    run_.print("geometric mean over" + mean_over_layers(raced, ratio_of) + "; on unshared cores," +
               mean_over_layers(raced, &row_t::unshared_ratio) + "; on shared cores," +
               mean_over_layers(raced, &row_t::shared_ratio));

    const auto below = [&](double ratio) {
        return std::size_t(std::ranges::lower_bound(raced, ratio, {}, ratio_of) - raced.begin());
    };
    if (run_.options.layers) {
        const std::size_t level = raced.size() - below(0.9);
        run_.print("at 0.9 or more: " + std::to_string(level) + " of " +
                   std::to_string(raced.size()) + " layers," +
                   cell(100 * double(level) / double(raced.size()), 0, 1) +
                   "%; below 0.7: " + std::to_string(below(0.7)));
    }
    constexpr std::size_t most_listed = 20;
    const std::size_t listed =
        run_.options.layers ? std::clamp<std::size_t>(below(0.9), 1, most_listed) : 1;
    for (std::size_t i = 0; i < listed; ++i)
        run_.print("worst layer:" + cell(ratio_of(raced[i]), 0, 2) + " " + raced[i].name);
}

void table_t::end() {
    if (rows_.size() < 2) return;
    const std::vector<row_t> totals = totals_of(rows_);
    for (const row_t &total : totals) print(total);
    summarize(totals);
}

} // namespace benchdnn
