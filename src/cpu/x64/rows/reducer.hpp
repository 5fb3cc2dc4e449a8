// Writes one result for each slot. This is the reduction primitive, and global pooling.
#pragma once

#include "common/problem/plan.hpp"

namespace kiln::impl::x64 {

plan_t plan_reducer(const char *family, const reduction_desc_t &desc,
                    const attributes_t &attributes);

} // namespace kiln::impl::x64
