// Buffers that overlap: the result is that of separate buffers, or the call is refused untouched.
#include <random>
#include <set>

#include "common/tensor/layout.hpp"
#include "common/tensor/overlap.hpp"
#include "jobs.hpp"

namespace kiln::test {
namespace {

enum class ending { right, refused };

// Executes with `input` moved to `shift` bytes after the start of the output.
ending with_input_on_output(const primitive_desc_base &pd, arguments args, int input,
                            ptrdiff_t shift) {
    const primitive operation(pd);
    const int output = output_id(pd);
    const desc from = args[input].get_desc(), to = args[output].get_desc();
    const size_t margin = from.get_size() + std::abs(shift);
    std::vector<char> buffer(2 * margin + to.get_size());
    char *const written = buffer.data() + margin;
    std::ranges::copy(bytes_of(args[input]), written + shift);
    const std::vector<char> before = buffer;

    std::vector<char> expected(written, written + to.get_size());
    args[output] = memory(to, cpu, expected.data());
    operation.execute(alone, args);

    args[input] = memory(from, cpu, written + shift);
    args[output] = memory(to, cpu, written);
    try {
        operation.execute(on, args);
    } catch (const error &refusal) {
        EXPECT_EQ(refusal.status, status::invalid_arguments) << refusal.what();
        EXPECT_TRUE(buffer == before);
        return ending::refused;
    }
    EXPECT_TRUE(bytes_of(args[output]) == expected)
        << pd.impl_info_str() << ", argument " << input << " at " << shift;
    return ending::right;
}

void expect_right_on_every_isa(const recipe_t &recipe, int input) {
    for (const cpu_isa isa : {get_effective_cpu_isa(), cpu_isa::avx2, cpu_isa::sse41}) {
        const isa_cap_t cap(isa);
        const primitive_desc_base pd = recipe();
        EXPECT_EQ(with_input_on_output(pd, arguments_for(pd), input, 0), ending::right);
    }
}

TEST(overlap, any_input_of_any_primitive_may_lie_across_the_output) {
    for_each_job([](const job_t &job) {
        // The portable convolutions are slow, and the check does not depend on the implementation.
        if (std::string_view(job.pd.impl_info_str()).starts_with("ref") &&
            !job.pd.get_strides().empty())
            return;
        for (const int input : tensor_ids(job.pd)) {
            if (input == output_id(job.pd)) continue;
            with_input_on_output(job.pd, job.args, input, 0);
            for (const ptrdiff_t shift : {-64, 128})
                EXPECT_EQ(with_input_on_output(job.pd, job.args, input, shift), ending::right);
        }
    });
}

TEST(overlap, a_broadcast_source_may_be_a_row_of_dst) {
    const desc rows({64, 256}, f32, tag::ab), row({1, 256}, f32, tag::ab);
    expect_right_on_every_isa(
        [&] { return binary::primitive_desc(cpu, algorithm::binary_sub, rows, row, rows); },
        KILN_ARG_SRC_1);
}

TEST(overlap, a_reorder_may_swap_inner_blocks_in_place) {
    const desc from({32, 32, 3, 3}, f32, tag::OIhw16i16o), to({32, 32, 3, 3}, f32, tag::OIhw16o16i);
    expect_right_on_every_isa([&] { return reorder::primitive_desc(cpu, from, cpu, to); },
                              KILN_ARG_SRC);
}

TEST(overlap, the_second_source_of_a_concat_may_start_dst) {
    const desc half({1, 16}, f32, tag::ab);
    expect_right_on_every_isa(
        [&] {
            return concat::primitive_desc(cpu, 1, {half, half});
        },
        KILN_ARG_MULTIPLE_SRC + 1);
}

TEST(overlap, the_last_of_many_terms_may_be_their_sum) {
    constexpr int terms = 70;
    const desc list({1000}, f32, tag::a);
    const sum::primitive_desc pd(cpu, std::vector(terms, 2.F), std::vector(terms, list));
    arguments args = arguments_for(pd);
    for (int i = 0; i < terms; ++i) args[KILN_ARG_MULTIPLE_SRC + i] = random_memory(list, float(i));
    EXPECT_EQ(with_input_on_output(pd, args, KILN_ARG_MULTIPLE_SRC + terms - 1, 0), ending::right);
}

TEST(overlap, a_residual_may_be_the_output_of_a_deep_convolution) {
    for (const algorithm alg : {algorithm::convolution_direct, algorithm::convolution_auto})
        for (const tag layout : {tag::nhwc, tag::nchw}) {
            layer_t layer{.src = {{1, 1024, 9, 9}, f32, layout},
                          .weights = {{40, 1024, 3, 3}, f32, tag::any},
                          .bias = {},
                          .dst = {{1, 40, 9, 9}, f32, layout},
                          .alg = alg};
            post_ops residual;
            residual.append_binary(algorithm::binary_add, layer.dst);
            layer.attr.set_post_ops(residual);
            expect_right_on_every_isa([&] { return layer.describe(); },
                                      KILN_ARG_ATTR_MULTIPLE_POST_OP(0) | KILN_ARG_SRC_1);
        }
}

TEST(overlap, scales_may_lie_in_dst) {
    const desc rows({50, 40}, f32, tag::ab);
    primitive_attr attr;
    attr.set_scales_mask(KILN_ARG_SRC, 2);
    const reorder::primitive_desc pd(cpu, rows, cpu, rows, attr);
    arguments args = arguments_for(pd);
    constexpr int scales = KILN_ARG_ATTR_SCALES | KILN_ARG_SRC;
    args[scales] = random_memory({{40}, f32, tag::a});
    EXPECT_EQ(with_input_on_output(pd, args, scales, 0), ending::right);
}

// execute_share refuses what needs a copy, so it shows that none is made.
TEST(overlap, interleaved_views_and_a_concat_in_place_need_no_copy) {
    for (const tag layout : {tag::nhwc, tag::nchw, tag::nChw8c}) {
        const memory whole = random_memory({{2, 16, 3, 3}, f32, layout});
        const auto half = [&](memory::dim first) {
            return memory(whole.get_desc().submemory_desc({2, 8, 3, 3}, {0, first, 0, 0}), cpu,
                          whole.get_data_handle());
        };
        const memory low = half(0), high = half(8);
        const std::vector<float> expected = values_of(low);
        const reorder copy(low, high);
        const concat join(
            concat::primitive_desc(cpu, whole.get_desc(), 1, {low.get_desc(), high.get_desc()}));
        for (int share = 0; share < 2; ++share) {
            copy.execute_share({{KILN_ARG_FROM, low}, {KILN_ARG_TO, high}}, share, 2);
            join.execute_share({{KILN_ARG_MULTIPLE_SRC, low},
                                {KILN_ARG_MULTIPLE_SRC + 1, high},
                                {KILN_ARG_DST, whole}},
                               share, 2);
        }
        EXPECT_EQ(values_of(low), expected);
        EXPECT_EQ(values_of(high), expected);
    }
}

TEST(overlap, a_share_refuses_what_needs_a_copy) {
    std::vector<float> buffer(101);
    const desc list({100}, f32, tag::a);
    const memory from(list, cpu, buffer.data()), to(list, cpu, buffer.data() + 1);
    EXPECT_TRUE(is_invalid({"src overlaps dst", "execute_share"}, [&] {
        reorder(from, to).execute_share({{KILN_ARG_FROM, from}, {KILN_ARG_TO, to}}, 0, 2);
    }));
}

TEST(overlap, the_scratchpad_needs_a_buffer_of_its_own) {
    layer_t layer;
    layer.attr.set_scratchpad_mode(scratchpad_mode::user);
    const auto pd = layer.describe();
    if (pd.scratchpad_desc().is_zero()) GTEST_SKIP() << "the portable path needs no scratch";
    for (const int id : tensor_ids(pd)) {
        arguments args = arguments_for(pd);
        const desc tensor = args[id].get_desc();
        const std::vector<char> before(pd.scratchpad_desc().get_size() + tensor.get_size() + 128);
        std::vector<char> buffer = before;
        args[KILN_ARG_SCRATCHPAD] = memory(pd.scratchpad_desc(), cpu, buffer.data());
        args[id] = memory(tensor, cpu, buffer.data() + 128);
        EXPECT_TRUE(
            is_invalid({"scratchpad", "overlaps"}, [&] { primitive(pd).execute(on, args); }));
        EXPECT_TRUE(buffer == before);
    }
}

TEST(overlap, two_outputs_are_refused) {
    const layer_t l;
    const convolution_backward_weights::primitive_desc pd(
        cpu, l.alg, l.src, l.weights, l.bias, l.dst, l.strides, l.padding, l.padding, {});
    arguments args = arguments_for(pd);
    args[KILN_ARG_DIFF_BIAS] =
        memory(l.bias, cpu, args[KILN_ARG_DIFF_WEIGHTS].map_data<float>() + 5);
    EXPECT_TRUE(is_invalid({"diff_weights and diff_bias", "overlap"},
                           [&] { primitive(pd).execute(on, args); }));
}

TEST(overlap, footprints_agree_with_a_list_of_bytes) {
    std::minstd_rand random(1);
    const auto below = [&](int bound) { return memory::dim(random() % bound); };
    const auto drawn = [&] {
        const memory::dims dims{1 + below(3), 1 + below(5), 1 + below(4)};
        const auto type = std::array{u8, bf16, f32}[below(3)];
        if (below(4) == 0)
            return desc({3, 8, 5}, type, tag::nCw4c)
                .submemory_desc({dims[0], 4, dims[2]}, {0, 0, 0});
        const memory::dim inner = below(6), middle = inner * dims[2] + below(9);
        return desc(dims, type, {middle * dims[1] + inner * dims[2] + below(20), middle, inner});
    };
    const auto list_bytes = [](const impl::tensor_t &tensor, memory::dim first) {
        std::set<memory::dim> bytes;
        const int size = impl::size_of(tensor.type);
        impl::dims_t index{};
        do {
            memory::dim offset = 0;
            for (int axis = 0; axis < 3; ++axis) offset += tensor.offset_along(axis, index[axis]);
            for (int byte = 0; byte < size; ++byte) bytes.insert(first + offset * size + byte);
        } while (impl::advance(index, tensor.dims, 3));
        return bytes;
    };
    const std::vector<char> buffer(200);
    int interleaved = 0;
    for (int trial = 0; trial < 5000; ++trial) {
        const desc a = drawn(), b = drawn();
        const memory::dim at = below(200);
        const auto of_a = list_bytes(*a.get(), 100), of_b = list_bytes(*b.get(), at);
        const bool shared =
            std::ranges::any_of(of_a, [&](auto byte) { return of_b.contains(byte); });
        const impl::footprint_t first(&buffer[100], *a.get()), second(&buffer[at], *b.get());
        ASSERT_EQ(first.may_overlap(second), shared)
            << name_of(*a.get()) << ", " << name_of(*b.get());
        interleaved +=
            int(!shared && *of_a.begin() < *of_b.rbegin() && *of_b.begin() < *of_a.rbegin());
    }
    EXPECT_GT(interleaved, 200);
}

} // namespace
} // namespace kiln::test
