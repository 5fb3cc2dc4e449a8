// Descriptors, tags and batch files, as people write and save them.
#include "../driver.hpp"
#include "../layout.hpp"
#include "../options.hpp"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <unistd.h>

namespace benchdnn {
namespace {

strings_t commands(const script_t &script) {
    strings_t all;
    script.for_each_case([&](const case_t &source) { all.push_back(source.command()); });
    return all;
}

strings_t commands(const std::string &text) { return commands(script_t(text)); }

problem_t parse(const std::string &text) {
    problem_t problem;
    script_t(text).for_each_case(
        [&](const case_t &source) { problem = parse_case(source, false); });
    return problem;
}

std::string error_of(const std::function<void()> &action) {
    try {
        action();
    } catch (const input_error_t &error) {
        return error.what();
    }
    return "no error";
}

dims_t last_axis(const std::string &text) {
    const axis_t a = parse(text).axes.back();
    return {a.in, a.out, a.left, a.right};
}

TEST(descriptor, works_out_what_is_left_out) {
    EXPECT_EQ(last_axis("ic1oc1iw10kw3"), (dims_t{10, 8, 0, 0}));
    EXPECT_EQ(last_axis("ic1oc1iw10kw3sw2pw1"), (dims_t{10, 5, 1, 0}));
    EXPECT_EQ(last_axis("ic1oc1iw10ow10kw4"), (dims_t{10, 10, 1, 2}));
    EXPECT_EQ(last_axis("ic1oc1iw8ow4kw1sw2"), (dims_t{8, 4, 0, -1}));
    EXPECT_EQ(last_axis("ic1oc1iw10kw3dw2"), (dims_t{10, 4, 0, 0}));
    EXPECT_EQ(last_axis("--deconv ic1oc1iw4kw4sw2pw1"), (dims_t{4, 8, 1, 1}));
    EXPECT_EQ(last_axis("--deconv ic1oc1iw4ow8kw3sw2pw1"), (dims_t{4, 8, 1, 0}));
}

TEST(descriptor, one_axis_stands_for_a_square_or_a_cube) {
    EXPECT_EQ(parse("ic3oc4ih5kh1").at("src").dims, (dims_t{2, 3, 5, 5}));
    EXPECT_EQ(parse("--mb=7 mb1_ic3_oc4_id5_kd1").at("dst").dims, (dims_t{7, 4, 5, 5, 5}));
    EXPECT_EQ(parse("g1ic3oc4iw5kw2").at("wei").dims, (dims_t{1, 4, 3, 2}));
}

TEST(descriptor, keeps_names_in_any_script) {
    EXPECT_EQ(parse("ic1oc1iw1kw1_n\"сеть:層 1*3\"").name, "сеть:層 1*3");
    EXPECT_EQ(parse("--matmul 2x3:3x4_nنص").name, "نص");
}

TEST(descriptor, errors_name_the_line_the_token_and_the_cause) {
    const std::pair<const char *, const char *> cases[] = {
        {"\n\nic1oc1iw5", "text:3: 'ic1oc1iw5': the descriptor needs kw"},
        {"ic1oc1iw5kw1sw0", "sw: expected an integer from 1"},
        {"ic1oc1iw5kw1zz3", "got 'zz'"},
        {"g2ic3oc4iw5kw1", "multiples of g"},
        {"ic1oc1iw2kw3", "no output size fits along w"},
        {"ic1oc1id5kd1ih5kh1", "d alone, or with both h and w"},
        {"ic99999999999999999999oc1iw1kw1", "ic: expected an integer"},
        {"ic2000000000oc2000000000iw1kw1", "more than 2^40 elements"},
        {"--dt=f33\nic1oc1iw1kw1", "text:1: '--dt=f33': expected one of f32 bf16"},
        {"--attr-post-ops=relu:x ic1oc1iw1kw1", "expected a finite number, got 'x'"},
        {"--stag=abq ic1oc1iw1kw1", "'--stag=abq': expected a format tag"},
        {"--axis=1 ic1oc1iw1kw1", "'--axis=1': --conv does not take this flag"},
        {"\n--frobnicate", "text:2: '--frobnicate': unknown flag"},
        {"--matmul 2x3:4x5", "expected [Bx]MxK:[Bx]KxN"},
        {"--match=(", "expected a regular expression"}};
    for (const auto &entry : cases) {
        const std::string message = error_of([&] { parse(entry.first); });
        EXPECT_NE(message.find(entry.second), std::string::npos) << message;
    }
}

TEST(descriptor, what_kiln_lacks_is_skipped_and_not_an_error) {
    for (const std::string flag :
         {"--dt=f64", "--attr-scales=src:mx", "--stag=nchw", "--attr-post-ops=dw:k3s1p1"})
        EXPECT_THROW(parse(flag + " ic1oc1iw1kw1"), unsupported_t) << flag;
}

TEST(tag, names_and_letters_mean_the_same) {
    EXPECT_EQ(spell_out("nhwc", 4), "acdb");
    EXPECT_EQ(spell_out("axb", 5), "acdeb");
    EXPECT_EQ(spell_out("hwigo", 5), "decab");
    EXPECT_EQ(spell_out("gOIx4i16o4i", 5), "aBCde4c16b4c");
}

TEST(tag, gives_the_offsets_of_blocks_and_views) {
    const dims_t dims{1, 3, 2};
    const layout_t blocked = layout_of(dims, to_format("aBx2b", dims));
    EXPECT_EQ(blocked.offsets, (dims_t{0, 2, 1, 3, 4, 6}));
    EXPECT_EQ(blocked.size, 8);
    EXPECT_EQ(layout_of(dims, to_format("axb/view2", dims)).offsets, (dims_t{1, 7, 2, 8, 3, 9}));
}

TEST(batch, lists_multiply_out_and_flags_persist_until_reset) {
    EXPECT_EQ(commands("--dt=f32,bf16 --mb=,4 a --deconv --reset b"),
              (strings_t{"--conv --dt=f32 a", "--conv --dt=f32 --mb=4 a", "--conv --dt=bf16 a",
                         "--conv --dt=bf16 --mb=4 a", "--deconv b"}));
    EXPECT_EQ(commands("--match=^a ab ba --match=!^a ac ca"),
              (strings_t{"--conv ab", "--conv ca"}));
}

TEST(batch, reads_the_same_however_it_was_saved) {
    const strings_t expected{"--conv --dt=f32 a", "--conv --dt=f16 a"};
    for (const char *text :
         {"--dt=f32,f16 a\n", "--dt=f32,f16\r\n\r\na\r\n", "\xef\xbb\xbf--dt=f32,f16 a",
          "\xef\xbb\xbf# note\n\t--dt=f32,f16\t\ta # b\n", "--dt=f32, \\\r\n    f16\na",
          "--dt=f32,\\\nf16 a", "--dt=f32,f16\r# note\ra\r"})
        EXPECT_EQ(commands(text), expected) << text;
    EXPECT_NE(error_of([] { commands(std::string("\xff\xfe-\0-\0", 6)); }).find("UTF-8"),
              std::string::npos);
}

class batch_files : public testing::Test {
protected:
    batch_files() { std::filesystem::create_directories(folder + "/más datos"); }
    ~batch_files() override { std::filesystem::remove_all(folder); }

    void write(const std::string &name, const std::string &text) {
        std::ofstream(folder + "/" + name) << text;
    }
    strings_t run(const strings_t &arguments) { return commands(script_t(arguments, folder)); }

    const std::string folder = testing::TempDir() + "benchdnn " + std::to_string(getpid());
};

TEST_F(batch_files, nest_across_folders_with_spaces) {
    write("outer", "--mb=3 --batch=\"más datos/inner file\" c");
    write("más datos/inner file", "--batch=leaf --batch=leaf");
    write("más datos/leaf", "--deconv a");
    EXPECT_EQ(run({"--batch=" + folder + "/outer"}),
              (strings_t{"--deconv --mb=3 a", "--deconv --mb=3 a", "--deconv --mb=3 c"}));
}

TEST_F(batch_files, leave_the_match_of_the_command_line_in_force) {
    write("list", "--reset a --reset b");
    EXPECT_EQ(run({"--match=b", "--batch=list"}), strings_t{"--conv b"});
}

TEST_F(batch_files, that_include_themselves_or_are_missing_are_refused) {
    write("first", "--batch=second");
    write("second", "\n--batch=./first");
    EXPECT_NE(error_of([&] {
                  run({"--batch=first"});
              }).find("second:2: '--batch=./first': the batch file includes itself"),
              std::string::npos);
    EXPECT_EQ(error_of([&] { run({"--batch=third"}); }),
              "command line: '--batch=third': there is no such batch file");
}

TEST(sweep, is_seeded_keeps_pinned_flags_and_prints_commands_that_parse) {
    for (const auto &driver :
         split("conv deconv matmul ip attention reorder eltwise binary sum concat pool "
               "resampling bnorm softmax lnorm gnorm lrn reduction prelu shuffle",
               ' ')) {
        const std::string text = "--" + driver + " --sweep=50 --threads=5";
        const strings_t drawn = commands(text);
        ASSERT_EQ(drawn.size(), 50U);
        EXPECT_EQ(drawn, commands(text));
        EXPECT_NE(drawn, commands(text + " --seed=2"));
        for (const auto &command : drawn) EXPECT_EQ(parse(command).threads, 5) << command;
    }
}

TEST(quoting, keeps_names_as_text) {
    EXPECT_EQ(csv_field("a,\"b\""), "\"a,\"\"b\"\"\"");
    for (const std::string formula : {"=1+1", "+1", "-1", "@a", "\t=1"})
        EXPECT_EQ(csv_field(formula), "\"'" + formula + "\"");
    EXPECT_EQ(shell_word("n\"it's*2\""), "'n\"it'\\''s*2\"'");
}

} // namespace
} // namespace benchdnn
