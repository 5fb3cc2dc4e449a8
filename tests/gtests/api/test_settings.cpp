// The choice of algorithms, and what messages and verbose lines say.
#include <cmath>

#include "api/dispatch.hpp"
#include "child.hpp"
#include "fixtures.hpp"

namespace kiln::test {
namespace {

impl::attributes_t seen_by_implementations(const primitive_attr &attr) {
    return layer_t{.attr = attr}.describe().get()->request->attributes;
}

TEST(algorithms, the_variable_stands_in_where_the_attributes_do_not_choose) {
    in_new_process([] {
        primitive_attr open, closed;
        closed.set_algorithms(algorithms::direct);
        unsetenv("KILN_ALGORITHMS");
        EXPECT_EQ(seen_by_implementations(open).algorithms, algorithms::undef);
        setenv("KILN_ALGORITHMS", "FAST", 1);
        EXPECT_EQ(seen_by_implementations(open).algorithms, algorithms::fast);
        EXPECT_EQ(seen_by_implementations(closed).algorithms, algorithms::direct);
        EXPECT_EQ(layer_t().describe().get_primitive_attr().get_algorithms(), algorithms::undef);
        setenv("KILN_ALGORITHMS", "direct", 1);
        EXPECT_EQ(seen_by_implementations(open).algorithms, algorithms::direct);
        setenv("KILN_ALGORITHMS", "quick", 1);
        EXPECT_TRUE(is_invalid({"KILN_ALGORITHMS", "direct or fast", "'quick'"},
                               [] { layer_t().describe(); }));
    });
}

TEST(algorithms, the_cap_on_weights_and_the_fpmath_mode_reach_implementations) {
    primitive_attr attr;
    EXPECT_EQ(attr.get_max_weights_growth(), INFINITY);
    attr.set_max_weights_growth(2);
    attr.set_fpmath_mode(fpmath_mode::bf16);
    for (const float bad : {0.5F, -1.F, NAN})
        EXPECT_TRUE(is_invalid({"at least 1"}, [&] { attr.set_max_weights_growth(bad); }));
    EXPECT_EQ(seen_by_implementations(attr).max_weights_growth, 2);
    EXPECT_EQ(seen_by_implementations(attr).fpmath, fpmath_mode::bf16);
}

TEST(messages, show_numbers_with_the_digits_that_tell_them_apart) {
    const auto clip = [](float low, float high) {
        return [=] { post_ops().append_eltwise(algorithm::eltwise_clip, low, high); };
    };
    EXPECT_TRUE(is_invalid({"2e-07 and 1e-07"}, clip(2e-7F, 1e-7F)));
    EXPECT_TRUE(is_invalid({"1.0000001 and 1"}, clip(1.0000001F, 1)));
}

TEST(messages, scales_beyond_the_mask_are_accepted_with_a_verbose_line) {
    const desc rows({4, 4}, f32, tag::ab);
    primitive_attr attr;
    attr.set_scales_mask(KILN_ARG_SRC, 1);
    const reorder::primitive_desc pd(cpu, rows, cpu, rows, attr);
    const auto lines_for = [&](memory::dim scales) {
        arguments args = arguments_for(pd);
        args[KILN_ARG_ATTR_SCALES | KILN_ARG_SRC] = random_memory({{scales}, f32, tag::a});
        testing::internal::CaptureStdout();
        set_verbose(1);
        primitive(pd).execute(on, args);
        set_verbose(0);
        return testing::internal::GetCapturedStdout();
    };
    EXPECT_NE(lines_for(16).find("unused,src scales,mask 1 takes 4 of the 16"), std::string::npos);
    EXPECT_EQ(lines_for(4).find("unused"), std::string::npos);
}

} // namespace
} // namespace kiln::test
