// Tensors past 2^31 elements and 4 GiB. They need 9 GB, and run when KILN_HUGE_TESTS is set.
#include <sys/mman.h>

#include <algorithm>

#include "fixtures.hpp"

namespace kiln::test {
namespace {

class huge : public testing::Test {
    void SetUp() override {
        if (std::getenv("KILN_HUGE_TESTS") == nullptr)
            GTEST_SKIP() << "needs 9 GB of memory: set KILN_HUGE_TESTS=1";
    }
};

// An image of zeros, which takes memory only where it is written.
class image_t {
public:
    explicit image_t(const desc &of)
        : bytes_(of.get_size()), memory_(of, cpu,
                                         mmap(nullptr, bytes_, PROT_READ | PROT_WRITE,
                                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)) {
        madvise(begin(), bytes_, MADV_HUGEPAGE);
    }
    image_t(const image_t &) = delete;
    ~image_t() { munmap(begin(), bytes_); }

    operator memory() const { return memory_; }
    char *begin() const { return memory_.map_data<char>(); }
    char *end() const { return begin() + bytes_; }

    // Calls visit(byte) for the bytes of the last rows, in the same order for any height.
    template <typename visit_t>
    void for_last_rows(memory::dim rows, const visit_t &visit) const {
        const desc of = memory_.get_desc();
        const memory::dims size = of.get_dims(), step = of.get_strides();
        const auto width = memory::dim(memory::data_type_size(of.get_data_type()));
        for (memory::dim c = 0; c < size[1]; ++c)
            for (memory::dim h = size[2] - rows; h < size[2]; ++h)
                for (memory::dim w = 0; w < size[3]; ++w)
                    for (memory::dim byte = 0; byte < width; ++byte)
                        visit(begin()[(c * step[1] + h * step[2] + w * step[3]) * width + byte]);
    }

private:
    size_t bytes_;
    memory memory_;
};

// Only the last four rows of src are not zero. So dst must end as that of a short image does, and
// be zero elsewhere.
void expect_right_at(memory::dim height,
                     const std::function<primitive_desc_base(memory::dim)> &describe) {
    constexpr memory::dim short_height = 8;
    const auto last_rows_at = [&](memory::dim rows) {
        const primitive_desc_base pd = describe(rows);
        const image_t src(pd.src_desc()), dst(pd.dst_desc());
        unsigned count = 0;
        // As the bytes of an f32, these make values from 2 to 1000 or so.
        src.for_last_rows(4,
                          [&](char &byte) { byte = char(0x40 + ++count * 2654435761U % 251 % 5); });
        std::fill(dst.begin(), dst.end(), 0x55);
        arguments args{{KILN_ARG_SRC, src}, {KILN_ARG_DST, dst}};
        if (!pd.weights_desc().is_zero())
            args[KILN_ARG_WEIGHTS] =
                holding(pd.weights_desc(), {1, -1, 0, 1, 0, -1, 1, 0, 0, -1, 1});
        primitive(pd).execute(on, args);

        std::vector<char> last;
        dst.for_last_rows(short_height,
                          [&](char &byte) { last.push_back(std::exchange(byte, 0)); });
        const bool rest_is_zero =
            *dst.begin() == 0 &&
            std::memcmp(dst.begin(), dst.begin() + 1, dst.end() - dst.begin() - 1) == 0;
        EXPECT_TRUE(rest_is_zero) << pd.impl_info_str();
        return last;
    };
    const std::vector<char> expected = last_rows_at(short_height);
    EXPECT_LT(std::ranges::count(expected, 0), expected.size() * 9 / 10);
    EXPECT_TRUE(last_rows_at(height) == expected);
}

// 4.4e9 bytes at the height below.
desc byte_image(memory::dim height, tag layout) { return {{1, 16, height, 16400}, u8, layout}; }
constexpr memory::dim past_4_gib = 16800;

primitive_desc_base same_size_convolution(const desc &src, const desc &weights, const desc &dst,
                                          algorithm alg = algorithm::convolution_direct) {
    return layer_t{.src = src, .weights = weights, .bias = {}, .dst = dst, .alg = alg}.describe();
}

TEST_F(huge, depthwise_convolution_of_7_gigabytes) {
    expect_right_at(4480, [](memory::dim height) {
        const desc image({1, 64, height, 2976}, f32, tag::nhwc);
        return same_size_convolution(image, {{64, 1, 1, 3, 3}, f32, tag::any}, image);
    });
}

TEST_F(huge, int8_convolutions) {
    const desc dense({16, 16, 3, 3}, s8, tag::any), depthwise({16, 1, 1, 3, 3}, s8, tag::any);
    expect_right_at(past_4_gib, [&](memory::dim height) {
        return same_size_convolution(byte_image(height, tag::nhwc), dense,
                                     byte_image(height, tag::nchw));
    });
    expect_right_at(past_4_gib, [&](memory::dim height) {
        return same_size_convolution(byte_image(height, tag::nchw), dense,
                                     byte_image(height, tag::nhwc), algorithm::convolution_auto);
    });
    expect_right_at(past_4_gib, [&](memory::dim height) {
        return same_size_convolution(byte_image(height, tag::nchw), depthwise,
                                     byte_image(height, tag::nhwc));
    });
}

TEST_F(huge, reorder_eltwise_and_pooling) {
    expect_right_at(past_4_gib, [](memory::dim height) {
        return reorder::primitive_desc(cpu, byte_image(height, tag::nchw), cpu,
                                       byte_image(height, tag::nhwc));
    });
    expect_right_at(past_4_gib, [](memory::dim height) {
        const desc image = byte_image(height, tag::nhwc);
        return eltwise_forward::primitive_desc(cpu, inference, algorithm::eltwise_linear, image,
                                               image, 2.F);
    });
    expect_right_at(past_4_gib, [](memory::dim height) {
        const desc image = byte_image(height, tag::nhwc);
        return pooling_forward::primitive_desc(cpu, inference, algorithm::pooling_max, image, image,
                                               {1, 1}, {3, 1}, {0, 0}, {1, 0}, {1, 0});
    });
}

TEST_F(huge, weights_gradient_sees_the_last_rows) {
    const auto gradient_at = [](memory::dim height) {
        const desc image({1, 16, height, 16400}, f32, tag::nhwc),
            weights({16, 16, 1, 1}, f32, tag::oihw);
        const image_t src(image);
        // Each value is 2, so the sums are exact.
        int count = 0;
        src.for_last_rows(1, [&](char &byte) { byte = ++count % 4 == 0 ? 0x40 : 0; });
        const memory gradient(weights, cpu);
        convolution_backward_weights(
            {cpu, algorithm::convolution_direct, image, weights, image, {1, 1}, {0, 0}, {0, 0}, {}})
            .execute(
                on,
                {{KILN_ARG_SRC, src}, {KILN_ARG_DIFF_DST, src}, {KILN_ARG_DIFF_WEIGHTS, gradient}});
        return values_of(gradient);
    };
    EXPECT_EQ(gradient_at(8400), std::vector<float>(256, 4 * 16400));
}

TEST_F(huge, a_51_by_51_kernel_spreads_one_pixel_with_little_scratch) {
    constexpr int side = 2048, row = 2000, column = 30;
    const desc image({1, 1, side, side}, f32, tag::nchw);
    layer_t layer{.src = image,
                  .weights = {{1, 1, 51, 51}, f32, tag::any},
                  .bias = {},
                  .dst = image,
                  .padding = {25, 25}};
    layer.attr.set_max_threads(2);
    const auto pd = layer.describe();
    EXPECT_LT(pd.query_s64(query::memory_consumption_s64), 8 << 20);
    const memory src = holding(image, {0}), dst = holding(image, {7});
    src.map_data<float>()[row * side + column] = 1;
    primitive(pd).execute(on, {{KILN_ARG_SRC, src},
                               {KILN_ARG_WEIGHTS, holding(pd.weights_desc(), {1})},
                               {KILN_ARG_DST, dst}});
    std::vector<float> square(size_t(side) * side);
    for (int h = row - 25; h <= row + 25; ++h) std::fill_n(&square[h * side + column - 25], 51, 1);
    EXPECT_TRUE(values_of(dst) == square);
}

} // namespace
} // namespace kiln::test
