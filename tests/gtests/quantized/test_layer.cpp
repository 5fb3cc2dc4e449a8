// What a quantized layer keeps, shares and refuses.
#include <gtest/gtest.h>
#include <malloc.h>

#include <cmath>
#include <random>
#include <thread>

#include "cpu/x64/jit/kernel_cache.hpp"
#include "kiln/kiln.hpp"
#include "kiln/quantized.hpp"

namespace kiln::quantized {
namespace {

using enum detail::data_type;

tensor random_tensor(memory::data_type type, const memory::dims &dims, float scale = 0.02F,
                     int32_t zero_point = 7, layout order = layout::channels_last) {
    tensor made(KILN_MEMORY_ALLOCATE, type, dims, order, scale, zero_point);
    const size_t size = made.values.get_desc().get_size();
    std::minstd_rand random(size + 1);
    for (size_t i = 0; i < size; ++i) made.values.map_data<uint8_t>()[i] = uint8_t(random() >> 8);
    return made;
}

weights random_weights(const memory::dims &dims,
                       const weight_quantization &quantization = {{1e-3F}}) {
    return {random_tensor(s8, dims, 1, 0, layout::channels_first).values, quantization};
}

std::vector<uint8_t> bytes_of(const memory &values) {
    const auto *const first = values.map_data<uint8_t>();
    return {first, first + values.get_desc().get_size()};
}

class quantized_layer : public testing::Test {
protected:
    void TearDown() override { set_max_cpu_isa(cpu_isa::isa_default); }

    const weights given_ = random_weights({32, 32, 3, 3});
    const geometry same_{.padding = {1}};
    const convolution layer_{given_, {}, same_};
    const tensor input_ = random_tensor(u8, {2, 32, 9, 8});
    const output wanted_{0.05F, 120};
};

TEST_F(quantized_layer, unpacks_what_went_in) {
    const weight_quantization quantization{std::vector(64, 0.5F), {-3}};
    const bias sums = std::vector<int32_t>(64, 1 << 30 | 1);
    for (const cpu_isa isa : {cpu_isa::sse41, cpu_isa::avx2, cpu_isa::isa_default}) {
        set_max_cpu_isa(isa);
        for (const geometry &window :
             {same_, geometry{.stride = {2, 1}, .groups = 4}, geometry{.transposed = true},
              geometry{.groups = 64}, geometry{.groups = 2, .transposed = true}}) {
            const memory::dims dims{64, 64 / window.groups, 3, 3};
            const weights plain = random_weights(dims), offset = random_weights(dims, quantization);
            EXPECT_EQ(bytes_of(packed_weights(plain, window).unpack()), bytes_of(plain.values));

            const convolution layer(offset, sums, window);
            const weights back = layer.unpack();
            EXPECT_EQ(back.values.get_desc(), offset.values.get_desc());
            EXPECT_EQ(bytes_of(back.values), bytes_of(offset.values));
            EXPECT_EQ(back.quantization.scales, quantization.scales);
            EXPECT_EQ(back.quantization.zero_points, quantization.zero_points);
            EXPECT_EQ(layer.get_bias(), sums);
            EXPECT_EQ(layer.get_geometry().stride, window.stride);
        }
    }
}

TEST_F(quantized_layer, takes_an_integer_bias_in_units_of_the_sum) {
    const std::vector<int8_t> kernel{2, -3};
    const std::vector<uint8_t> pixel{11};
    const convolution layer({kernel.data(), {2, 1, 1}, {{0.5F, 0.25F}, {0, 1}}},
                            std::vector<int32_t>{100, -8});
    const auto run = [&](const convolution &which, float scale) {
        const tensor result =
            which.run({pixel.data(), {1, 1, 1}, layout::channels_last, scale, 1}, f32);
        return std::vector(result.data<float>(), result.data<float>() + 2);
    };
    EXPECT_EQ(run(layer, 1), (std::vector<float>{60, -12}));
    EXPECT_EQ(run(layer, 2), (std::vector<float>{120, -24}));
    EXPECT_EQ(run(layer.with_bias(std::vector<float>{1, 2}), 2), (std::vector<float>{21, -18}));
    EXPECT_EQ(run(layer.with_bias({}), 2), (std::vector<float>{20, -20}));
    EXPECT_EQ(run(layer, 1), (std::vector<float>{60, -12}));
}

TEST_F(quantized_layer, adds_in_place) {
    for (const layout order : {layout::channels_last, layout::channels_first}) {
        const tensor other = random_tensor(u8, input_.dims(), 0.03F, 90, order);
        const tensor apart = random_tensor(u8, input_.dims(), 0.05F, 20, order);
        layer_.run(input_, apart, {other, relu});
        EXPECT_NE(bytes_of(other.values), bytes_of(apart.values));
        layer_.run(input_, tensor(other.values, 0.05F, 20), {other, relu});
        EXPECT_EQ(bytes_of(other.values), bytes_of(apart.values));
    }
}

TEST_F(quantized_layer, adds_real_values) {
    const tensor alone = layer_.run(input_, f32);
    const tensor twice = layer_.run(input_, f32, {.add = alone});
    for (int i = 0; i < 2 * 32 * 9 * 8; ++i)
        ASSERT_EQ(twice.data<float>()[i], 2 * alone.data<float>()[i]);
}

TEST_F(quantized_layer, gives_the_input_type_channels_last_and_takes_an_empty_batch) {
    for (const memory::dim batch : {0, 1}) {
        const tensor input = random_tensor(s8, {batch, 32, 5, 4}, 1, 0, layout::channels_first);
        EXPECT_EQ(layer_.run(input, {1, -5}).values.get_desc(),
                  memory::desc({batch, 32, 5, 4}, s8, memory::format_tag::nhwc));
    }
}

TEST_F(quantized_layer, takes_a_geometry_that_it_was_not_packed_for) {
    const geometry other{.stride = {2}, .dilation = {1, 2}};
    const weight_quantization offset{{1e-3F}, {4}};
    for (const cpu_isa isa : {cpu_isa::avx2, cpu_isa::isa_default}) {
        set_max_cpu_isa(isa);
        const tensor result =
            conv_pointwise(input_, packed_weights(given_, same_), offset, {}, other, wanted_);
        EXPECT_EQ(result.dims(), output_dims(input_.dims(), {32, 32, 3, 3}, other));
        EXPECT_EQ(
            bytes_of(result.values),
            bytes_of(convolution({given_.values, offset}, {}, other).run(input_, wanted_).values));
    }
}

// A weight zero point rules Winograd out, and moves each weight by as much.
TEST_F(quantized_layer, gives_the_same_bytes_by_either_algorithm_at_any_size) {
    set_max_cpu_isa(cpu_isa::avx2);
    const weights centred = random_weights({64, 64, 3, 3});
    const weights moved = random_weights({64, 64, 3, 3}, {{1e-3F}, {1}});
    for (int i = 0; i < 64 * 64 * 9; ++i) {
        int8_t &value = centred.values.map_data<int8_t>()[i];
        value = std::min<int8_t>(value, 126);
        moved.values.map_data<int8_t>()[i] = int8_t(value + 1);
    }
    const convolution fast(centred, {}, same_), direct(moved, {}, same_);
    for (const memory::dim size : {1, 7, 30}) {
        const tensor input = random_tensor(u8, {1, 64, size, size});
        EXPECT_EQ(bytes_of(fast.run(input, f32).values), bytes_of(direct.run(input, f32).values));
    }
}

TEST_F(quantized_layer, generates_no_code_for_new_scales_and_zero_points) {
    const auto run = [&](float scale, int32_t zero_point) {
        const tensor input(input_.values, scale, zero_point);
        return bytes_of(layer_.run(input, {scale * 50, zero_point}, {.add = input}).values);
    };
    const std::vector<uint8_t> first = run(1, 0);
    const size_t generated = impl::x64::cache_statistics().generated;
    EXPECT_NE(run(0.3F, 200), first);
    EXPECT_EQ(run(1, 0), first);
    EXPECT_EQ(impl::x64::cache_statistics().generated, generated);
}

TEST_F(quantized_layer, serves_threads_with_changing_sizes) {
    constexpr int sizes = 24;
    std::vector<tensor> inputs;
    std::vector<std::vector<uint8_t>> expected;
    for (int i = 0; i < sizes; ++i) {
        inputs.push_back(random_tensor(u8, {1, 32, 1 + i % 5, 1 + i / 5}, 0.02F, i));
        expected.push_back(bytes_of(convolution(given_, {}, same_).run(inputs[i], wanted_).values));
    }
    std::vector<std::jthread> threads;
    for (const int step : {1, 5, 7, 11})
        threads.emplace_back([&, step] {
            for (int i = 0; i < 100 * step; i += step)
                EXPECT_EQ(bytes_of(layer_.run(inputs[i % sizes], wanted_).values),
                          expected[i % sizes]);
        });
}

struct counting_pool_t : threadpool_interop::threadpool_iface {
    int get_num_threads() const override { return 5; }
    bool get_in_parallel() const override { return false; }
    uint64_t get_flags() const override { return 0; }
    void parallel_for(int n, const std::function<void(int, int)> &job) override {
        most_jobs = std::max(most_jobs, n);
        for (int i = 0; i < n; ++i) job(i, n);
    }
    int most_jobs = 0;
};

TEST_F(quantized_layer, runs_on_all_of_a_streams_pool) {
    counting_pool_t pool;
    const stream on_pool = threadpool_interop::make_stream(input_.values.get_engine(), &pool);
    const tensor input = random_tensor(u8, {5, 32, 40, 40});
    EXPECT_EQ(bytes_of(layer_.run(input, wanted_, {}, on_pool).values),
              bytes_of(layer_.run(input, wanted_).values));
    EXPECT_EQ(pool.most_jobs, 5);
}

TEST_F(quantized_layer, memory_levels_off_over_random_sizes) {
    const convolution layer(random_weights({4, 2, 3, 3}), {}, same_);
    const std::vector<uint8_t> pixels(2 * 40 * 40);
    std::minstd_rand random(1);
    const auto heap_after = [&](int calls) {
        for (int i = 0; i < calls; ++i) {
            const memory::dims dims{1, 2, 1 + memory::dim(random() % 40),
                                    1 + memory::dim(random() % 40)};
            layer.run({pixels.data(), dims, layout::channels_last, 1, 0}, wanted_);
        }
        return mallinfo2().uordblks + mallinfo2().hblkhd + impl::x64::cache_statistics().bytes;
    };
    const size_t warm = heap_after(1000);
    EXPECT_LT(heap_after(9000), warm + (128 << 10));
}

template <typename call_t>
std::string refusal(const call_t &call) {
    try {
        call();
    } catch (const error &refused) {
        EXPECT_EQ(refused.status, status::invalid_arguments);
        return refused.what();
    }
    return "accepted";
}

TEST_F(quantized_layer, explains_bad_layers) {
    const auto pack = [&](const weight_quantization &quantization, const bias &offsets,
                          const geometry &window) {
        return refusal([&] { convolution({given_.values, quantization}, offsets, window); });
    };
    EXPECT_EQ(pack({{1, 1}}, {}, {}), "the weights must have one scale, or one for each of the 32 "
                                      "output channels, but have 2");
    EXPECT_EQ(pack({{1}, {128}}, {}, {}),
              "the zero point of the weights must be from -128 to 127 for s8, but is 128");
    EXPECT_EQ(pack({{-1e-9F}}, {}, {}),
              "the scale of the weights must be positive and finite, but is -1e-09");
    EXPECT_EQ(pack({}, std::vector<float>(3), {}),
              "the bias must have 32 values, one for each output channel, but has 3");
    EXPECT_EQ(pack({}, {}, {.groups = 5}), "groups must divide the 32 output channels, but is 5");
    EXPECT_EQ(pack({}, {}, {.dilation = {0}}), "dilation must be from 1 to 2147483647, but is 0");
    EXPECT_EQ(pack({}, {}, {.stride = {1, 1, 1}}),
              "stride must have one value, or one for each of the 2 spatial axes, but has 3");
    EXPECT_EQ(pack({}, {}, {.stride = {2}, .transposed = true, .output_padding = {2}}),
              "output_padding must be below the stride, 2, or the dilation, 1, but is 2");
    EXPECT_EQ(refusal([&] { convolution(weights(input_.values)); }),
              "the weights must be s8, but are u8");
    EXPECT_EQ(refusal([&] {
                  conv_pointwise(input_, packed_weights(given_), {}, {}, {.groups = 2}, f32);
              }),
              "groups must be 1, as when the weights were packed, but is 2");
}

TEST_F(quantized_layer, explains_bad_calls) {
    const convolution unpadded(given_);
    const auto run = [&](const tensor &input, const output &result, const fusion &after = {}) {
        return refusal([&] { unpadded.run(input, result, after); });
    };
    EXPECT_EQ(run(random_tensor(u8, {1, 32, 9}), wanted_),
              "the input must have 4 axes, as the weights do, but has 3");
    EXPECT_EQ(run(random_tensor(u8, {1, 8, 9, 9}), wanted_),
              "the input must have 32 channels, but has 8");
    EXPECT_EQ(run(random_tensor(u8, {1, 32, 9, 2}), wanted_),
              "the output would be empty: the input's size on spatial axis 1 must be at least 3, "
              "but is 2");
    EXPECT_EQ(run({input_.values, NAN, 0}, wanted_),
              "the scale of the input must be positive and finite, but is nan");
    EXPECT_EQ(run(input_, {INFINITY, 0}),
              "the scale of the output must be positive and finite, but is inf");
    EXPECT_EQ(run(input_, {1, -1}),
              "the zero point of the output must be from 0 to 255 for u8, but is -1");
    EXPECT_EQ(run(input_, {2, 0, f32}),
              "the output is f32, so its scale and zero point must be 1 and 0, but are 2 and 0");
    EXPECT_EQ(run(input_, input_), "the output must be 2x32x7x6, but is 2x32x9x8");
    EXPECT_EQ(run(input_, wanted_, {.add = input_}),
              "the tensor to add must be 2x32x7x6, but is 2x32x9x8");
    EXPECT_EQ(refusal([&] { input_.data<int8_t>(); }),
              "data() was asked for s8, but the tensor is u8");
}

} // namespace
} // namespace kiln::quantized
