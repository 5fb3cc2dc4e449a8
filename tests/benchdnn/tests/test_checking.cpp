// The harness against a library with planted faults, and its reference against known results.
#include "../compare.hpp"
#include "../driver.hpp"
#include "../run.hpp"
#include "../sharing.hpp"
#include "../table.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace benchdnn {
namespace {

using fault_t = std::function<void(float *src, float *dst)>;
fault_t fault;
constexpr int length = 8;

// Reorders eight floats, then commits the fault.
class faulty_copy_t : public primitive_t {
public:
    explicit faulty_copy_t(const problem_t &p)
        : stride_(p.at("dst").format.parent.empty() ? 1 : 4) {}
    std::string implementation() const override { return "ref_copy"; }
    std::size_t bytes(const std::string &) const override { return 0; }
    bool has_format(const std::string &, const format_t &) const override { return true; }
    void bind(const std::string &name, void *buffer) override {
        (name == "src" ? src_ : dst_) = static_cast<float *>(buffer);
    }
    void pack(const std::string &, void *) override {}
    void unpack(const std::string &, void *) override {}
    void execute() override {
        for (int i = 0; i < length; ++i) dst_[i * stride_ + (stride_ > 1)] = src_[i];
        fault(src_, dst_);
    }
    void execute_share(int share, int shares) override {
        for (int i = share; i < length; i += shares) dst_[i] = src_[i];
        if (share == 0) fault(src_, dst_);
    }

private:
    int stride_;
    float *src_ = nullptr, *dst_ = nullptr;
};

// What the run prints, then its exit status.
std::string check_copy(const std::string &flags, const fault_t &planted) {
    fault = planted;
    const script_t script("--reorder " + flags + " 8x1");
    testing::internal::CaptureStdout();
    run_t run(script.options(), "benchdnn", 1);
    check_cases(run, script);
    const int status = run.finish();
    return testing::internal::GetCapturedStdout() + "exit " + std::to_string(status);
}

testing::AssertionResult holds(const std::string &text, const strings_t &parts) {
    for (const auto &part : parts)
        if (text.find(part) == std::string::npos)
            return testing::AssertionFailure() << "no '" << part << "' in\n" << text;
    return testing::AssertionSuccess();
}

void no_fault(float *, float *) {}

TEST(check, passes_a_right_result) {
    for (const char *flags : {"", "--dtag=ab/view2", "--guard=before --expect-impl=copy"})
        EXPECT_TRUE(holds(check_copy(flags, no_fault),
                          {"tests:1 passed:1 skipped:0 mistrusted:0 unimplemented:0 "
                           "invalid_arguments:0 failed:0 listed:0\nexit 0"}));
}

TEST(buffer, lies_at_the_chosen_end_of_its_pages) {
    const auto offset = [](guard_t guard) {
        return reinterpret_cast<std::uintptr_t>(buffer_t(12, guard, 0).data()) % 4096;
    };
    EXPECT_EQ(offset(guard_t::after), 4084U);
    EXPECT_EQ(offset(guard_t::before), 0U);
    EXPECT_EQ(offset(guard_t::odd), 1U);
    EXPECT_EQ(offset(guard_t::none), 64U);
}

TEST(check, fails_on_one_wrong_bit_and_prints_the_command) {
    const auto nudge = [](float *, float *dst) { dst[5] = std::nextafter(dst[5], 0.F); };
    EXPECT_TRUE(holds(
        check_copy("--sdt=f32", nudge),
        {"1 of 8 wrong", "dst[5,0]", "benchdnn --reorder --sdt=f32 8x1", "failed:1", "exit 1"}));
    EXPECT_TRUE(holds(check_copy("", [](float *, float *dst) { dst[0] = NAN; }), {"exit 1"}));
}

TEST(check, fails_on_writes_beside_the_output) {
    EXPECT_TRUE(holds(check_copy("", [](float *, float *dst) { dst[-1] = 0; }),
                      {"bytes outside dst", "exit 1"}));
    EXPECT_TRUE(holds(check_copy("--dtag=ab/view2", [](float *, float *dst) { dst[2] = 0; }),
                      {"between its elements", "exit 1"}));
}

TEST(check, fails_on_an_unexpected_implementation) {
    EXPECT_TRUE(holds(check_copy("--expect-impl=!^ref", no_fault), {"is ref_copy", "exit 1"}));
}

TEST(check, skips_what_the_filters_of_implementations_rule_out) {
    EXPECT_TRUE(holds(check_copy("--skip-impl=gemm,ref", no_fault), {"rules out ref_copy"}));
    EXPECT_TRUE(holds(check_copy("--impl=jit,gemm", no_fault), {"skipped:1", "exit 0"}));
    EXPECT_TRUE(holds(check_copy("--impl=jit,copy --skip-impl=jit", no_fault), {"passed:1"}));
}

TEST(check, runs_every_share) {
    EXPECT_TRUE(holds(check_copy("--shares=3", no_fault), {"passed:1"}));
    EXPECT_TRUE(
        holds(check_copy("--shares=3", [](float *, float *dst) { dst[1] = 0; }), {"1 of 8 wrong"}));
}

TEST(check, mode_b_fails_on_a_second_run_that_differs) {
    int runs = 0;
    const auto second_differs = [&](float *, float *dst) { dst[0] += float(runs++); };
    EXPECT_TRUE(holds(check_copy("--mode=B", no_fault), {"passed:1"}));
    EXPECT_TRUE(holds(check_copy("--mode=B", second_differs), {"other bits", "exit 1"}));
}

TEST(check_DeathTest, dies_on_reading_past_an_input_or_writing_to_it) {
    const auto killed = testing::KilledBySignal(SIGSEGV);
    EXPECT_EXIT(check_copy("", [](float *src, float *dst) { dst[0] = src[length]; }), killed, "");
    EXPECT_EXIT(check_copy("--guard=before", [](float *src, float *dst) { dst[0] = src[-1]; }),
                killed, "");
    EXPECT_EXIT(check_copy("", [](float *src, float *) { src[0] = 0; }), killed, "");
}

// Whether the reference accepts `result` for these inputs.
bool accepts(const std::string &text, const inputs_t &inputs, const values_t &result) {
    bool accepted = false;
    script_t("--dir=FWD_I " + text).for_each_case([&](const case_t &source) {
        const problem_t p = parse_case(source, false);
        const expected_t expected = find_driver(p.driver)->reference({p, inputs, true});
        accepted = compare(p.at("dst"), expected.at("dst"), result).mismatch.empty();
    });
    return accepted;
}

TEST(reference, holds_int8_to_the_exact_sum) {
    const std::string text = "--dt=u8:s8:s32 mb1ic1001oc1iw1kw1";
    const inputs_t inputs{{"src", values_t(1001, 255)}, {"wei", values_t(1001, 127)}};
    EXPECT_TRUE(accepts(text, inputs, {32417385}));
    EXPECT_FALSE(accepts(text, inputs, {32417384})); // the nearest f32
}

TEST(reference, skips_padded_taps_and_rounds_ties_to_even) {
    const std::string text =
        "--dt=u8:s8:s8 --attr-zero-points=src:common --attr-scales=dst:common mb1ic1oc1iw2kw3pw1";
    const inputs_t inputs{
        {"src", {4, 5}}, {"wei", {3, 1, 2}}, {"zero_points.src", {3}}, {"scales.dst", {2}}};
    EXPECT_TRUE(accepts(text, inputs, {2, 2})); // both sums are 5
    EXPECT_FALSE(accepts(text, inputs, {3, 2}));
}

TEST(reference, allows_f32_error_but_not_bf16_error) {
    const inputs_t inputs{{"src", {1, 0.5}}, {"wei", {1, -0.25}}};
    EXPECT_TRUE(accepts("--deconv mb1ic1oc1iw2kw2", inputs, {1, 0.2500001, -0.125}));
    EXPECT_FALSE(accepts("--deconv mb1ic1oc1iw2kw2", inputs, {1, 0.2501, -0.125}));
}

TEST(reference, allows_bf16_error_under_fpmath_but_not_a_lost_term) {
    const inputs_t inputs{{"src", {0.7, 0.3}}, {"wei", {0.9, 0.1}}};
    const double narrowed = 0.69921875 * 0.8984375 + 0.30078125 * 0.10009765625;
    EXPECT_FALSE(accepts("mb1ic2oc1iw1kw1", inputs, {narrowed}));
    EXPECT_TRUE(accepts("--attr-fpmath=bf16 mb1ic2oc1iw1kw1", inputs, {narrowed}));
    EXPECT_FALSE(accepts("--attr-fpmath=bf16 mb1ic2oc1iw1kw1", inputs, {0.63}));
}

TEST(reference, allows_the_error_of_fast_algorithms_only_where_they_are_open) {
    const inputs_t inputs{{"src", {1}}, {"wei", {1}}};
    for (const auto &[flags, open] : {std::pair{"--alg=auto", true},
                                      {"--attr-algorithms=fast", true},
                                      {"--alg=auto --attr-algorithms=direct", false}})
        EXPECT_EQ(accepts(std::string(flags) + " mb1ic1oc1iw1kw1", inputs, {1.0001}), open)
            << flags;
}

TEST(reference, wants_nan_and_minus_infinity_from_max_pooling) {
    const std::string text = "--pool --alg=max mb1ic1iw6kw2sw2";
    const inputs_t inputs{{"src", {NAN, 1, 2, NAN, -INFINITY, -INFINITY}}};
    EXPECT_TRUE(accepts(text, inputs, {NAN, NAN, -INFINITY}));
    EXPECT_FALSE(accepts(text, inputs, {1, NAN, -INFINITY}));
    EXPECT_FALSE(accepts(text, inputs, {NAN, 2, -INFINITY}));
    EXPECT_FALSE(accepts(text, inputs, {NAN, NAN, -0x1.fffffep127}));
}

// Whether the check passes the one value of `output`, when its terms are summed in f32 blocks of
// this length. A term is the product of the named inputs at one position.
bool passes_in_blocks(const std::string &text, const std::string &output, const strings_t &factors,
                      std::size_t block) {
    bool passed = false;
    script_t(text).for_each_case([&](const case_t &source) {
        const problem_t p = parse_case(source, false);
        const inputs_t inputs = draw_inputs(p);
        values_t terms(p.terms, 1);
        for (const std::string &name : factors)
            std::ranges::transform(terms, inputs.at(name), terms.begin(), std::multiplies());
        double total = 0;
        for (std::size_t first = 0; first < terms.size(); first += block) {
            float sum = 0;
            for (std::size_t i = first; i < std::min(first + block, terms.size()); ++i)
                sum += float(terms[i]);
            total += sum;
        }
        if (p.driver == "pool") total /= double(p.terms);
        const expected_t expected = find_driver(p.driver)->reference({p, inputs, true});
        passed = compare(p.at(output), expected.at(output), {float(total)}).mismatch.empty();
    });
    return passed;
}

TEST(reference, fails_long_sums_in_one_accumulator_and_passes_them_in_blocks) {
    const std::string gradient = "--dir=BWD_WB mb1ic1oc1ih2000kh1";
    for (const std::size_t block : {4096, 4000000}) {
        const bool right = block == 4096;
        EXPECT_EQ(passes_in_blocks("--pool --alg=avg_p mb1ic1ih2000kh2000", "dst", {"src"}, block),
                  right);
        EXPECT_EQ(passes_in_blocks(gradient, "diff_wei", {"src", "diff_dst"}, block), right);
        EXPECT_EQ(passes_in_blocks(gradient, "diff_bia", {"diff_dst"}, block), right);
    }
}

TEST(sharing, a_core_is_shared_when_it_falls_well_behind_a_whole_one) {
    sharing_judge_t judge;
    EXPECT_EQ(judge.note({2.6, 2.5}), 2.5);
    EXPECT_GT(judge.threshold(), 2.6); // no core is that narrow
    for (int round = 0; round < 100; ++round) judge.note({7.8, 4.1});
    judge.note({30, 7.7}); // mismeasured
    EXPECT_GT(judge.threshold(), 4.1);
    EXPECT_LT(judge.threshold(), 7.7);
}

TEST(values, narrow_types_round_to_nearest_even) {
    EXPECT_EQ(round_to(type_t::bf16, 257), 256);
    EXPECT_EQ(round_to(type_t::bf16, 259), 260);
    EXPECT_EQ(round_to(type_t::f16, 65519), 65504);
    EXPECT_EQ(round_to(type_t::f16, 65520), INFINITY);
    EXPECT_EQ(round_to(type_t::f16, 0x3p-25), 0x1p-23);
}

TEST(values, fills_span_the_type_and_the_bell_has_its_deviation) {
    script_t("--dt=u8:s8:s32 --fill=bell ic256oc256ih9kh1").for_each_case([](const case_t &source) {
        const inputs_t inputs = draw_inputs(parse_case(source, false));
        const values_t &src = inputs.at("src"), &weights = inputs.at("wei");
        EXPECT_EQ(*std::min_element(src.begin(), src.end()), 0);
        EXPECT_EQ(*std::max_element(src.begin(), src.end()), 255);
        double squares = 0;
        for (const double weight : weights) squares += weight * weight;
        EXPECT_NEAR(std::sqrt(squares / double(weights.size())), 32, 0.5);
    });
}

TEST(values, ends_leaves_nothing_between_the_ends_of_the_source) {
    script_t("--dt=u8:s8:s32 --fill=ends ic8oc8ih9kh1").for_each_case([](const case_t &source) {
        const values_t src = draw_inputs(parse_case(source, false)).at("src");
        EXPECT_EQ(std::set(src.begin(), src.end()), (std::set<double>{0, 255}));
    });
}

TEST(values, a_large_timed_tensor_gets_a_sample_and_a_checked_one_does_not) {
    script_t("mb1ic64oc1ih64kh1").for_each_case([](const case_t &source) {
        EXPECT_EQ(draw_inputs(parse_case(source, false)).at("src").size(), 64U * 64 * 64);
        EXPECT_LT(draw_inputs(parse_case(source, true)).at("src").size(), 100000U);
    });
}

TEST(table, ratios_survive_a_host_that_halves_its_speed_within_a_round) {
    const std::vector<double> own{1, 1, 1, 1, 2, 2, 2}, peer{3, 3, 3, 6, 6, 6, 6};
    EXPECT_EQ(paired_seconds(own, own), 1);
    EXPECT_EQ(paired_seconds(peer, own), 3);
}

TEST(table, weights_layers_by_count_and_networks_equally) {
    const options_t options = script_t("--mode=P --peer=reorders").options();
    const run_t run(options, "benchdnn", 0);
    testing::internal::CaptureStdout();
    table_t table(run);
    table.begin("avx2", {"", 8});
    table.add({"a:1*3", "", 0, 0, {1e-3, 0, ""}, {5e-3, 0, ""}});
    table.add({"a:2", "", 0, 0, {2e-3, 0, ""}, {5e-3, 0, ""}});
    table.add({"b:1", "", 0, 0, {4e-3, 0, ""}, {9e-3, 0, ""}});
    table.end();
    EXPECT_TRUE(holds(testing::internal::GetCapturedStdout(),
                      {"a total        5.0000", "20.0000", "geometric mean over 2 networks: 3.000",
                       "worst layer: 2.25 b:1"}));
}

std::string table_of(const std::string &flags, const heading_t &heading,
                     const std::vector<row_t> &rows) {
    const options_t options = script_t("--mode=P " + flags).options();
    const run_t run(options, "benchdnn", 0);
    testing::internal::CaptureStdout();
    table_t table(run);
    table.begin("avx2", heading);
    for (const row_t &row : rows) table.add(row);
    table.end();
    return testing::internal::GetCapturedStdout();
}

TEST(table, sums_the_slowest_shares_of_a_network_over_its_ideals) {
    const auto row = [](const char *name, double slowest, double ideal) {
        return row_t{name, "", 0, 0, {slowest, 0, ""}, {}, 0, 0, ideal, ideal};
    };
    EXPECT_TRUE(
        holds(table_of("", {"", 8, true}, {row("a:1*3", 2e-3, 1e-3), row("a:2", 9e-3, 9e-3)}),
              {"a total       15.0000    12.0000          1.25"}));
}

TEST(table, counts_the_drawn_layers_that_are_behind_and_lists_them) {
    const auto row = [](const char *name, double ratio, double unshared) {
        return row_t{name, "", 0, 0, {1, 0, ""}, {ratio, 0, ""}, unshared};
    };
    EXPECT_TRUE(
        holds(table_of("--peer=reorders --layers=4", {},
                       {row("a", 2, 4), row("b", 0.8, 0), row("c", 0.9, 1), row("d", 0.5, 0)}),
              {"at 0.9 or more: 2 of 4 layers, 50.0%; below 0.7: 1",
               "on unshared cores, 2 layers: 2.000; on shared cores, 0 layers: -",
               "worst layer: 0.50 d\nworst layer: 0.80 b\n"}));
}

} // namespace
} // namespace benchdnn

const benchdnn::library_t *benchdnn_library() {
    using namespace benchdnn;
    static const library_t library{[](const std::string &, bool) { return true; },
                                   [] { return std::string("avx2"); },
                                   [](const problem_t &p) -> std::unique_ptr<primitive_t> {
                                       return std::make_unique<faulty_copy_t>(p);
                                   }};
    return &library;
}
