// Attention for the few queries of a model that writes a token at a time. They would leave most
// lanes empty, so here the keys fill the lanes, and keys and values are read where they lie.
#pragma once

#include "cpu/x64/attention/conf.hpp"

namespace kiln::impl::x64::attention {

plan_t plan_few_queries(const conf_t &conf, const scratchpad_t &scratchpad);

} // namespace kiln::impl::x64::attention
