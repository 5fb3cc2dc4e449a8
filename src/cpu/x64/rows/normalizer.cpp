// The meter takes the statistics, and the pointwise kernel applies them. Where the slots are short
// rows, a unit fits L2, so the source comes from memory once.
#include "cpu/x64/rows/normalizer.hpp"

#include <xmmintrin.h>

#include <cmath>
#include <cstring>

#include "cpu/x64/pointwise/pointwise.hpp"

namespace kiln::impl::x64 {
namespace {

// Units that fit L1 measure slower: each has its setup, and breaks the streams from memory.
constexpr dim_t normalized_unit_elements = 32768;

statistic_t statistic_of(conclusion_t conclusion) {
    if (conclusion == conclusion_t::standardize) return statistic_t::moments;
    return conclusion == conclusion_t::rms ? statistic_t::sum_of_squares
                                           : statistic_t::exponentials;
}

struct normalizer_conf_t {
    conclusion_t conclusion;
    float epsilon;
    dim_t group;
    bool is_empty, has_mean, has_variance, reads_statistics;
    matrices_t matrices;
    meter_conf_t meter;
    phases_t phases;
    output_conf_t output;
    int tile_rows;
    scratch_t<float> firsts, seconds;
};

// Gives all the slots of each group the moments of the whole group.
void pool_moments(totals_t &totals, dim_t group) {
    for (dim_t first = 0; first < totals.slots; first += group) {
        double *const means = totals.values + first, *const squares = totals.seconds + first;
        double mean = 0, within = 0, between = 0;
        for (dim_t i = 0; i < group; ++i) mean += means[i];
        mean /= double(group);
        for (dim_t i = 0; i < group; ++i) {
            within += squares[i];
            between += (means[i] - mean) * (means[i] - mean);
        }
        std::fill_n(means, group, mean);
        std::fill_n(squares, group, within + between * double(totals.count));
    }
    totals.count *= group;
}

class normalizer_t : public executor_t {
public:
    explicit normalizer_t(const normalizer_conf_t &conf)
        : conf_(conf), meter_(conf.meter),
          chain_(conf.meter.kernel.isa, conf.output, conf.tile_rows) {}

    void execute(const execution_t &execution) const override {
        if (conf_.is_empty) return; // no values have no statistics
        const phases_t &phases = conf_.phases;
        if (!conf_.reads_statistics)
            return phases.run(execution, conf_.meter.kernel.statistic,
                              [&](int thread) { return worker_t(*this, execution, thread); });
        parallel(execution, phases.threads(), phases.items(), [&](range_t items, int thread) {
            worker_t worker(*this, execution, thread);
            phases.for_each_stretch(items, [&](const unit_t &unit, range_t values) {
                worker.read_statistics(unit);
                worker.apply(unit, values);
            });
        });
    }

private:
    using unit_t = phases_t::unit_t;

    class worker_t {
    public:
        worker_t(const normalizer_t &of, const execution_t &execution, int thread)
            : of_(of), conf_(of.conf_), execution_(execution), thread_(thread),
              firsts_(conf_.firsts.get(execution, thread)),
              seconds_(conf_.seconds.get(execution, thread)),
              writer_(of.chain_.output(), execution, thread) {}

        void measure(const unit_t &unit, range_t values, totals_t &totals) const {
            conf_.matrices.measure(of_.meter_, unit, values, totals, execution_, thread_);
        }

        void conclude(const unit_t &unit, totals_t &totals, bool is_first) const {
            if (conf_.group > 1) pool_moments(totals, conf_.group);

#pragma omp simd
            for (dim_t i = 0; i < totals.slots; ++i) firsts_[i] = float(totals.values[i]);
            if (conf_.meter.kernel.statistic == statistic_t::exponentials) {
                const bool is_log = conf_.conclusion == conclusion_t::log_softmax;
                for (dim_t i = 0; i < totals.slots; ++i)
                    seconds_[i] =
                        float(is_log ? std::log(totals.seconds[i]) : 1 / totals.seconds[i]);
                return;
            }
            const double *const squares =
                conf_.conclusion == conclusion_t::rms ? totals.values : totals.seconds;
            const double inverse = 1 / double(totals.count);

#pragma omp simd
            for (dim_t i = 0; i < totals.slots; ++i) // this order keeps a NaN
                seconds_[i] = std::max(float(squares[i] * inverse), 0.F);
            if (is_first && conf_.has_mean) write(arg::mean, unit, firsts_);
            if (is_first && conf_.has_variance) write(arg::variance, unit, seconds_);
            invert_deviations(totals.slots);
        }

        void read_statistics(const unit_t &unit) const {
            if (conf_.has_mean) read(arg::mean, unit, firsts_);
            read(arg::variance, unit, seconds_);
            invert_deviations(unit.slots.size());
        }

        void apply(const unit_t &unit, range_t values) {
            writer_.move(first_of_slot, reinterpret_cast<char *>(firsts_ - unit.slots.begin));
            writer_.move(second_of_slot, reinterpret_cast<char *>(seconds_ - unit.slots.begin));
            const bool slots_are_rows = conf_.matrices.slots() == slots_t::rows;
            conf_.matrices.for_each_matrix(values, [&](dim_t matrix, range_t own) {
                conf_.matrices.move(writer_, execution_, unit.run, matrix);
                of_.chain_.run(writer_, slots_are_rows ? unit.slots : own,
                               slots_are_rows ? own : unit.slots);
            });
        }

    private:
        // The scratch is padded to whole vectors. std::sqrt would be scalar, for errno's sake.
        void invert_deviations(dim_t slots) const {
            std::fill(seconds_ + slots, seconds_ + round_up(slots, 4), 1.F);
            for (dim_t i = 0; i < slots; i += 4) {
                const __m128 variances = _mm_loadu_ps(seconds_ + i) + conf_.epsilon;
                _mm_storeu_ps(seconds_ + i, 1.F / _mm_sqrt_ps(variances));
            }
        }

        // Calls visit(address of its statistic, first slot) for each group of the unit.
        template <typename visit_t>
        void for_each_group(int argument, const unit_t &unit, const visit_t &visit) const {
            const dim_t bytes = conf_.matrices.slot_bytes(argument);
            char *at = execution_.output(argument) + conf_.matrices.run_offset(argument, unit.run) +
                       unit.slots.begin / conf_.group * bytes;
            for (dim_t i = 0; i < unit.slots.size(); i += conf_.group, at += bytes) visit(at, i);
        }
        void write(int argument, const unit_t &unit, const float *values) const {
            for_each_group(argument, unit, [&](char *at, dim_t slot) {
                std::memcpy(at, values + slot, sizeof(float));
            });
        }
        void read(int argument, const unit_t &unit, float *values) const {
            for_each_group(argument, unit, [&](const char *at, dim_t slot) {
                std::fill_n(values + slot, conf_.group, read_unaligned<float>(at, 0));
            });
        }

        const normalizer_t &of_;
        const normalizer_conf_t &conf_;
        const execution_t &execution_;
        int thread_;
        float *firsts_, *seconds_;
        output_t::writer_t writer_;
    };

    normalizer_conf_t conf_;
    meter_t meter_;
    matrix_chain_t chain_;
};

} // namespace

plan_t plan_normalizer(normalizer_desc_t desc, int max_threads) {
    const cpu_isa isa = isa_for_generated_code();
    const statistic_t statistic = statistic_of(desc.conclusion);
    const dim_t work = desc.dst.elements() * (statistic == statistic_t::exponentials ? 4 : 2);
    bound_tensor_t dst{arg::dst, desc.dst};
    bound_tensor_t mean{arg::mean, desc.mean}, variance{arg::variance, desc.variance};
    tensors_t of_chain = tensors_of(dst, desc.links);
    std::swap(of_chain[0], of_chain[1]); // the source leads
    tensors_t tensors = of_chain;
    for (bound_tensor_t *bound : {&mean, &variance})
        if (!bound->tensor.is_absent()) tensors.push_back(bound);
    if (work == 0) desc.group = 1;
    const matrices_t matrices(tensors, desc.reduced_axes, desc.group > 1 ? 1 : -1);
    for (size_t i = 0; i < of_chain.size(); ++i) of_chain[i]->tensor = matrices.as_matrix(i);
    for (link_t &link : desc.links)
        if (link.operand.argument < 0) link.operand.tensor = matrices.float_of_each_slot();

    scratchpad_t scratchpad;
    const phases_t phases({.runs = matrices.runs(),
                           .slots = matrices.run_slots(),
                           .length = matrices.length(),
                           .group = desc.group,
                           .largest = normalized_unit_elements,
                           .work = work},
                          matrices.slots(), max_threads, scratchpad);
    const auto book = [&] {
        return scratchpad.book<float>(round_up(phases.unit_slots(), 4), phases.threads());
    };
    const point_t sizes = sizes_of(dst.tensor);
    normalizer_conf_t conf{.conclusion = desc.conclusion,
                           .epsilon = desc.epsilon,
                           .group = desc.group,
                           .is_empty = work == 0,
                           .has_mean = !desc.mean.is_absent(),
                           .has_variance = !desc.variance.is_absent(),
                           .reads_statistics = desc.reads_statistics,
                           .matrices = matrices,
                           .meter = matrices.meter(isa, statistic),
                           .phases = phases,
                           .output = {isa,
                                      {dst.tensor, arg::dst, data_type_t::f32, {}},
                                      desc.links,
                                      box_shape_t::matrix},
                           .tile_rows = tile_rows_for(isa, sizes[width_axis], sizes[channel_axis]),
                           .firsts = book(),
                           .seconds = book()};
    conf.meter.book(scratchpad, phases.threads(), phases.unit_slots());
    conf.output.book(scratchpad, phases.threads(), staged_box_elements);
    return make_plan<normalizer_t>(implementation_name(desc.family.c_str(), isa), scratchpad, conf);
}

} // namespace kiln::impl::x64
