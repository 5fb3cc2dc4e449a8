// The one driver of all algorithms. It owns the arguments, the team and the scratch:
//
//   on each thread
//       find the operands, and this thread's scratch
//       while an item of the stage's grid can be claimed      the stage's own loops start here
//           compute the item's slab for its block of panels
#include "cpu/x64/conv/convolution.hpp"

#include "common/error.hpp"
#include "common/tensor/layout.hpp"
#include "cpu/x64/conv/algorithms.hpp"
#include "cpu/x64/conv/plan_cache.hpp"

namespace kiln::impl::x64 {
namespace {

struct driver_conf_t {
    stage_plan_t stage;
    scratch_t<work_list_t> work_lists;
    scratch_t<char> thread_scratch;
};

class driver_t : public executor_t {
public:
    explicit driver_t(std::shared_ptr<const driver_conf_t> conf)
        : conf_(std::move(conf)), stage_(conf_->stage.instantiate()) {}

    void execute(const execution_t &execution) const override {
        const stage_t &stage = stage_->for_weights(execution.input(arg::weights));
        const work_grid_t &grid = stage.conf.grid;
        const claimed_work_t work{.threads = grid.threads,
                                  .items = grid.items(),
                                  .item_units = grid.item_units,
                                  .evens_out = grid.evens_out};
        parallel_claims(
            execution, work, conf_->work_lists.get(execution),
            [&](claims_t &claims, int thread) { run(stage, claims, execution, thread); });
    }

private:
    void run(const stage_t &stage, claims_t &claims, const execution_t &shared, int thread) const {
        const forward_problem_t &p = stage.conf.problem;
        const execution_t own{shared.arguments, conf_->thread_scratch.get(shared, thread)};
        weights_reader_t weights(stage.conf.weights, stage.packer, own.input(arg::weights),
                                 own.scratch);
        output_t::writer_t dst(stage.output, own, 0);
        stage.run(claims,
                  {.src = {own.input(p.src_argument), p.src},
                   .src_zero_points = own.input<int32_t>(arg::zero_points(arg::src)),
                   .weights_zero_points = own.input<int32_t>(arg::zero_points(arg::weights)),
                   .weights = weights,
                   .dst = dst,
                   .scratch = own.scratch});
    }

    std::shared_ptr<const driver_conf_t> conf_;
    std::unique_ptr<stage_t> stage_;
};

plan_t plan_afresh(conv_desc_t &desc, const attributes_t &attributes, const machine_t &machine,
                   int place) {
    supported(!is_empty(desc.weights), "the weights are empty");
    const layer_t layer{forward_problem(desc), desc, attributes};
    const auto [chosen, variant] = choose_algorithm(layer, machine, place);
    const auto conf = std::make_shared<driver_conf_t>();
    const stage_plan_t &stage = conf->stage = chosen->plan(layer, machine, variant);

    desc.weights = stage.conf->weights.tensor;
    if (desc.alg == algorithm::convolution_auto)
        desc.alg = chosen->kind == conv_algorithm_t::kind_t::winograd
                       ? algorithm::convolution_winograd
                       : algorithm::convolution_direct;

    // Each thread's scratch lies together and comes last, so that one share needs only the front.
    scratchpad_t scratchpad;
    conf->work_lists = scratchpad.book<work_list_t>(stage.threads > 1 ? stage.threads : 0);
    conf->thread_scratch = scratchpad.book(stage.scratchpad, stage.threads);
    // The name has the ISA of the kernels, so that it tells whether the tiles are in use.
    return make_plan<driver_t>(implementation_name(stage.family, stage.conf->isa), scratchpad, conf,
                               stage.details);
}

} // namespace

plan_t plan_convolution(conv_desc_t &desc, const attributes_t &attributes, const machine_t &machine,
                        int place) {
    const plan_key_t key{desc, attributes, machine, place};
    std::shared_ptr<const planned_t> planned = find_plan(key);
    if (!planned) {
        const auto fresh = std::make_shared<planned_t>(planned_t{desc, {}});
        fresh->plan = plan_afresh(fresh->desc, attributes, machine, place);
        keep_plan(key, planned = fresh);
    }
    desc = planned->desc;
    return planned->plan;
}

} // namespace kiln::impl::x64
