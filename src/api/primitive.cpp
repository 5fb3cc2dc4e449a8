// Creating and executing primitives.
#include <chrono>

#include "api/binding.hpp"
#include "common/runtime/audit.hpp"
#include "common/runtime/scratch_lease.hpp"
#include "common/runtime/team.hpp"
#include "common/runtime/verbose.hpp"

namespace kiln {
namespace impl {
namespace {

// Under KILN_VERBOSE, reports how long `work` took.
template <typename work_t>
void reported(const char *event, const choice_t &choice, const work_t &work) {
    if (!verbose_enabled()) return work();
    const auto start = std::chrono::steady_clock::now();
    work();
    const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - start;
    verbose_print(text(event, ",", summary_of(choice), ",", took.count(), " ms"));
}

} // namespace

class executable_t {
public:
    explicit executable_t(const choice_t &choice)
        : choice_(choice.shared()), share_scratchpad_(choice.plan.scratchpad.of_one_share()) {
        const float_mode_t mode;
        reported("create", choice, [&] { executor_ = choice_->plan.instantiate(); });
    }

    const choice_t &choice() const { return *choice_; }

    team_t team_on(const stream_state_t &stream) const {
        const int largest = choice_->request->attributes.max_threads;
        if (largest == 1) return {};
        if (!stream.uses_openmp) {
            if (stream.pool == nullptr || stream.pool->get_in_parallel()) return {};
            return {stream.pool, std::clamp(stream.pool->get_num_threads(), 1, largest)};
        }
        if (in_openmp_region()) return {};
        const bool chosen_by_user = choice_->request->given.attributes.max_threads != 0;
        return {nullptr, chosen_by_user ? largest : std::min(largest, openmp_threads())};
    }

    void execute(const argument_map_t &given, const team_t &team) const {
        const binding_t binding(*choice_, given, team.shares);
        if (!binding.writes_anything()) return;
        char *const callers = binding.callers_scratch();
        const scratchpad_t &scratchpad =
            team.shares > 1 ? share_scratchpad_ : choice_->plan.scratchpad;
        const scratch_lease_t lease(callers == nullptr ? scratchpad.bytes() : 0,
                                    choice_->request->attributes.max_threads);
        const execution_t execution{binding.arguments(),
                                    callers == nullptr ? lease.data() : callers, &team};
        if (auditor != nullptr) auditor->before_execution(scratchpad, execution.scratch);
        for (const auto &repeated : choice_->repeated)
            repeat_over_groups(repeated, binding, execution);
        const float_mode_t mode;
        reported("exec", *choice_, [&] { executor_->execute(execution); });
        if (auditor != nullptr) auditor->after_execution(scratchpad, execution.scratch);
    }

private:
    void repeat_over_groups(const choice_t::repeated_t &repeated, const binding_t &binding,
                            const execution_t &execution) const {
        argument_t &values = *std::ranges::find(binding.arguments(), repeated.id, &argument_t::id);
        int32_t *const columns = repeated.columns.get(execution);
        for (dim_t i = 0; i < repeated.columns.size(); ++i)
            columns[i] =
                read_unaligned<int32_t>(values.data, i / choice_->request->columns_per_group);
        values.data = reinterpret_cast<char *>(columns);
    }

    std::shared_ptr<const choice_t> choice_;
    scratchpad_t share_scratchpad_;
    std::unique_ptr<executor_t> executor_;
};

const executable_t *new_executable(const choice_t &choice) { return new executable_t(choice); }

void destroy(const executable_t *state) { delete state; }

} // namespace impl

using namespace impl;

primitive::primitive(const primitive_desc_base &pd) : primitive(pd.get(true)) {}

primitive::primitive(const choice_t *pd) {
    require(pd != nullptr, "a primitive needs a descriptor, but was given an empty handle");
    reset(with_kiln_errors([&] { return std::make_shared<executable_t>(*pd); }));
}

const choice_t *primitive::get_primitive_desc() const { return &get()->choice(); }

primitive::kind primitive::get_kind() const { return get()->choice().request->kind; }

void primitive::execute(const stream &astream, const argument_map_t &args) const {
    require(bool(astream), "execute needs a stream, but was given an empty handle");
    get()->execute(args, get()->team_on(*astream.get()));
}

void primitive::execute_share(const argument_map_t &args, int share, int shares) const {
    require(share >= 0 && share < shares, "share must be from 0 to shares - 1, but is ", share,
            " of ", shares);
    const prop_kind prop = get()->choice().request->parameters.prop;
    supported(prop < prop_kind::backward, "only forward primitives run in shares, but this is ",
              direction_name_t{prop});
    get()->execute(args, {nullptr, 1, share, shares});
}

} // namespace kiln
