// The one way from a checked descriptor to an implementation, for every primitive.
#pragma once

#include "api/state.hpp"
#include "common/problem/attribute_rules.hpp"
#include "common/problem/checks.hpp"
#include "common/problem/signature.hpp"
#include "cpu/implementations.hpp"

namespace kiln::impl {

// Sum and concat number their sources from arg::multiple_src(0), and no further than this.
constexpr int max_sources = 1024;

// What the queries of a primitive descriptor give back.
struct parameters_t {
    prop_kind prop = prop_kind::undef;
    memory::dims kernel{}, strides{}, dilations{}, padding_l{}, padding_r{};
    float alpha = 0, beta = 0, epsilon = 0;
    unsigned flags = 0;
    int axis = -1;
    std::vector<float> factors{};
    float k = 0, p = 0;
    dim_t local_size = 0, group_size = 0;
};

// A problem before an implementation is chosen.
struct request_t {
    engine owner;
    primitive::kind kind;
    attr_state_t given;      // as the user set them
    attributes_t attributes; // as implementations see them
    parameters_t parameters{};

    // Weights scales and zero points that come one a group are repeated this often, to make one a
    // column. Implementations know only that form.
    dim_t columns_per_group = 1;
    // With run-time sizes, checks that those of the arguments agree with each other.
    void (*check_sizes)(const execution_t &execution) = nullptr;

    std::vector<const char *> candidates{};
    // Fills in plan, signature and algorithm from one candidate, which may decline.
    std::function<void(size_t candidate, choice_t &choice)> attempt{};

    void accept(const attribute_rules_t &rules, const tensor_t &dst) {
        check_attributes(attributes, rules, dst);
        given.post_ops.chain = attributes.post_ops; // queries show the layouts that `any` became
    }
};

// What a primitive descriptor holds.
struct choice_t : std::enable_shared_from_this<choice_t> {
    std::shared_ptr<const request_t> request;
    size_t candidate = 0;
    algorithm alg = algorithm::undef;
    plan_t plan;
    signature_t signature;

    struct repeated_t {
        int id;
        scratch_t<int32_t> columns;
    };
    std::vector<repeated_t> repeated; // see request_t::columns_per_group
    tensor_t callers_scratch;         // what scratchpad_desc() gives

    // The C API owns its descriptors alone, and next_impl changes them, so those are copied.
    std::shared_ptr<const choice_t> shared() const {
        const std::shared_ptr<const choice_t> owner = weak_from_this().lock();
        return owner ? owner : std::make_shared<const choice_t>(*this);
    }

    bool uses_callers_scratch() const { return request->given.scratchpad == scratchpad_mode::user; }
    // With room to align a buffer that lies anywhere.
    dim_t callers_scratch_bytes() const {
        return uses_callers_scratch() && plan.scratchpad.bytes() > 0 ? plan.scratchpad.bytes() + 63
                                                                     : 0;
    }
};

std::shared_ptr<request_t> make_request(const engine &owner, primitive::kind kind,
                                        const primitive_attr &attr);

// The first candidate from `first` on that takes the request. Throws all reasons if none does.
std::shared_ptr<const choice_t> choose(const std::shared_ptr<const request_t> &request,
                                       size_t first);

// What primitive_desc_base::query_md gives, or null for the zero descriptor.
const tensor_t *queried_tensor(const choice_t &choice, query what, int index);

// A primitive for the C API, which destroy() frees.
const executable_t *new_executable(const choice_t &choice);

// The sources of a sum or concat.
std::vector<tensor_t> checked_sources(const std::vector<memory::desc> &srcs);

// One line on the primitive, for verbose output.
std::string summary_of(const choice_t &choice);

// The body of every descriptor's constructor. `check` gets the request, and returns the descriptor.
template <typename check_t>
void describe(primitive_desc_base &pd, const engine &owner, primitive::kind kind,
              const primitive_attr &attr, bool allow_empty, const check_t &check) {
    const auto search = [&] {
        const std::shared_ptr<request_t> request = make_request(owner, kind, attr);
        const auto desc = check(*request);
        const auto list = implementations(desc);
        for (const auto &entry : list) request->candidates.push_back(entry.name);
        request->attempt = [desc, list](size_t candidate, choice_t &choice) {
            auto own = desc;
            choice.plan = list[candidate].plan(own, choice.request->attributes);
            choice.signature = signature_of(own);
            if constexpr (requires { own.alg; }) choice.alg = own.alg;
        };
        return choose(request, 0);
    };
    try {
        api_t::assign(pd, with_kiln_errors(search));
    } catch (const error &) {
        if (!allow_empty) throw;
    }
}

} // namespace kiln::impl
