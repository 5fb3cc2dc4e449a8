// Packed u8 weights hold other values than the user's, which no reorder may show.
#include <gtest/gtest.h>

#include <numeric>

#include "kiln/kiln.hpp"

namespace kiln::test {
namespace {

TEST(unsigned_weights, come_back_from_any_packing_as_they_went_in) {
    using enum detail::data_type;
    const engine cpu(engine::kind::cpu, 0);
    const stream on(cpu);
    const auto packed_for = [&](cpu_isa isa) {
        set_max_cpu_isa(isa);
        const auto any = [](const memory::dims &sizes, memory::data_type type) {
            return memory::desc(sizes, type, memory::format_tag::any);
        };
        return memory(
            matmul::primitive_desc(cpu, any({4, 70}, u8), any({70, 35}, u8), any({4, 35}, s32))
                .weights_desc(),
            cpu);
    };
    const memory narrow = packed_for(cpu_isa::avx2), best = packed_for(cpu_isa::isa_default);
    std::vector<uint8_t> given(size_t(70) * 35);
    std::iota(given.begin(), given.end(), 0);
    std::vector<float> back(given.size());
    const memory from({{70, 35}, u8, memory::format_tag::ab}, cpu, given.data()),
        to({{70, 35}, f32, memory::format_tag::ab}, cpu, back.data());
    reorder(from, narrow).execute(on, from, narrow);
    reorder(narrow, best).execute(on, narrow, best);
    reorder(best, to).execute(on, best, to);
    EXPECT_EQ(back, std::vector<float>(given.begin(), given.end()));
}

} // namespace
} // namespace kiln::test
