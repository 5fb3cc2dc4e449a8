// The libFuzzer target for sequences of calls of the C API.
#include "gtests/c_api/drawn_calls.hpp"
#include "target.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    return verdict(kiln::test::try_drawn_calls({bytes, size}).complaint);
}
