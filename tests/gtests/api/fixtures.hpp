// What the API tests share: a small convolution with its arguments, and a check of refusals.
#pragma once

#include <gtest/gtest.h>

#include <cstring>
#include <functional>

#include "memories.hpp"

namespace kiln::test {

// Whether `call` throws an error of this status whose message has all the phrases.
testing::AssertionResult refuses(status kind, const std::vector<std::string> &phrases,
                                 const std::function<void()> &call);

inline testing::AssertionResult is_invalid(const std::vector<std::string> &phrases,
                                           const std::function<void()> &call) {
    return refuses(status::invalid_arguments, phrases, call);
}

inline testing::AssertionResult is_not_offered(const std::vector<std::string> &phrases,
                                               const std::function<void()> &call) {
    return refuses(status::unimplemented, phrases, call);
}

// A convolution that tests change one field of.
struct layer_t {
    desc src{{2, 32, 20, 20}, f32, tag::nchw};
    desc weights{{48, 32, 3, 3}, f32, tag::oihw};
    desc bias{{48}, f32, tag::x};
    desc dst{{2, 48, 20, 20}, f32, tag::nchw};
    memory::dims strides{1, 1}, dilates{0, 0}, padding{1, 1};
    prop_kind prop = inference;
    algorithm alg = algorithm::convolution_direct;
    primitive_attr attr{};

    convolution_forward::primitive_desc describe(bool allow_empty = false) const {
        return {cpu,     prop,    alg,     src,     weights, bias,       dst,
                strides, dilates, padding, padding, attr,    allow_empty};
    }
};

// Caps the ISA within a scope.
class isa_cap_t {
public:
    explicit isa_cap_t(cpu_isa isa) { set_max_cpu_isa(isa); }
    ~isa_cap_t() { set_max_cpu_isa(before_); }

private:
    cpu_isa before_ = get_effective_cpu_isa();
};

} // namespace kiln::test
