// What attention promises beyond the results that benchdnn's sweep checks.
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "cpu/x64/jit/kernel_cache.hpp"
#include "isa_test.hpp"
#include "kiln/kiln.hpp"

namespace kiln::test {
namespace {

using floats_t = std::vector<float>;

floats_t normal_floats(memory::dim count, unsigned seed) {
    std::mt19937 random(seed);
    std::normal_distribution<float> normal;
    floats_t values(count);
    for (float &value : values) value = normal(random);
    return values;
}

struct heads_t {
    memory::dim heads = 2, queries = 50, keys = 300, channels = 32;
    causal_mask causal = causal_mask::none;
    floats_t q{}, k{}, v{}, mask{}; // the mask is queries by keys
    primitive_attr attr{};
    engine cpu{engine::kind::cpu, 0};

    static memory::desc dense(const memory::dims &sizes) {
        return {sizes, memory::data_type::f32, memory::dims{}};
    }

    attention_forward::primitive_desc describe() const {
        const memory::desc rows = dense({1, heads, queries, channels}),
                           known = dense({1, heads, keys, channels});
        return {cpu,
                rows,
                known,
                known,
                mask.empty() ? memory::desc() : dense({1, 1, queries, keys}),
                rows,
                0.25F,
                causal,
                attr};
    }

    floats_t run() {
        if (q.empty()) q = normal_floats(heads * queries * channels, 1);
        if (k.empty()) k = normal_floats(heads * keys * channels, 2);
        if (v.empty()) v = normal_floats(heads * keys * channels, 3);
        floats_t dst(q.size(), NAN);
        const auto pd = describe();
        attention_forward(pd).execute(stream(cpu),
                                      {{KILN_ARG_QUERIES, {pd.src_desc(0), cpu, q.data()}},
                                       {KILN_ARG_KEYS, {pd.src_desc(1), cpu, k.data()}},
                                       {KILN_ARG_VALUES, {pd.src_desc(2), cpu, v.data()}},
                                       {KILN_ARG_MASK, {pd.src_desc(3), cpu, mask.data()}},
                                       {KILN_ARG_DST, {pd.dst_desc(), cpu, dst.data()}}});
        return dst;
    }

    floats_t row(const floats_t &of, memory::dim index) const {
        return {of.begin() + index * channels, of.begin() + (index + 1) * channels};
    }
};

class attention : public isa_test_t {};

TEST_P(attention, a_fully_masked_row_gives_zeros_and_one_open_key_gives_its_value) {
    heads_t h;
    h.mask.assign(h.queries * h.keys, -INFINITY);
    h.mask[7 * h.keys + 290] = -1e9F;
    const floats_t dst = h.run();
    for (memory::dim query = 0; query < h.queries; ++query)
        EXPECT_EQ(h.row(dst, query), query == 7 ? h.row(h.v, 290) : floats_t(h.channels, 0));
}

TEST_P(attention, a_lone_query_that_is_fully_masked_gives_zeros) {
    heads_t h{.queries = 1};
    h.mask.assign(h.keys, -INFINITY);
    EXPECT_EQ(h.run(), floats_t(h.heads * h.channels, 0));
}

TEST_P(attention, no_keys_give_zeros) {
    EXPECT_EQ((heads_t{.queries = 3, .keys = 0}.run()), floats_t(size_t(2) * 3 * 32, 0));
}

// Libraries of models write the lowest float for a hidden key, and PyTorch then takes the mean.
TEST_P(attention, a_row_of_the_lowest_float_weighs_all_keys_alike) {
    heads_t h{.heads = 1};
    h.mask.assign(h.queries * h.keys, std::numeric_limits<float>::lowest());
    const floats_t dst = h.run();
    double mean = 0;
    for (memory::dim key = 0; key < h.keys; ++key) mean += h.v[key * h.channels] / double(h.keys);
    EXPECT_NEAR(dst[0], mean, 1e-6);
}

TEST_P(attention, a_nan_in_one_query_stays_in_its_row) {
    heads_t h;
    const floats_t clean = h.run();
    h.q[5 * h.channels] = NAN;
    const floats_t dst = h.run();
    for (size_t i = 0; i < dst.size(); ++i)
        ASSERT_TRUE(memory::dim(i) / h.channels == 5 ? std::isnan(dst[i]) : dst[i] == clean[i])
            << i;
}

TEST_P(attention, the_bits_do_not_depend_on_the_threads) {
    heads_t h{.heads = 1, .queries = 300, .channels = 16, .causal = causal_mask::top_left};
    h.attr.set_max_threads(1);
    const floats_t alone = h.run();
    h.attr.set_max_threads(7);
    EXPECT_EQ(h.run(), alone);
}

TEST_P(attention, has_the_accuracy_of_f32) {
    heads_t h{.heads = 1};
    const floats_t dst = h.run();
    set_max_cpu_isa(cpu_isa::sse41);
    const floats_t exact = h.run();
    double errors = 0, squares = 0;
    for (size_t i = 0; i < dst.size(); ++i) {
        errors += std::pow(dst[i] - exact[i], 2);
        squares += std::pow(exact[i], 2);
    }
    EXPECT_LT(std::sqrt(errors / squares), 1e-6);
}

TEST_P(attention, neither_scratch_nor_code_grows_with_the_sequence) {
    const auto scratch_at = [](memory::dim length) {
        heads_t h{.queries = length, .keys = length};
        h.attr.set_max_threads(2);
        const auto pd = h.describe();
        const attention_forward created(pd);
        return pd.query_s64(query::memory_consumption_s64);
    };
    for (const memory::dim length : {1, 5, 9, 17, 33, 49}) scratch_at(length);
    const size_t kernels = impl::x64::cache_statistics().generated;
    for (memory::dim length = 1; length < 10'000'000; length += 1 + length / 8)
        ASSERT_LT(scratch_at(length), 4 << 20);
    EXPECT_EQ(impl::x64::cache_statistics().generated, kernels);
}

INSTANTIATE_TEST_SUITE_P(isa, attention,
                         testing::Values(cpu_isa::sse41, cpu_isa::avx2, cpu_isa::avx512_core,
                                         cpu_isa::avx512_core_amx),
                         by_isa);

TEST(attention_descriptor, names_the_tensor_that_does_not_fit) {
    const auto refusal = [](const memory::dims &keys, const memory::dims &mask,
                            float scale = 1) -> std::string {
        const memory::desc queries = heads_t::dense({1, 4, 5, 8});
        try {
            attention_forward::primitive_desc(heads_t().cpu, queries, heads_t::dense(keys),
                                              heads_t::dense(keys), heads_t::dense(mask), queries,
                                              scale);
        } catch (const error &refused) {
            return refused.what();
        }
        return "";
    };
    EXPECT_EQ(refusal({1, 2, 6, 8}, {1, 1, 5, 6}), "");
    EXPECT_EQ(refusal({1, 3, 6, 8}, {1, 1, 5, 6}),
              "the heads of keys must divide the 4 of queries, but are 3");
    EXPECT_EQ(refusal({1, 2, 6, 8}, {1, 2, 5, 6}),
              "mask must broadcast to the scores, 1x4x5x6, but is 1x2x5x6");
    EXPECT_NE(refusal({1, 2, 6, 7}, {1, 1, 5, 6}).find("head size"), std::string::npos);
    EXPECT_NE(refusal({1, 2, 6, 8}, {1, 1, 5, 6}, NAN).find("scale"), std::string::npos);
}

} // namespace
} // namespace kiln::test
