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
    return colon == std::string::npos ? "" : row.name.substr(0, colon);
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
        if (total == totals.end()) total = totals.insert(total, {name, "", 0, 0, {}, {}});
        total->peak = std::max(total->peak, row.peak);
        total->operations += count_of(row) * row.operations;
        total->own.seconds += count_of(row) * row.own.seconds;
        total->peer.seconds += row.peer.seconds > 0 ? count_of(row) * row.peer.seconds : NAN;
        total->own.creation_seconds += row.own.creation_seconds;
        total->peer.creation_seconds += row.peer.creation_seconds;
    }
    return totals;
}

double median(std::vector<double> values) {
    std::sort(values.begin(), values.end());
    return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

} // namespace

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
               "peer_impl,ratio,case\n",
               csv_.get());
}

std::string table_t::padded(const std::string &name) const {
    return name + std::string(name_width_ - std::min(name_width_, text_width(name)), ' ');
}

void table_t::begin(const std::string &isa, const std::string &flags, std::size_t name_width) {
    isa_ = isa;
    flags_ = flags;
    name_width_ = name_width + 2;
    rows_.clear();
    const std::string &peer = run_.options.peer;
    run_.print("\n" + run_.options.library + (peer.empty() ? "" : " against " + peer) + " on " +
               isa + flags);
    run_.print(padded("layer") + "         ms   GOP/s  %peak create ms" +
               (peer.empty() ? "" : "    peer ms create ms  ratio") + "  implementation");
}

void table_t::print(const row_t &row) const {
    const double rate = row.operations / row.own.seconds;
    std::string line = padded(row.name) + cell(row.own.seconds * 1e3, 10, 4) +
                       cell(rate / 1e9, 7, 1) + cell(100 * rate / row.peak, 6, 0) +
                       cell(row.own.creation_seconds * 1e3, 9, 3);
    if (!run_.options.peer.empty())
        line += cell(row.peer.seconds * 1e3, 10, 4) + cell(row.peer.creation_seconds * 1e3, 9, 3) +
                cell(ratio_of(row), 6, 2);
    if (!row.own.implementation.empty()) line += "  " + row.own.implementation;
    if (!row.peer.implementation.empty()) line += " | " + row.peer.implementation;
    run_.print(line);
}

void table_t::write_csv(const row_t &row) const {
    const auto number = [](double value) { return value > 0 ? std::to_string(value) : ""; };
    std::string line = csv_field(network_of(row));
    for (const std::string &field :
         {csv_field(row.name), std::to_string(dim_t(count_of(row))), isa_, csv_field(flags_),
          std::to_string(dim_t(row.operations)), number(row.own.seconds * 1e3),
          number(row.own.creation_seconds * 1e3), csv_field(row.own.implementation),
          number(row.peer.seconds * 1e3), number(row.peer.creation_seconds * 1e3),
          csv_field(row.peer.implementation), number(ratio_of(row)), csv_field(row.command)})
        line += "," + field;
    if (std::fprintf(csv_.get(), "%s\n", line.c_str()) < 0 || std::fflush(csv_.get()) != 0)
        throw std::runtime_error("cannot write " + run_.options.csv + ": " + std::strerror(errno));
}

void table_t::add(const row_t &row) {
    rows_.push_back(row);
    print(row);
    if (csv_) write_csv(row);
}

void table_t::end() {
    double log_sum = 0;
    int networks = 0;
    for (const row_t &total : totals_of(rows_)) {
        if (rows_.size() > 1) print(total);
        if (!(ratio_of(total) > 0)) continue;
        log_sum += std::log(ratio_of(total));
        ++networks;
    }
    if (networks > 1)
        run_.print("geometric mean over " + std::to_string(networks) +
                   " networks:" + cell(std::exp(log_sum / networks), 0, 3));
    const row_t *worst = nullptr;
    for (const row_t &row : rows_)
        if (ratio_of(row) > 0 && (!worst || ratio_of(row) < ratio_of(*worst))) worst = &row;
    if (worst && rows_.size() > 1)
        run_.print("worst layer:" + cell(ratio_of(*worst), 0, 2) + " " + worst->name);
}

} // namespace benchdnn
