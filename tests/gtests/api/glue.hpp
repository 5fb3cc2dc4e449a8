// What the tests of the primitives between convolutions share.
#pragma once

#include <cmath>
#include <limits>

#include "api/fixtures.hpp"

namespace kiln::test {

using floats = std::vector<float>;
constexpr float unbounded = std::numeric_limits<float>::infinity();

// On a host that lacks one of these, the cap gives the best that it has.
inline void under_each_glue_isa(const std::function<void()> &check) {
    for (const cpu_isa isa : {cpu_isa::sse41, cpu_isa::avx2, cpu_isa::avx512_core}) {
        const isa_cap_t cap(isa);
        SCOPED_TRACE(int(isa));
        check();
    }
}

// The result for this source, which repeats if it is too short, and any other arguments.
inline floats forward_values(const primitive_desc_base &pd, const floats &src,
                             arguments args = {}) {
    args[KILN_ARG_SRC] = holding(pd.src_desc(0), src);
    args[KILN_ARG_DST] = memory(pd.dst_desc(0), cpu);
    primitive(pd).execute(on, args);
    return values_of(args[KILN_ARG_DST]);
}

// Whether each value is within `error` of the expected one, relative to it. Those repeat if there
// are too few. Infinities and NaN must match.
inline testing::AssertionResult are_near(const floats &got, const floats &expected,
                                         double error = 1e-6) {
    for (size_t i = 0; i < std::max(got.size(), expected.size()); ++i) {
        const double value = got.at(i), wanted = expected[i % expected.size()];
        if (std::isnan(wanted) ? !std::isnan(value)
                               : value != wanted && !(std::abs(value / wanted - 1) <= error))
            return testing::AssertionFailure()
                   << "value " << i << " is " << value << ", not " << wanted;
    }
    return testing::AssertionSuccess();
}

} // namespace kiln::test
