// A matmul takes other kernels for other numbers of rows and matrices, but gives the same bits.
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "cpu/x64/jit/kernel_cache.hpp"
#include "isa_test.hpp"
#include "kiln/kiln.hpp"

namespace kiln::test {
namespace {

constexpr memory::dim most_matrices = 3, most_rows = 70;

// The first matrices and rows of tensors that stay the same.
class cut_product_t {
public:
    cut_product_t(memory::dim depth, memory::dim columns, memory::data_type type,
                  memory::format_tag layout)
        : depth_(depth), columns_(columns),
          src_(filled({most_matrices, most_rows, depth}, type, memory::format_tag::abc)),
          weights_(filled({most_matrices, depth, columns}, type, layout)) {}

    matmul::primitive_desc describe(memory::dim matrices, memory::dim rows) const {
        return {cpu_,
                src_.get_desc().submemory_desc({matrices, rows, depth_}, {0, 0, 0}),
                weights_.get_desc().submemory_desc({matrices, depth_, columns_}, {0, 0, 0}),
                {{matrices, rows, columns_}, memory::data_type::f32, memory::format_tag::abc}};
    }

    std::vector<float> first_row(memory::dim matrices, memory::dim rows) const {
        const auto pd = describe(matrices, rows);
        std::vector<float> dst(matrices * rows * columns_);
        matmul(pd).execute(
            stream(cpu_),
            {{KILN_ARG_SRC, {pd.src_desc(), cpu_, src_.get_data_handle()}},
             {KILN_ARG_WEIGHTS, {pd.weights_desc(), cpu_, weights_.get_data_handle()}},
             {KILN_ARG_DST, {pd.dst_desc(), cpu_, dst.data()}}});
        dst.resize(columns_);
        return dst;
    }

private:
    memory filled(const memory::dims &sizes, memory::data_type type,
                  memory::format_tag layout) const {
        std::vector<float> values(sizes[0] * sizes[1] * sizes[2]);
        std::mt19937 random(unsigned(values.size()));
        for (float &value : values)
            value = std::ldexp(float(random() % 20001) - 10000, -10 - int(random() % 8));
        const memory from({sizes, memory::data_type::f32, layout}, cpu_, values.data());
        memory to({sizes, type, layout}, cpu_);
        reorder(from, to).execute(stream(cpu_), from, to);
        return to;
    }

    engine cpu_{engine::kind::cpu, 0};
    memory::dim depth_, columns_;
    memory src_, weights_;
};

class matmul_batch : public isa_test_t {
protected:
    void SetUp() override {
        if (!emulator::is_native(GetParam()))
            GTEST_SKIP() << "emulating this many products would take minutes";
        isa_test_t::SetUp();
    }
};

TEST_P(matmul_batch, a_row_has_the_same_bits_among_any_number_of_rows_and_matrices) {
    using enum detail::data_type;
    for (const auto &[depth, columns] : {std::array{3, 3},
                                         {32, 4},
                                         {64, 1},
                                         {200, 1},
                                         {128, 7},
                                         {40, 8},
                                         {96, 16},
                                         {37, 50},
                                         {320, 83},
                                         {160, 48}})
        for (const memory::data_type type : {f32, bf16, f16})
            for (const auto layout : {memory::format_tag::abc, memory::format_tag::acb}) {
                const cut_product_t product(depth, columns, type, layout);
                const std::vector<float> wanted = product.first_row(1, most_rows);
                for (const auto &[matrices, rows] :
                     {std::array{1, 1}, {1, 5}, {1, 16}, {3, 2}, {3, 70}})
                    ASSERT_EQ(product.first_row(matrices, rows), wanted)
                        << matrices << 'x' << rows << 'x' << depth << " by " << columns
                        << " of type " << int(type);
            }
}

TEST_P(matmul_batch, the_shapes_of_attention_need_no_kernel_for_each_length) {
    const auto create = [](memory::dim length) {
        const engine cpu(engine::kind::cpu, 0);
        const auto of = [](memory::dim rows, memory::dim columns,
                           memory::format_tag layout = memory::format_tag::abc) {
            return memory::desc({12, rows, columns}, memory::data_type::f32, layout);
        };
        const matmul scores(
            {cpu, of(length, 64), of(64, length, memory::format_tag::acb), of(length, length)});
        const matmul sums({cpu, of(length, length), of(length, 64), of(length, 64)});
    };
    for (const memory::dim length : {81, 97, 120}) create(length);
    const size_t kernels = impl::x64::cache_statistics().generated;
    for (memory::dim length = 16; length < 600; ++length) create(length);
    EXPECT_EQ(impl::x64::cache_statistics().generated, kernels);
}

INSTANTIATE_TEST_SUITE_P(isa, matmul_batch,
                         testing::Values(cpu_isa::avx2, cpu_isa::avx512_core,
                                         cpu_isa::avx512_core_bf16, cpu_isa::avx512_core_amx),
                         by_isa);

} // namespace
} // namespace kiln::test
