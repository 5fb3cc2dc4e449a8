// The libFuzzer target for descriptors of all primitives. KILN_VERBOSE=1 shows an input's problem.
#include <cstdio>
#include <cstdlib>

#include "audit/audit.hpp"
#include "gtests/api/drawn_problems.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    kiln::audit::enable();
    const std::string complaint = kiln::test::try_drawn_problem({bytes, size}).complaint;
    if (complaint.empty()) return 0;
    std::fprintf(stderr, "%s\n", complaint.c_str());
    std::abort();
}
