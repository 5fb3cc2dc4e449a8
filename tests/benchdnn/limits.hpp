// Problems that can be written down, but that have no result or that kiln does not offer.
#pragma once

#include "problem.hpp"

namespace benchdnn {

// Throws unsupported_t, with the reason, for such a problem. The rules are stated here and not
// asked of the library, so that a library which refuses a good problem still fails its case.
void require_offered(const problem_t &problem);

} // namespace benchdnn
