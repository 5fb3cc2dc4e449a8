// oneDNN's grammar: every flag parses, no case is lost, and no bad value goes unnoticed.
#include "../driver.hpp"
#include "../options.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

namespace benchdnn {
namespace {

const std::string conv = " mb1ic8ih8oc8kh3 ";

strings_t cases_of(const std::string &text) {
    strings_t all;
    script_t(text).for_each_case([&](const case_t &source) { all.push_back(source.command()); });
    return all;
}

// "runs", "skipped: REASON" or "error: MESSAGE", for the last case.
std::string fate(const std::string &text) {
    std::string result = "no case";
    try {
        script_t(text).for_each_case([&](const case_t &source) {
            try {
                parse_case(source, false);
                result = "runs";
            } catch (const unsupported_t &reason) {
                result = std::string("skipped: ") + reason.what();
            }
        });
    } catch (const input_error_t &error) {
        return std::string("error: ") + error.what();
    }
    return result;
}

void expect_fates(const std::string &kind, const std::map<std::string, std::string> &phrases) {
    for (const auto &[text, phrase] : phrases) {
        const std::string result = fate(text);
        EXPECT_TRUE(result.starts_with(kind) && result.find(phrase) != std::string::npos)
            << text << "\n  " << result;
    }
}

TEST(grammar, flags_that_ask_for_what_kiln_has_run) {
    for (const std::string &flag : split(
             "--skip-impl=ref,x64:gemm --impl=jit --global-skip-impl=ref --allow-enum-tags-only=0 "
             "--cpu-isa-hints=prefer_ymm --dir=bwd_wb --attr-acc-mode=strict --ctx-init=4:auto:1 "
             "--attr-acc-mode=relaxed --ctx-exe=2 --engine=cpu:0 --attr-deterministic=TRUE "
             "--attr-post-ops=eltwise_relu "
             "--attr-post-ops=RELU_DST:0.5f+binary_add:f32:per_dim_023 "
             "--attr-post-ops=select:s32.common --attr-post-ops=select:f32.3.abx:common "
             "--attr-rounding-mode=dst:environment --attr-scales=src:common:0.5:f32+wei:per_oc:f32 "
             "--bia_dt=f32 --perf-template=%prb%,%-time% --max-ms-per-prb=3e3 --mode=cp "
             "--cold-cache=wei --encoding=:: --alg=CONVOLUTION_AUTO --dtag=undef",
             ' '))
        EXPECT_EQ(fate(flag + conv), "runs") << flag;
    for (const char *text :
         {"--softmax --inplace=true --attr-acc-mode=strict 4x8", "--eltwise --alg=eltwise_exp 8",
          "--reorder --runtime-dim-mask=0 --strides=16x1: 4x8", "--pool --dir=fwd_i ic1iw4kw2",
          "--matmul --runtime_dims_masks=1: 2x3:3x4"})
        EXPECT_EQ(fate(text), "runs") << text;
}

TEST(grammar, flags_that_ask_for_what_kiln_lacks_are_skipped_with_the_reason) {
    expect_fates("skipped",
                 {{"--matmul --grouped=M:2:3,5 8x4:2x4x6", "grouped matrix products"},
                  {"--matmul --encoding=csr+0.99:: 2x3:3x4", "sparse"},
                  {"--matmul --attr-precomputed-reductions=src:3:s32:1x3 2x3:3x4", "precomputed"},
                  {"--matmul --dt=f32:s8:f32 2x3:3x4", "types of source and weights"},
                  {"--matmul --attr-scales=wei:mx:e8m0:32x1 2x32:32x4", "in groups"},
                  {"--reorder --runtime-dim-mask=63 2x3", "run-time sizes"},
                  {"--reorder --stag=ldigo 1x1x2x4x2", "recurrent"},
                  {"--pool --attr-scales=src:common:2 ic1iw4kw2", "takes no --attr-scales"},
                  {"--attr-rounding-mode=dst:stochastic" + conv, "stochastic"},
                  {"--cold-cache=all+tlb:2G" + conv, "warm TLB"},
                  {"--rnn --cfg=f32 --direction=left2right l1t1mb1sic4", "--rnn is not offered"}});
}

TEST(grammar, cases_that_have_no_result_are_skipped) {
    expect_fates("skipped", {{"--eltwise --dir=BWD_D --alg=round 8", "no derivative"},
                             {"--eltwise --alg=clip --alpha=2 --beta=1 8", "alpha <= beta"},
                             {"--attr-post-ops=clip:2:1" + conv, "alpha <= beta"},
                             {"--pool --alg=avg_np ic1iw4kw2pw2", "all padding"},
                             {"--reorder --attr-zero-points=src:common:1 2x3", "integer data"},
                             {"--attr-zero-points=dst:common:1" + conv, "integer data"}});
    EXPECT_EQ(fate("--pool --alg=avg_np ic1iw4kw2pw1"), "runs");
    EXPECT_EQ(fate("--dt=u8:s8:f32 --attr-zero-points=dst:common:1" + conv), "runs");
}

TEST(grammar, a_bad_value_is_an_error_though_no_descriptor_follows_it) {
    expect_fates("error", {{conv + "--dt=nonsense", "'--dt=nonsense': expected one of f32"},
                           {conv + "--dt=f32,nonsense", "'--dt=nonsense'"},
                           {"--dt=nonsense --dt=f32" + conv, "'--dt=nonsense'"},
                           {"--alg=fast --reset" + conv, "'--alg=fast'"},
                           {conv + "--attr-post-ops=rleu", "got 'rleu'"},
                           {conv + "--strides=wide", "expected numbers"},
                           {conv + "--attr-algorithms=quick", "one of direct fast"},
                           {conv + "--attr-max-weights-growth=0.5", "at least 1"},
                           {"--sum 8 --sdt=f32:f33", "got 'f33'"},
                           {"--bnorm --flags=G ic4 --tag=abq", "'--tag=abq'"}});
    for (const char *flags : {"--dt=bf16", "--dt=f64", "--strides=::64x1", "--alg=max --pool",
                              "--concat --sdt=f32:f32:f32:f32:f32 --axis=5"})
        EXPECT_EQ(fate(conv + flags), "runs") << flags;
}

TEST(backslash, joins_the_parts_of_a_word_and_never_two_words) {
    const std::map<std::string, std::string> same{
        {"--dt=u8:s8:u8 \\\n    ic1oc1iw1kw1", "--dt=u8:s8:u8 ic1oc1iw1kw1"},
        {"--dt=u8:s8:u8\\\r\nic1oc1iw1kw1", "--dt=u8:s8:u8 ic1oc1iw1kw1"},
        {"--attr-post-ops=relu, \\\n  2x3:3x4", "--attr-post-ops=relu, 2x3:3x4"},
        {"--mb= \\\n  ic1oc1iw1kw1", "ic1oc1iw1kw1"},
        {"--dt=f32 \\\n  --mb=1 \\\n  8", "--dt=f32 --mb=1 8"},
        {"ic1iw1n\"a\" \\\n ic2iw2 \\\n ic3iw3", "ic1iw1n\"a\" ic2iw2 ic3iw3"},
        {"2x3 \\\n 4x5 \\\n 8", "2x3 4x5 8"},
        {"--attr-post-ops=\\\n  sum+ \\\n  relu \\\n  ,exp 8", "--attr-post-ops=sum+relu,exp 8"},
        {"2x3:\\\n  3x4", "2x3:3x4"},
        {"g2mb1 \\\n ic2 \\\n iw1", "g2mb1ic2iw1"},
        {"--strides=\\\n  8x1 2x3", "--strides=8x1 2x3"}};
    for (const auto &[continued, plain] : same)
        EXPECT_EQ(cases_of(continued), cases_of(plain)) << continued;
}

TEST(reset, clears_the_choice_of_algorithms) {
    EXPECT_EQ(cases_of("--attr-algorithms=fast --attr-max-weights-growth=2 --reset" + conv),
              cases_of(conv));
}

TEST(selection, a_sample_is_seeded_and_keeps_the_order) {
    const std::string text = " --mb=1,2,3,4,5 a b c d e f";
    const strings_t all = cases_of(text), sample = cases_of("--sample=7" + text);
    ASSERT_EQ(sample.size(), 7U);
    strings_t in_order = all;
    std::erase_if(in_order, [&](const auto &one) { return !std::ranges::count(sample, one); });
    EXPECT_EQ(sample, in_order);
    EXPECT_EQ(sample, cases_of("--sample=7" + text));
    EXPECT_NE(sample, cases_of("--sample=7 --seed=2" + text));
    EXPECT_EQ(cases_of("--sample=99" + text), all);
    EXPECT_EQ(cases_of("--start=3 --count=2" + text), (strings_t{all[3], all[4]}));
}

TEST(layers, are_seeded_and_span_ranks_widths_groups_strides_and_layouts) {
    std::set<std::string> seen;
    script_t("--layers=500").for_each_case([&](const case_t &source) {
        const problem_t p = parse_case(source, true);
        const dim_t ic = p.at("src").dims[1], oc = p.at("dst").dims[1];
        EXPECT_LE(std::max(ic, oc), 1024) << source.command();
        seen.insert({"rank " + std::to_string(p.axes.size()), "ic " + std::to_string(ic),
                     "stride " + std::to_string(p.axes[0].stride), p.at("src").format.tag,
                     p.groups == 1    ? "dense"
                     : p.groups == ic ? "depthwise"
                                      : "grouped"});
    });
    for (const char *kind : {"rank 1", "rank 2", "rank 3", "ic 1", "ic 1024", "stride 2", "dense",
                             "depthwise", "grouped", "any", "abcd", "acdb"})
        EXPECT_TRUE(seen.contains(kind)) << kind;
    EXPECT_EQ(cases_of("--layers=9 --start=4 --count=1")[0], cases_of("--layers=5")[4]);
    EXPECT_NE(cases_of("--layers=5 --seed=2"), cases_of("--layers=5"));
}

} // namespace
} // namespace benchdnn
