// Checks on generated code that hold for every primitive, whichever test runs it.
#pragma once

namespace kiln::audit {

// From now on, an execution starts on scratch full of NaNs, and throws kiln::error if it writes
// between scratch regions, or if a kernel changes MXCSR's control bits, the direction flag or a
// callee-saved register. Call it before the first descriptor is made.
void enable();

} // namespace kiln::audit
