// Cuts a matrix into blocks, and merges their results in order.
#include "cpu/x64/rows/meter.hpp"

#include <cmath>

namespace kiln::impl::x64 {
namespace {

// The blocks of one long row that a call of the kernel takes.
constexpr dim_t blocks_together = 16;
constexpr dim_t widest_vector = 16;
// Fewer folded rows than this do not repay merging their extra results.
constexpr dim_t min_folded_rows = 8;

// The slots and the values of a box that is staged.
std::pair<dim_t, dim_t> staged_box_of(const meter_conf_t &conf) {
    if (conf.kernel.slots == slots_t::rows) return {2 * rows_together, block_of_a_row};
    return {min_unfolded_columns, std::max(block_of_a_column, min_folded_rows * conf.fold)};
}

// value(i) and second(i) are the totals of `count` more values of slot i.
template <typename value_t, typename second_t>
void merge_slots(statistic_t statistic, totals_t &totals, dim_t count, const value_t &value,
                 const second_t &second) {
    using enum statistic_t;
    double *const values = totals.values, *const seconds = totals.seconds;
    const auto each = [slots = totals.slots](const auto &update) {
#pragma omp simd
        for (dim_t i = 0; i < slots; ++i) update(i);
    };
    const auto before = double(totals.count);
    totals.count += count;
    if (before == 0) {
        each([&](dim_t i) { values[i] = value(i); });
        if (statistic == moments || statistic == exponentials)
            each([&](dim_t i) { seconds[i] = second(i); });
    } else if (statistic == moments) { // the update of Chan, Golub and LeVeque
        const double share = double(count) / double(totals.count), weight = before * share;
        each([&](dim_t i) {
            const double distance = value(i) - values[i];
            values[i] += distance * share;
            seconds[i] += second(i) + distance * distance * weight;
        });
    } else if (statistic == exponentials) {
        each([&](dim_t i) {
            const double rise = value(i) - values[i];
            // A total may be scaled down many times, but the terms of a block only once.
            seconds[i] = rise > 0 ? seconds[i] * std::exp(-rise) + second(i)
                                  : seconds[i] + second(i) * std::exp(float(std::max(rise, -99.)));
            values[i] = std::max(values[i], value(i));
        });
    } else if (statistic == maximum || statistic == minimum) {
        const double sign = statistic == maximum ? 1 : -1;
        each([&](dim_t i) {
            const double x = value(i);
            values[i] = (int(sign * x > sign * values[i]) | int(std::isnan(x))) ? x : values[i];
        });
    } else if (statistic == product) {
        each([&](dim_t i) { values[i] *= value(i); });
    } else {
        each([&](dim_t i) { values[i] += value(i); });
    }
}

} // namespace

void merge_totals(statistic_t statistic, totals_t &totals, const totals_t &more) {
    if (more.count == 0) return;
    merge_slots(
        statistic, totals, more.count, [&](dim_t i) { return more.values[i]; },
        [&](dim_t i) { return more.seconds[i]; });
}

void meter_conf_t::fold_rows_of(dim_t columns) {
    if (columns >= min_unfolded_columns) return;
    while (fold * columns < min_unfolded_columns || fold * columns % widest_vector != 0) fold *= 2;
}

void meter_conf_t::book(scratchpad_t &scratchpad, int threads, dim_t slots) {
    result_stride = round_up(std::max(slots * fold, blocks_together), widest_vector);
    results = scratchpad.book<float>(3 * result_stride, threads);
    const auto [box_slots, box_values] = staged_box_of(*this);
    input.book(scratchpad, threads, std::min(box_slots, slots) * box_values);
}

void meter_t::add(totals_t &totals, const char *matrix, dim_t first_slot, range_t values,
                  const execution_t &execution, int thread) const {
    if (!conf_.input.is_staged())
        return add_box(totals, matrix, first_slot, values, execution, thread);
    const auto [box_slots, box_values] = staged_box_of(conf_);
    for (dim_t value = values.begin; value < values.end; value += box_values) {
        const range_t own{value, std::min(value + box_values, values.end)};
        for (dim_t slot = 0; slot < totals.slots; slot += box_slots) {
            totals_t some{totals.values + slot, totals.seconds + slot,
                          std::min(box_slots, totals.slots - slot), totals.count};
            add_box(some, matrix, first_slot + slot, own, execution, thread);
        }
        totals.count += own.size();
    }
}

void meter_t::add_box(totals_t &totals, const char *matrix, dim_t first_slot, range_t values,
                      const execution_t &execution, int thread) const {
    const bool slots_are_rows = conf_.kernel.slots == slots_t::rows;
    const box_t box =
        slots_are_rows
            ? box_t{{0, 0, 0, first_slot, values.begin}, {1, 1, 1, totals.slots, values.size()}}
            : box_t{{0, 0, 0, values.begin, first_slot}, {1, 1, 1, values.size(), totals.slots}};
    const located_view_t input = input_.open(matrix, box, execution, thread);
    (this->*(slots_are_rows ? &meter_t::add_rows : &meter_t::add_columns))(
        totals, input.at(box.origin), input.stride_bytes(width_axis), values.size(),
        conf_.results.get(execution, thread));
}

// The kernel's rows are the same block of several slots, or else several blocks of one slot. The
// bits are the same.
void meter_t::add_rows(totals_t &totals, const char *matrix, dim_t row_bytes, dim_t length,
                       float *results) const {
    totals_t together = totals;
    if (length >= 2 * block_of_a_row) together.slots -= totals.slots % rows_together;
    for (dim_t done = 0; done < length && together.slots > 0; done += block_of_a_row) {
        const dim_t count = std::min(block_of_a_row, length - done);
        measure(matrix + done * size_of(conf_.kernel.src), row_bytes, together.slots, count,
                results);
        merge(together, results, count);
    }
    for (dim_t slot = together.slots; slot < totals.slots; ++slot)
        add_long_row({totals.values + slot, totals.seconds + slot, 1, totals.count},
                     matrix + slot * row_bytes, length, results);
    totals.count += length;
}

void meter_t::add_long_row(totals_t totals, const char *row, dim_t length, float *results) const {
    const dim_t size = size_of(conf_.kernel.src);
    for (dim_t done = 0; done < length;) {
        const dim_t count = std::min(block_of_a_row, length - done);
        const dim_t blocks = std::min((length - done) / count, blocks_together);
        measure(row + done * size, count * size, blocks, count, results);
        for (dim_t block = 0; block < blocks; ++block) merge(totals, results + block, count);
        done += blocks * count;
    }
}

void meter_t::add_columns(totals_t &totals, const char *matrix, dim_t row_bytes, dim_t length,
                          float *results) const {
    for (dim_t done = 0; done < length;) {
        const dim_t fold = length - done >= min_folded_rows * conf_.fold ? conf_.fold : 1;
        const dim_t rows = std::min((length - done) / fold, block_of_a_column);
        measure(matrix + done * row_bytes, fold * row_bytes, rows, fold * totals.slots, results);
        for (dim_t i = 0; i < fold; ++i) merge(totals, results + i * totals.slots, rows);
        done += rows * fold;
    }
}

void meter_t::measure(const char *block, dim_t row_bytes, dim_t rows, dim_t columns,
                      float *results) const {
    const dim_t stride = conf_.result_stride;
    const bool slots_are_rows = conf_.kernel.slots == slots_t::rows;

    kernel_({.src = block,
             .row_bytes = row_bytes,
             .rows = rows,
             .first_column = 0,
             .columns = columns,
             .results = {results, results + stride, results + 2 * stride},
             .centre_weight =
                 1 / float(centre_values(conf_.kernel.slots, slots_are_rows ? columns : rows))});
}

void meter_t::merge(totals_t &totals, const float *results, dim_t count) const {
    const float *const sums = results + conf_.result_stride;
    if (conf_.kernel.statistic != statistic_t::moments)
        return merge_slots(
            conf_.kernel.statistic, totals, count, [&](dim_t i) { return double(results[i]); },
            [&](dim_t i) { return double(sums[i]); });
    const float *const squares = sums + conf_.result_stride;
    const double inverse = 1 / double(count);
    merge_slots(
        statistic_t::moments, totals, count,
        [&](dim_t i) { return results[i] + sums[i] * inverse; },
        [&](dim_t i) { return squares[i] - sums[i] * inverse * sums[i]; });
}

} // namespace kiln::impl::x64
