// The one way in which a plan runs another, on arguments of its own choosing.
#pragma once

#include "common/problem/plan.hpp"
#include "common/runtime/team.hpp"

namespace kiln::impl {

struct nested_plan_t {
    nested_plan_t() = default;
    // Books scratch for so many executions at once. Whatever is booked last is all that shrinks for
    // one share, so the plan with the most scratch should come last.
    nested_plan_t(plan_t inner, scratchpad_t &outer, int at_once = 1)
        : plan(std::move(inner)), scratch(outer.book(plan.scratchpad, at_once)) {}

    plan_t plan;
    scratch_t<char> scratch;
};

class nested_executor_t {
public:
    explicit nested_executor_t(const nested_plan_t &nested)
        : executor_(nested.plan.instantiate()), scratch_(nested.scratch) {}

    // On the outer execution's team, or as the same share.
    void execute(const execution_t &outer, std::span<const argument_t> arguments) const {
        executor_->execute({arguments, scratch_.get(outer), outer.team});
    }
    // All of it, even where the outer execution is one share.
    void execute_whole(const execution_t &outer, std::span<const argument_t> arguments) const {
        const bool is_share = outer.team != nullptr && outer.team->shares > 1;
        executor_->execute({arguments, scratch_.get(outer), is_share ? nullptr : outer.team});
    }
    // All of it on the calling thread, which has this number in a parallel().
    void execute_alone(const execution_t &outer, std::span<const argument_t> arguments,
                       int thread) const {
        executor_->execute({arguments, scratch_.get(outer, thread), nullptr});
    }

private:
    std::unique_ptr<executor_t> executor_;
    scratch_t<char> scratch_;
};

} // namespace kiln::impl
