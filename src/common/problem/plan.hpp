// What an implementation gives the framework: a plan for the descriptor, and from it an executor.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "common/problem/attributes.hpp"
#include "common/problem/descriptors.hpp"
#include "common/runtime/scratchpad.hpp"

namespace kiln::impl {

// Immutable: any number of threads may execute it at once.
class executor_t {
public:
    virtual ~executor_t() = default;
    virtual void execute(const execution_t &execution) const = 0;
};

struct plan_t {
    std::string name;                     // impl_info_str()
    std::function<std::string()> details; // the blocking, for verbose output; may be empty
    scratchpad_t scratchpad;
    std::function<std::unique_ptr<executor_t>()> instantiate; // fetches the kernels
};

// An entry of an implementation list. It gets a copy of the descriptor; supported() declines.
template <typename desc_t>
using candidate_t = plan_t (*)(desc_t &, const attributes_t &);

// The plan of an executor that is constructed from its conf.
template <typename derived_t, typename conf_t>
plan_t make_plan(std::string name, const scratchpad_t &scratchpad, conf_t conf,
                 std::function<std::string()> details = {}) {
    return {std::move(name), std::move(details), scratchpad,
            [conf = std::move(conf)] { return std::make_unique<derived_t>(conf); }};
}

} // namespace kiln::impl
