// The generated reorders give the bytes of the portable one.
#include <gtest/gtest.h>

#include "api/state.hpp"
#include "common/tensor/layout.hpp"
#include "copy/random_layouts.hpp"
#include "kiln/kiln.hpp"

namespace kiln::impl::x64 {
namespace {

using enum detail::data_type;

class generated_reorder : public testing::Test {
protected:
    void SetUp() override {
        if (native_isas().empty()) GTEST_SKIP() << "the host lacks AVX2";
    }
    void TearDown() override { set_max_cpu_isa(cpu_isa::isa_default); }

    data_type_t any_type() { return random_.one_of({f32, f32, bf16, f16, s32, s8, u8}); }

    void start_case() {
        attr_ = {};
        attr_.set_max_threads(int(random_.between(1, 3)));
        arguments_.clear();
    }

    // Perhaps gives `id` scales, and perhaps zero points.
    void quantize(int id, const tensor_t &tensor, bool masks) {
        for (const int kind : {KILN_ARG_ATTR_SCALES, KILN_ARG_ATTR_ZERO_POINTS}) {
            const bool scales = kind == KILN_ARG_ATTR_SCALES;
            if (!random_.one_in(3) || (!scales && !is_integer(tensor.type))) continue;
            const int mask =
                masks && random_.one_in(2) ? int(random_.between(1, (1 << tensor.ndims) - 1)) : 0;
            scales ? attr_.set_scales_mask(id, mask) : attr_.set_zero_points_mask(id, mask);
            dim_t count = 1;
            for (int axis = 0; axis < tensor.ndims; ++axis)
                if ((mask >> axis & 1) != 0) count *= tensor.dims[axis];
            const data_type_t type = scales ? f32 : s32;
            const memory values({{count}, type, memory::format_tag::a}, cpu_);
            for (dim_t i = 0; i < count; ++i)
                write_element(type, values.map_data<char>() + 4 * i,
                              double(random_.between(1, 40)) / (scales ? 13 : 1));
            arguments_[kind | id] = values;
        }
    }

    // Returns the destination.
    std::vector<char> check(const tensor_t &src, void *source, const tensor_t &dst) {
        const memory::desc from = api_t::wrap(src), to = api_t::wrap(dst);
        const elements_t result(dst.type, dim_t(to.get_size()) / size_of(dst.type), random_);
        const std::vector<char> before = result.bytes();
        arguments_[KILN_ARG_SRC] = memory(from, cpu_, source);
        arguments_[KILN_ARG_DST] = memory(to, cpu_, result.data());
        const auto run = [&](cpu_isa isa, const std::string &family) {
            set_max_cpu_isa(isa);
            std::ranges::copy(before, result.data());
            const reorder::primitive_desc pd(cpu_, from, cpu_, to, attr_);
            EXPECT_EQ(std::string(pd.impl_info_str()).substr(0, family.size()), family);
            reorder(pd).execute(stream(cpu_), arguments_);
            return result.bytes();
        };
        std::vector<char> expected = run(cpu_isa::sse41, "ref");
        for (const cpu_isa isa : native_isas())
            EXPECT_TRUE(run(isa, "jit_reorder:") == expected)
                << text(src, " to ", dst, " on ISA ", int(isa));
        return expected;
    }

    random_t random_;
    engine cpu_{engine::kind::cpu, 0};
    primitive_attr attr_;
    std::unordered_map<int, memory> arguments_;
};

TEST_F(generated_reorder, takes_any_layouts_types_and_attributes) {
    for (int i = 0; i < 700 && !HasFailure(); ++i) {
        tensor_t src;
        src.ndims = int(random_.between(1, 6));
        std::fill_n(src.dims.begin(), src.ndims, 1);
        for (const int most : {3, 4, 40, i % 10 == 0 ? 700 : 40})
            src.dims[random_.between(0, src.ndims - 1)] = random_.between(1, most);
        tensor_t dst = src;
        src.type = any_type();
        dst.type = random_.one_in(3) ? src.type : any_type();
        const elements_t source(src.type, lay_out(random_, src), random_);
        lay_out(random_, dst);
        start_case();
        if (i % 3 != 0) {
            quantize(KILN_ARG_SRC, src, true);
            quantize(KILN_ARG_DST, dst, true);
        }
        if (random_.one_in(5)) {
            post_ops sum;
            sum.append_sum(0.7F, is_int8(dst.type) ? 3 : 0, dst.type == u8 ? s8 : undef);
            attr_.set_post_ops(sum);
        }
        check(src, source.data(), dst);
    }
}

TEST_F(generated_reorder, packs_and_unpacks_weights) {
    for (int i = 0; i < 250 && !HasFailure(); ++i) {
        tensor_t plain = random_weights(random_);
        const tensor_t packed = plain.as_packed(random_packing(random_, plain));
        if (random_.one_in(2)) plain.type = any_type();
        const elements_t source(plain.type, lay_out(random_, plain), random_);
        start_case();
        quantize(KILN_ARG_SRC, plain, true);
        quantize(KILN_ARG_DST, packed, true);
        std::vector<char> panels = check(plain, source.data(), packed);

        if (plain.inner_blocks > 0) plain = plain.as_channels_last();
        start_case();
        quantize(KILN_ARG_SRC, packed, false);
        check(packed, panels.data(), plain);
    }
}

} // namespace
} // namespace kiln::impl::x64
