// --layers: random layers of the sizes that networks have, for timing.
#pragma once

#include "case.hpp"

namespace benchdnn {

// The layer numbered `index` of a seed, with the driver and flags of `pinned`. Its shape depends on
// the driver, the seed and the index alone.
case_t draw_layer(case_t pinned, std::uint64_t seed, std::uint64_t index);

} // namespace benchdnn
