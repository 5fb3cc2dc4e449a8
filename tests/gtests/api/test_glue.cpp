// The glue primitives on values that sweeps do not draw, and on teams of different sizes.
#include <cmath>
#include <limits>

#include "api/fixtures.hpp"

namespace kiln::test {
namespace {

constexpr float unbounded = std::numeric_limits<float>::infinity();

// On a host that lacks one of these, the cap gives the best that it has.
void under_each_glue_isa(const std::function<void()> &check) {
    for (const cpu_isa isa : {cpu_isa::sse41, cpu_isa::avx2, cpu_isa::avx512_core}) {
        const isa_cap_t cap(isa);
        SCOPED_TRACE(int(isa));
        check();
    }
}

std::vector<float> forward_values(const primitive_desc_base &pd, const std::vector<float> &src) {
    const memory dst(pd.dst_desc(0), cpu);
    primitive(pd).execute(on, {{KILN_ARG_SRC, holding(pd.src_desc(0), src)}, {KILN_ARG_DST, dst}});
    return values_of(dst);
}

TEST(glue, softmax_gives_masked_and_distant_logits_no_weight) {
    under_each_glue_isa([] {
        for (const memory::dim length : {5, 67}) { // across vectors, and along the lanes
            std::vector<float> logits(length, -unbounded), expected(length, 0);
            logits[0] = -3e38F;
            logits[1] = logits[length - 1] = -1e30F;
            expected[1] = expected[length - 1] = 0.5F;
            const desc row({1, length}, f32, tag::nc);
            const softmax_forward::primitive_desc pd(cpu, inference, algorithm::softmax_accurate,
                                                     row, row, 1);
            EXPECT_EQ(forward_values(pd, logits), expected);
        }
    });
}

TEST(glue, max_pooling_skips_nan_and_padding) {
    under_each_glue_isa([] {
        const pooling_forward::primitive_desc pd(
            cpu, inference, algorithm::pooling_max, {{1, 1, 6}, f32, tag::nwc},
            {{1, 1, 4}, f32, tag::nwc}, {2}, {2}, {0}, {1}, {1});
        EXPECT_EQ(forward_values(pd, {-5, NAN, -2, -3, NAN, -unbounded}),
                  (std::vector<float>{-5, -2, -3, std::numeric_limits<float>::lowest()}));
    });
}

// The threads cut the rows, so that pixels fall into other tiles.
TEST(glue, results_do_not_depend_on_the_team) {
    const auto describe = [](const primitive_attr &attr) {
        const desc small({1, 48, 1, 501}, f32, tag::nhwc), large({1, 48, 3, 1003}, f32, tag::nhwc);
        return std::vector<primitive_desc_base>{
            resampling_forward::primitive_desc(cpu, inference, algorithm::resampling_linear, small,
                                               large, attr),
            pooling_forward::primitive_desc(cpu, inference, algorithm::pooling_avg_exclude_padding,
                                            large, small, {2, 2}, {3, 3}, {0, 0}, {0, 0}, {0, 0},
                                            attr),
            softmax_forward::primitive_desc(cpu, inference, algorithm::softmax_accurate, large,
                                            large, 3, attr),
            eltwise_forward::primitive_desc(cpu, inference, algorithm::eltwise_gelu_erf, large,
                                            large, attr)};
    };
    under_each_glue_isa([&] {
        primitive_attr one, many;
        one.set_max_threads(1);
        many.set_max_threads(7);
        const auto alone = describe(one), together = describe(many);
        for (size_t i = 0; i < alone.size(); ++i) {
            const std::vector<float> src = values_of(random_memory(alone[i].src_desc(0)));
            EXPECT_TRUE(forward_values(alone[i], src) == forward_values(together[i], src))
                << alone[i].impl_info_str();
        }
    });
}

} // namespace
} // namespace kiln::test
