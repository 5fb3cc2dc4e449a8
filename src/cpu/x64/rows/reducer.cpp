// The meter takes the totals, and the pointwise kernel finishes a row of results.
#include "cpu/x64/rows/reducer.hpp"

#include "common/tensor/layout.hpp"
#include "cpu/x64/pointwise/pointwise.hpp"
#include "cpu/x64/rows/candidates.hpp"
#include "cpu/x64/rows/matrices.hpp"

namespace kiln::impl::x64 {
namespace {

// Nothing is read twice, so a unit need only spread the cost of finishing it.
constexpr dim_t reduced_unit_elements = 65536;

statistic_t statistic_of(const reduction_desc_t &desc) {
    switch (desc.alg) {
    case algorithm::reduction_max: return statistic_t::maximum;
    case algorithm::reduction_min: return statistic_t::minimum;
    case algorithm::reduction_mul: return statistic_t::product;
    case algorithm::reduction_sum:
    case algorithm::reduction_mean: return statistic_t::sum;
    default:
        if (desc.p == 1) return statistic_t::sum_of_magnitudes;
        return desc.p == 2 ? statistic_t::sum_of_squares : statistic_t::sum_of_powers;
    }
}

struct reducer_conf_t {
    reduction_desc_t desc;
    bool zeroes_padding; // dst has blocks on a reduced axis, which the chain does not see
    matrices_t matrices;
    meter_conf_t meter;
    phases_t phases;
    output_conf_t output;
    scratch_t<float> results;
};

class reducer_t : public executor_t {
public:
    explicit reducer_t(const reducer_conf_t &conf)
        : conf_(conf), meter_(conf.meter), chain_(conf.meter.kernel.isa, conf.output, 1) {}

    void execute(const execution_t &execution) const override {
        conf_.phases.run(execution, conf_.meter.kernel.statistic,
                         [&](int thread) { return worker_t(*this, execution, thread); });
    }

private:
    class worker_t {
    public:
        worker_t(const reducer_t &of, const execution_t &execution, int thread)
            : of_(of), conf_(of.conf_), execution_(execution), thread_(thread),
              writer_(of.chain_.output(), execution, thread) {}

        void measure(const phases_t::unit_t &unit, range_t values, totals_t &totals) const {
            conf_.matrices.measure(of_.meter_, unit, values, totals, execution_, thread_);
        }

        void conclude(const phases_t::unit_t &unit, const totals_t &totals, bool /*is_first*/) {
            float *const results = conf_.results.get(execution_, thread_);
            conf_.desc.conclude({totals.values, size_t(totals.slots)}, double(totals.count),
                                results);
            if (conf_.zeroes_padding && unit.run == 0 && unit.slots.begin == 0)
                zero_padding(conf_.desc.dst, execution_.output(arg::dst));
            conf_.matrices.move(writer_, execution_, unit.run, 0);
            writer_.move(first_of_slot, reinterpret_cast<char *>(results - unit.slots.begin));
            of_.chain_.run(writer_, {0, 1}, unit.slots);
        }

    private:
        const reducer_t &of_;
        const reducer_conf_t &conf_;
        const execution_t &execution_;
        int thread_;
        output_t::writer_t writer_;
    };

    reducer_conf_t conf_;
    meter_t meter_;
    matrix_chain_t chain_;
};

} // namespace

plan_t plan_reducer(const char *family, const reduction_desc_t &desc,
                    const attributes_t &attributes) {
    const cpu_isa isa = isa_for_generated_code();
    int reduced_axes = 0;
    bool zeroes_padding = false;
    for (int axis = 0; axis < desc.src.ndims; ++axis) {
        if (desc.dst.dims[axis] == desc.src.dims[axis]) continue;
        reduced_axes |= 1 << axis;
        zeroes_padding |= desc.dst.padded_dims[axis] > 1;
    }
    bound_tensor_t src{arg::src, desc.src}, dst{arg::dst, desc.dst};
    std::vector<link_t> links = links_of({desc.dst, arg::dst, data_type_t::f32, {}}, attributes);
    tensors_t tensors = tensors_of(dst, links);
    tensors.insert(tensors.begin(), &src);
    const matrices_t matrices(tensors, reduced_axes);
    for (size_t i = 1; i < tensors.size(); ++i) tensors[i]->tensor = matrices.as_slots(i);
    const dim_t slots = matrices.run_slots();
    links.insert(
        links.begin(),
        load_link({first_of_slot, any_tensor({&slots, 1}, data_type_t::f32).as_row_major()}));

    scratchpad_t scratchpad;
    const phases_t phases({.runs = matrices.runs(),
                           .slots = slots,
                           .length = matrices.length(),
                           .group = 1,
                           .largest = reduced_unit_elements,
                           .work = desc.src.elements()},
                          matrices.slots(), attributes.max_threads, scratchpad);
    reducer_conf_t conf{
        .desc = desc,
        .zeroes_padding = zeroes_padding,
        .matrices = matrices,
        .meter = matrices.meter(isa, statistic_of(desc)),
        .phases = phases,
        .output = {isa, {dst.tensor, arg::dst, data_type_t::f32, {}}, links, box_shape_t::matrix},
        .results = scratchpad.book<float>(phases.unit_slots(), phases.threads())};
    if (conf.meter.kernel.statistic == statistic_t::sum_of_powers)
        conf.meter.kernel.power_bits = std::bit_cast<uint32_t>(desc.p);
    conf.meter.book(scratchpad, phases.threads(), phases.unit_slots());
    conf.output.book(scratchpad, phases.threads(), phases.unit_slots());
    return make_plan<reducer_t>(implementation_name(family, isa), scratchpad, conf);
}

plan_t jit_reduction(reduction_desc_t &desc, const attributes_t &attributes) {
    return plan_reducer("jit_reduction", desc, attributes);
}

} // namespace kiln::impl::x64
