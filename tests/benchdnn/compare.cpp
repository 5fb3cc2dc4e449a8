// Holds an output against the reference's intervals.
#include "compare.hpp"

#include "text.hpp"

#include <cmath>
#include <cstdio>

namespace benchdnn {
namespace {

std::string position(const dims_t &dims, dim_t index) {
    dims_t coordinates(dims.size());
    for (std::size_t d = dims.size(); d-- > 0; index /= dims[d]) coordinates[d] = index % dims[d];
    return "[" + join(coordinates, ',') + "]";
}

bool holds(interval_t allowed, double value) {
    return allowed.is_nan() ? std::isnan(value) : value >= allowed.low && value <= allowed.high;
}

std::string describe_mismatch(interval_t expected, double got) {
    char text[128];
    if (expected.is_nan())
        std::snprintf(text, sizeof text, " is %.10g, expected NaN", got);
    else if (expected.low == expected.high)
        std::snprintf(text, sizeof text, " is %.10g, expected %.10g", got, expected.low);
    else
        std::snprintf(text, sizeof text, " is %.10g, expected %.10g to %.10g", got, expected.low,
                      expected.high);
    return text;
}

} // namespace

comparison_t compare(const tensor_t &output, const intervals_t &expected, const values_t &got) {
    std::size_t wrong = 0, unspecified = 0, last = 0;
    std::string examples;
    for (std::size_t i = 0; i < got.size(); ++i) {
        const interval_t allowed = stored_as(output.type, expected[i]);
        if (allowed.unspecified()) {
            ++unspecified;
        } else if (!holds(allowed, got[i])) {
            last = i;
            if (++wrong <= 3)
                examples += "\n  " + output.name + position(output.dims, dim_t(i)) +
                            describe_mismatch(allowed, got[i]);
        }
    }
    if (!wrong) return {"", 2 * unspecified > got.size()};
    return {std::to_string(wrong) + " of " + std::to_string(got.size()) + " wrong, the last at " +
            position(output.dims, dim_t(last)) + examples};
}

} // namespace benchdnn
