// Concat whose sources take turns in the destination every few bytes, such as a pixel's colours.
#pragma once

#include <optional>

#include "common/problem/plan.hpp"

namespace kiln::impl::x64 {

// Nothing, unless all tensors are dense, of one type and unscaled, and the pixels are thin.
std::optional<plan_t> plan_thin_concat(const concat_desc_t &desc, const attributes_t &attributes);

} // namespace kiln::impl::x64
