// What the manual lists as different from oneDNN, where no test of a primitive holds it.
#include "api/child.hpp"
#include "api/glue.hpp"
#include "api/jobs.hpp"

namespace kiln::test {
namespace {

TEST(differences, the_destination_takes_the_layout_of_the_first_source) {
    const auto image = [](tag layout, memory::dim channels = 16, memory::dim side = 3) {
        return desc({2, channels, side, side}, f32, layout);
    };
    for (const tag first : {tag::nchw, tag::nhwc}) {
        const std::vector sources{image(first), image(tag::nChw8c)};
        EXPECT_TRUE(sum::primitive_desc(cpu, {1, 1}, sources).dst_desc() == image(first));
        EXPECT_TRUE(concat::primitive_desc(cpu, 1, sources).dst_desc() == image(first, 32));
        const std::vector planes{image(first, 1), image(first, 1)};
        EXPECT_TRUE(concat::primitive_desc(cpu, 2, planes).dst_desc() ==
                    desc({2, 1, 6, 3}, f32, first));
    }
    const auto of_binary = [&](const desc &left, const desc &right) {
        return binary::primitive_desc(cpu, algorithm::binary_add, left, right, image(tag::any))
            .dst_desc();
    };
    EXPECT_TRUE(of_binary(image(tag::nchw), image(tag::nhwc)) == image(tag::nchw));
    EXPECT_TRUE(of_binary(image(tag::nchw, 16, 1), image(tag::nhwc)) == image(tag::nhwc));
}

TEST(differences, a_comparison_with_nan_is_false) {
    const desc data({2}, f32, tag::a);
    under_each_glue_isa([&] {
        for (const algorithm alg : {algorithm::binary_ge, algorithm::binary_gt,
                                    algorithm::binary_le, algorithm::binary_lt})
            EXPECT_EQ(forward_values(binary::primitive_desc(cpu, alg, data, data, data), {NAN, 1},
                                     {{KILN_ARG_SRC_1, holding(data, {1, NAN})}}),
                      (floats{0, 0}));
    });
}

// The runtime reads its variable when the process starts.
TEST(differences, one_openmp_thread_leaves_a_pool_unused_unless_more_are_asked_for) {
    constexpr const char *variable = "OMP_NUM_THREADS";
    const char *const given = std::getenv(variable);
    const std::string before = given != nullptr ? given : "";
    setenv(variable, "1", 1);
    in_new_process([] {
        const auto jobs_of = [](const layer_t &layer) {
            const auto pd = layer.describe();
            pool_t pool;
            primitive(pd).execute(pool.as_stream(), arguments_for(pd));
            return pool.most_jobs;
        };
        layer_t layer;
        EXPECT_EQ(jobs_of(layer), 0);
        layer.attr.set_max_threads(3);
        EXPECT_GT(jobs_of(layer), 1);
    });
    given != nullptr ? setenv(variable, before.c_str(), 1) : unsetenv(variable);
}

} // namespace
} // namespace kiln::test
