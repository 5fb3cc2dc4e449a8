// The last step of a reduction, which all implementations share.
#include <cmath>

#include "common/problem/descriptors.hpp"

namespace kiln::impl {

double reduction_desc_t::result_of(double total, double count) const {
    using enum algorithm;
    if (alg < reduction_norm_lp_max) return alg == reduction_mean ? total / count : total;
    const bool adds = alg == reduction_norm_lp_sum || alg == reduction_norm_lp_power_p_sum;
    total = adds ? total + epsilon : std::max<double>(total, epsilon); // this order keeps a NaN
    if (alg >= reduction_norm_lp_power_p_max || p == 1) return total;
    return p == 2 ? std::sqrt(total) : std::pow(total, 1 / double(p));
}

} // namespace kiln::impl
