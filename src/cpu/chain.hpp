// Runs a chain of convolutions band by band, so that what lies between them stays in the cache.
#pragma once

#include "common/problem/chain.hpp"
#include "common/problem/plan.hpp"

namespace kiln::impl {

plan_t plan_chain(chain_desc_t &desc, const attributes_t &attributes);

} // namespace kiln::impl
