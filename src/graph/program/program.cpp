#include "graph/program/program.hpp"

#include <algorithm>
#include <chrono>

#include "graph/program/crew.hpp"
#include "graph/program/weights.hpp"

namespace kiln::graph {
namespace {

// A product's own, and two for each post-op.
constexpr size_t most_arguments = 16 + 2 * impl::max_post_ops;

std::string work_of(const node_t &node) {
    std::string what;
    for (const std::string &label : node.labels) what += (what.empty() ? "" : " + ") + label;
    if (!what.empty()) return what;
    if (node.is(op_t::cast) && !node.epilogue.empty())
        return label_of(op_t::eltwise, {.algorithm = node.epilogue[0].function});
    return label_of(node.op, node.attributes);
}

std::string work_of(const draft_t &draft) {
    const node_t &node = *draft.node;
    if (draft.is_copy && !node.is(op_t::concat))
        return node.role == role_t::output ? "copy to an output" : "copy for " + name_of(node.op);
    std::string what = work_of(node);
    for (const node_t *follower : draft.followers) what += " + " + work_of(*follower);
    return what;
}

} // namespace

program_t::program_t(plan_t plan, int threads) {
    std::vector<lifetime_t *> tensors;
    for (storage_t &storage : plan.storages) {
        if (storage.role == role_t::operation) tensors.push_back(&storage);
        if (storage.values) constants_.push_back(storage.values);
    }
    crew_offset_ = scratch_offset_ = assign_offsets(std::move(tensors));
    steps_.reserve(plan.drafts.size());
    for (draft_t &draft : plan.drafts)
        steps_.push_back(working_on(*draft.node, [&] { return make_step(draft); }));
    arena_bytes_ = crew_offset_ + crew_t::bytes(threads);
}

program_t::step_t program_t::make_step(draft_t &draft) {
    step_t step{draft.chosen,   std::move(draft.portable), {},
                work_of(draft), draft.node->origins,       draft.result};
    for (const node_t *follower : draft.followers)
        step.origins.insert(step.origins.end(), follower->origins.begin(), follower->origins.end());
    const impl::choice_t *choice = step.chosen.get(true);
    if (choice != nullptr) {
        const impl::float_mode_t mode;
        step.executor = choice->plan.instantiate();
        crew_offset_ = std::max(
            crew_offset_, scratch_offset_ + impl::round_up(choice->plan.scratchpad.bytes(), 64));
    }
    const auto argument = [&](int id) {
        return impl::argument_t{id, nullptr,
                                choice != nullptr ? choice->signature.find(id) : nullptr};
    };
    for (const auto &[id, place] : draft.arguments) {
        const storage_t &storage = *place.storage;
        step.addresses.push_back(
            {storage.role, storage.index, storage.values ? storage.values->data : nullptr,
             storage.offset + place.layout.offset * size_of(place.layout.type), argument(id)});
    }
    for (const weights_use_t &use : draft.weights) {
        step.addresses.push_back(
            {role_t::constant, 0, use.packed->data.get(), 0, argument(use.id)});
        if (std::ranges::count(constants_, use.packed) > 0) continue;
        constants_.push_back(use.packed);
        plain_bytes_ += plain_bytes_of(*use.product);
        packed_bytes_ += use.packed->bytes;
    }
    return step;
}

void program_t::run(std::span<const buffer_t> inputs, std::span<const buffer_t> outputs,
                    char *arena, const impl::team_t &team, report_t *report) const {
    const auto base_of = [&](const address_t &address) {
        switch (address.role) {
        case role_t::input: return static_cast<char *>(inputs[address.index].data);
        case role_t::output: return static_cast<char *>(outputs[address.index].data);
        case role_t::constant: return const_cast<char *>(address.data);
        default: return arena;
        }
    };
    using clock_t = std::chrono::steady_clock;
    const impl::float_mode_t mode;
    crew_t::run(team, arena + crew_offset_, [&](const impl::team_t &crew) {
        std::array<impl::argument_t, most_arguments> arguments;
        for (size_t at = 0; at < steps_.size(); ++at) {
            const step_t &step = steps_[at];
            const auto start = report != nullptr ? clock_t::now() : clock_t::time_point();
            size_t count = 0;
            for (const address_t &address : step.addresses) {
                arguments[count] = address.argument;
                arguments[count++].data = base_of(address) + address.offset;
            }
            step.executor->execute({{arguments.data(), count}, arena + scratch_offset_, &crew});
            if (report != nullptr)
                report->steps[at].milliseconds =
                    std::chrono::duration<double, std::milli>(clock_t::now() - start).count();
        }
    });
}

report_t program_t::report(const description_t &network) const {
    report_t report{{}, arena_bytes_, plain_bytes_, packed_bytes_};
    for (const step_t &step : steps_) {
        std::vector<value_t> origins = step.origins;
        std::ranges::sort(origins);
        std::vector<std::string> names;
        for (const value_t origin : origins) {
            const std::string &name = network.values[origin].name;
            if (!name.empty() && (names.empty() || names.back() != name)) names.push_back(name);
        }
        report.steps.push_back({step.what, std::move(names),
                                step.chosen ? step.chosen.impl_info_str() : "portable",
                                text(step.result.type, " ", sizes_name_t{step.result.dims})});
    }
    return report;
}

} // namespace kiln::graph
