// The last step of a reduction, which all implementations share.
#include <cmath>

#include "common/problem/descriptors.hpp"

namespace kiln::impl {

void reduction_desc_t::conclude(std::span<const double> totals, double count,
                                float *results) const {
    using enum algorithm;
    const auto each = [&](const auto &result_of) {
#pragma omp simd
        for (size_t i = 0; i < totals.size(); ++i) results[i] = float(result_of(totals[i]));
    };
    if (alg == reduction_mean) return each([&](double total) { return total / count; });
    if (alg < reduction_norm_lp_max) return each([](double total) { return total; });
    const bool adds = alg == reduction_norm_lp_sum || alg == reduction_norm_lp_power_p_sum;
    each([&](double total) {
        total = adds ? total + epsilon : std::max<double>(total, epsilon); // this order keeps a NaN
        if (alg >= reduction_norm_lp_power_p_max || p == 1) return total;
        return p == 2 ? std::sqrt(total) : std::pow(total, 1 / double(p));
    });
}

} // namespace kiln::impl
