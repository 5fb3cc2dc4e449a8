// What a sweep of single problems cannot see of depthwise and narrow groups: how results, kernels
// and packed weights relate between problems.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <string>
#include <vector>

#include "cpu/x64/jit/kernel_cache.hpp"
#include "cpu/x64/machine/cpu_isa.hpp"
#include "kiln/kiln.hpp"

namespace kiln::test {
namespace {

using dim = memory::dim;
using tag = memory::format_tag;
using type = memory::data_type;
using floats_t = std::vector<float>;
using impl::x64::cache_statistics;

const engine cpu(engine::kind::cpu, 0);

memory reordered(const memory &from, const memory::desc &as) {
    memory to(as, cpu);
    stream on(cpu);
    reorder(from, to).execute(on, from, to);
    return to;
}

// Square, padded to keep its size at stride 1. Values are passed channels-last.
struct layer_t {
    dim groups, channels, kernel = 3, stride = 1; // channels of one group
    bool transposed = false;
    dim mb = 1, size = 19;
    type data = type::f32;
    tag layout = tag::nhwc;
    int threads = 1;

    dim image_values() const { return size * size * groups * channels; }
    dim weights_values() const { return groups * channels * channels * kernel * kernel; }
    memory::dims weights_dims() const { return {groups, channels, channels, kernel, kernel}; }
    type weights_type() const { return data == type::u8 ? type::s8 : data; }

    // Images of few channels are offered to the planar algorithm first.
    primitive_desc describe(const memory::desc &weights) const {
        primitive_desc pd = describe_best(weights);
        if (std::string(pd.impl_info_str()).starts_with("jit_planar")) pd.next_impl();
        return pd;
    }

    primitive_desc describe_best(const memory::desc &weights) const {
        const dim out = transposed ? (size - 1) * stride + 1 : (size - 1) / stride + 1;
        const memory::desc src({mb, groups * channels, size, size}, data, layout);
        const memory::desc dst({mb, groups * channels, out, out}, type::f32, layout);
        const memory::dims strides{stride, stride}, pad{kernel / 2, kernel / 2};
        primitive_attr attr;
        attr.set_max_threads(threads);
        if (data == type::u8) attr.set_zero_points_mask(KILN_ARG_SRC, 0);
        constexpr auto prop = prop_kind::forward_inference;
        if (transposed)
            return deconvolution_forward::primitive_desc(cpu, prop, algorithm::deconvolution_direct,
                                                         src, weights, dst, strides, pad, pad,
                                                         attr);
        return convolution_forward::primitive_desc(cpu, prop, algorithm::convolution_direct, src,
                                                   weights, dst, strides, pad, pad, attr);
    }

    memory pack(floats_t weights) const {
        const primitive_desc pd = describe({weights_dims(), weights_type(), tag::any});
        return reordered({{weights_dims(), type::f32, tag::goihw}, cpu, weights.data()},
                         pd.weights_desc(0));
    }

    floats_t run(floats_t values, const memory &weights, int32_t zero_point = 0) const {
        const primitive_desc pd = describe(weights.get_desc());
        const std::string name = pd.impl_info_str();
        EXPECT_TRUE(name.starts_with(channels == 1 ? "jit_depthwise" : "jit_narrow_groups"))
            << name;
        const memory src({pd.src_desc(0).get_dims(), type::f32, tag::nhwc}, cpu, values.data());
        const memory dst(pd.dst_desc(0), cpu);
        std::unordered_map<int, memory> arguments{{KILN_ARG_SRC, reordered(src, pd.src_desc(0))},
                                                  {KILN_ARG_WEIGHTS, weights},
                                                  {KILN_ARG_DST, dst}};
        if (data == type::u8)
            arguments[KILN_ARG_ATTR_ZERO_POINTS | KILN_ARG_SRC] =
                memory({{1}, type::s32, tag::x}, cpu, &zero_point);
        primitive(pd).execute(stream(cpu), arguments);
        const memory result = reordered(dst, {pd.dst_desc(0).get_dims(), type::f32, tag::nhwc});
        const auto *first = static_cast<const float *>(result.get_data_handle());
        return {first, first + result.get_desc().get_size() / sizeof(float)};
    }
};

// Each route of the inputs, a last panel with few groups, phases, and rows cut into pieces.
std::vector<layer_t> typical_layers() {
    return {{35, 1}, {40, 1, 5, 2}, {9, 4}, {7, 3, 3, 2, true}, {3, 8, 3, 2}, {4, 1, 17}};
}

class narrow : public testing::TestWithParam<cpu_isa> {
protected:
    void SetUp() override {
        if (!impl::x64::host_has(GetParam())) GTEST_SKIP() << "the host lacks this ISA";
        set_max_cpu_isa(GetParam());
    }
    void TearDown() override { set_max_cpu_isa(cpu_isa::isa_default); }

    floats_t fractions(dim count) {
        floats_t values(count);
        for (float &value : values) value = std::uniform_real_distribution<float>(-1, 1)(random_);
        return values;
    }

private:
    std::mt19937 random_{1};
};

TEST_P(narrow, an_image_gets_the_same_bits_in_any_batch_and_team) {
    for (const type data : {type::f32, type::bf16})
        for (layer_t l : typical_layers()) {
            l.data = data;
            const memory weights = l.pack(fractions(l.weights_values()));
            const floats_t batch = fractions(3 * l.image_values());
            const floats_t last(batch.end() - l.image_values(), batch.end());
            const floats_t alone = l.run(last, weights);
            l.threads = 3;
            EXPECT_TRUE(l.run(last, weights) == alone) << l.groups << " groups";
            l.mb = 3;
            l.threads = 2;
            const floats_t together = l.run(batch, weights);
            EXPECT_TRUE(std::equal(alone.rbegin(), alone.rend(), together.rbegin()))
                << l.groups << " groups";
        }
}

TEST_P(narrow, a_new_size_needs_no_new_kernel_or_packing) {
    for (const type data : {type::f32, type::u8})
        for (const tag layout : {tag::nhwc, tag::nchw})
            for (layer_t l : typical_layers()) {
                l.data = data;
                l.layout = layout;
                const memory::desc any(l.weights_dims(), l.weights_type(), tag::any);
                const primitive_desc first = l.describe(any);
                const primitive kept(first);
                const size_t generated = cache_statistics().generated;
                for (const dim size : {7, 16, 301}) {
                    l.mb = l.size = size;
                    l.threads = int(size % 5);
                    const primitive_desc other = l.describe(any);
                    const primitive made(other);
                    EXPECT_TRUE(other.weights_desc(0) == first.weights_desc(0));
                }
                EXPECT_EQ(cache_statistics().generated, generated) << l.groups << " groups";
            }
}

TEST_P(narrow, each_execution_uses_its_own_zero_point) {
    for (layer_t l : {layer_t{35, 1}, layer_t{9, 4}, layer_t{3, 8}}) {
        l.data = type::u8;
        const memory weights = l.pack(floats_t(l.weights_values(), -128));
        for (const int32_t zero_point : {3, 7, -1000}) {
            const floats_t dst = l.run(floats_t(l.image_values(), 255), weights, zero_point);
            const auto tap = float(l.channels * (255 - zero_point) * -128);
            EXPECT_EQ(dst.front(), 4 * tap);
            EXPECT_EQ(dst[dst.size() / 2], 9 * tap);
        }
    }
}

TEST_P(narrow, a_nan_reaches_only_its_own_group_and_windows) {
    for (const type data : {type::f32, type::bf16})
        for (const dim channels : {1, 2, 3, 8}) {
            layer_t l{11, channels};
            l.data = data;
            const memory weights = l.pack(floats_t(l.weights_values(), 1));
            const dim pixel = l.groups * channels;
            for (const dim x : {0, 9, 14, 18}) {
                floats_t src(l.image_values(), 1);
                src[x * pixel + 10 * channels] = NAN;
                const floats_t dst = l.run(src, weights);
                dim wrong = 0;
                for (dim i = 0; i < dim(dst.size()); ++i) {
                    const bool is_near =
                        i / pixel / l.size <= 1 && std::abs(i / pixel % l.size - x) <= 1;
                    wrong += dim(std::isnan(dst[i]) != (is_near && i % pixel / channels == 10));
                }
                EXPECT_EQ(wrong, 0) << channels << " channels, column " << x;
            }
        }
}

TEST_P(narrow, code_does_not_grow_with_the_window) {
    layer_t l{16, 1, 1001};
    l.data = type::u8;
    const size_t before = cache_statistics().bytes;
    const primitive made(l.describe({l.weights_dims(), type::s8, tag::any}));
    EXPECT_GT(cache_statistics().bytes, before);
    EXPECT_LT(cache_statistics().bytes, before + (64 << 10));
}

INSTANTIATE_TEST_SUITE_P(each_isa, narrow,
                         testing::Values(cpu_isa::avx2, cpu_isa::avx2_vnni, cpu_isa::avx512_core,
                                         cpu_isa::avx512_core_bf16));

} // namespace
} // namespace kiln::test
