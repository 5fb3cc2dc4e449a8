// The libFuzzer target for networks, fused against unfused.
#include "audit/audit.hpp"
#include "gtests/graph/drawn_graphs.hpp"
#include "target.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    using namespace kiln::graph;
    kiln::audit::enable();
    if (size == 0) return 0;
    return verdict(test::try_drawn_graph(bytes[0], {bytes + 1, size - 1}, precision_t::f32));
}
