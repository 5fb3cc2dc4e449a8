// Shares out work that needs statistics of long sets of values.
//
// A unit is some slots that are finished together, and a part is a stretch of their values:
//     for each unit
//         for each part: measure it, and merge its totals into the unit's
//         conclude from the totals
//         for each part: apply the conclusion to it, in primitives that rewrite their values
// Threads take whole units if there are enough. Otherwise they measure parts in one phase, and
// conclude and apply in a second. The parts follow from the shape alone and are merged in order, so
// the bits are the same either way.
#pragma once

#include "common/runtime/team.hpp"
#include "common/runtime/threading.hpp"
#include "cpu/x64/rows/meter.hpp"

namespace kiln::impl::x64 {

// What a primitive has to measure.
struct workload_t {
    dim_t runs;    // of slots; a unit lies within one
    dim_t slots;   // of a run
    dim_t length;  // the values of a slot
    dim_t group;   // a unit holds a multiple of so many slots
    dim_t largest; // the elements that a unit should not exceed, where the slots are rows
    dim_t work;    // in elements of a plain copy
};

class phases_t {
public:
    phases_t() = default;
    phases_t(const workload_t &workload, slots_t slots, int max_threads, scratchpad_t &scratchpad);

    int threads() const { return threads_; }
    dim_t unit_slots() const { return unit_slots_; }

    struct unit_t {
        dim_t run;
        range_t slots;
    };

    // make_worker(thread) gives an object with
    //     measure(unit, values, totals), which adds that range of each slot's values;
    //     conclude(unit, totals, is_first), where is_first holds once for each unit;
    //     and perhaps apply(unit, values), which follows a conclusion on the same worker.
    template <typename factory_t>
    void run(const execution_t &execution, statistic_t statistic,
             const factory_t &make_worker) const {
        // Shares have no memory in common, and may run one after the other.
        if (partials_.size() > 0 && execution.team != nullptr && execution.team->threads > 1)
            return run_in_two_phases(execution, statistic, make_worker);
        parallel(execution, threads_, units_, [&](range_t units, int thread) {
            auto worker = make_worker(thread);
            double *const own = totals_.get(execution, thread);
            for (dim_t index = units.begin; index < units.end; ++index) {
                const unit_t unit = unit_at(index);
                totals_t totals = totals_at(own, unit);
                worker.measure(unit, part_at(0), totals);
                for (dim_t part = 1; part < parts_; ++part) {
                    totals_t more = totals_at(own + totals_size(), unit);
                    worker.measure(unit, part_at(part), more);
                    merge_totals(statistic, totals, more);
                }
                worker.conclude(unit, totals, true);
                if constexpr (requires { worker.apply(unit, range_t{}); })
                    apply_backwards(worker, unit, {0, length_});
            }
        });
    }

    // Calls visit(unit, values) so that all parts are covered, for work that measures nothing.
    template <typename visit_t>
    void for_each_stretch(range_t items, const visit_t &visit) const {
        for (dim_t index = items.begin / parts_; index * parts_ < items.end; ++index) {
            const range_t own = intersection(items, {index * parts_, (index + 1) * parts_});
            visit(unit_at(index), range_t{part_at(own.begin - index * parts_).begin,
                                          part_at(own.end - 1 - index * parts_).end});
        }
    }
    dim_t items() const { return units_ * parts_; }

private:
    template <typename factory_t>
    void run_in_two_phases(const execution_t &execution, statistic_t statistic,
                           const factory_t &make_worker) const {
        // The totals of an item are followed by their count.
        const auto partial = [&](dim_t item) {
            return partials_.get(execution) + item * (totals_size() + 1);
        };
        parallel(execution, threads_, items(), [&](range_t items, int thread) {
            auto worker = make_worker(thread);
            for (dim_t item = items.begin; item < items.end; ++item) {
                const unit_t unit = unit_at(item / parts_);
                totals_t totals = totals_at(partial(item), unit);
                worker.measure(unit, part_at(item % parts_), totals);
                partial(item)[totals_size()] = double(totals.count);
            }
        });
        const auto conclude = [&](auto &worker, dim_t index, int thread, bool is_first) {
            const unit_t unit = unit_at(index);
            totals_t totals = totals_at(totals_.get(execution, thread), unit);
            for (dim_t item = index * parts_; item < (index + 1) * parts_; ++item) {
                totals_t more = totals_at(partial(item), unit);
                more.count = dim_t(partial(item)[totals_size()]);
                merge_totals(statistic, totals, more);
            }
            worker.conclude(unit, totals, is_first);
        };
        if constexpr (requires { make_worker(0).apply(unit_t{}, range_t{}); }) {
            parallel(execution, threads_, items(), [&](range_t items, int thread) {
                auto worker = make_worker(thread);
                dim_t index = items.begin / parts_;
                for_each_stretch(items, [&](const unit_t &unit, range_t values) {
                    conclude(worker, index++, thread, values.begin == 0);
                    apply_backwards(worker, unit, values);
                });
            });
        } else {
            parallel(execution, threads_, units_, [&](range_t units, int thread) {
                auto worker = make_worker(thread);
                for (dim_t index = units.begin; index < units.end; ++index)
                    conclude(worker, index, thread, true);
            });
        }
    }

    // The parts that were measured last are the likeliest to be still in the cache.
    template <typename worker_t>
    void apply_backwards(worker_t &worker, const unit_t &unit, range_t values) const {
        if (parts_ == 1) return worker.apply(unit, values);
        for (dim_t part = (values.end - 1) / part_length_; part * part_length_ >= values.begin;
             --part)
            worker.apply(unit, part_at(part));
    }

    unit_t unit_at(dim_t index) const {
        const dim_t first = index % units_of_a_run_ * unit_slots_;
        return {index / units_of_a_run_, {first, std::min(first + unit_slots_, slots_)}};
    }
    range_t part_at(dim_t part) const {
        return {part * part_length_, std::min((part + 1) * part_length_, length_)};
    }
    dim_t totals_size() const { return 2 * unit_slots_; }
    totals_t totals_at(double *memory, const unit_t &unit) const {
        return {memory, memory + unit_slots_, unit.slots.size()};
    }

    int threads_ = 1;
    dim_t slots_ = 1, unit_slots_ = 1, units_of_a_run_ = 1, units_ = 1;
    dim_t length_ = 1, part_length_ = 1, parts_ = 1;
    scratch_t<double> totals_;   // two sets for each thread
    scratch_t<double> partials_; // a set for each part of each unit, where there are two phases
};

} // namespace kiln::impl::x64
