// The libFuzzer target for descriptors of all primitives. KILN_VERBOSE=1 shows an input's problem.
#include "audit/audit.hpp"
#include "gtests/api/drawn_problems.hpp"
#include "target.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    using kiln::test::trial_t;
    kiln::audit::enable();
    // Generating and running code takes far longer than checking and planning, so only a sample
    // of the inputs goes on to it. The input itself decides, so a fault can be reproduced.
    constexpr size_t one_in = 64;
    const size_t hash =
        std::hash<std::string_view>()({reinterpret_cast<const char *>(bytes), size});
    const trial_t::step_t last = hash % one_in == 0 ? trial_t::compared : trial_t::described;
    return verdict(kiln::test::try_drawn_problem({bytes, size}, last).complaint);
}
