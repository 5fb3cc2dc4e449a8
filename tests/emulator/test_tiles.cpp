// The emulated AMX instructions: their results, their state, and each cause of a fault.
#include <gtest/gtest.h>

#include <bit>
#include <cstring>
#include <functional>
#include <random>
#include <utility>

#include "cpu/x64/machine/cpu_isa.hpp"
#include "emulator/cache_model.hpp"
#include "emulator/emulator.hpp"
#include "emulator/test_program.hpp"
#include "emulator/tiles.hpp"

namespace kiln::emulator {
namespace {

using Xbyak::Tmm;
using Xbyak::util::ptr;
using Xbyak::util::rdi;
using Xbyak::util::rsi;

// Rows lie further apart than they are long, so a stride or width that is ignored shows.
constexpr int stride = 80;
using matrix_t = std::array<std::array<uint8_t, stride>, 16>;
using body_t = std::function<void(program_t &)>;

const Tmm c(0), a(1), b(2), unused(3);

template <typename value_t>
value_t get(const matrix_t &matrix, int row, int column) {
    value_t value;
    std::memcpy(&value, &matrix[row][column * sizeof value], sizeof value);
    return value;
}

template <typename value_t>
void put(matrix_t &matrix, int row, int column, value_t value) {
    std::memcpy(&matrix[row][column * sizeof value], &value, sizeof value);
}

class tiles : public testing::Test {
protected:
    struct memory_t {
        tile_shapes_t shapes, stored_shapes;
        std::array<matrix_t, 3> matrices{}; // of c, a and b
    } memory;
    tile_shapes_t &shapes = memory.shapes;
    matrix_t &matrix_c = memory.matrices[0], &matrix_a = memory.matrices[1],
             &matrix_b = memory.matrices[2];
    std::mt19937 random{1};
    bool runs_on_host = false;

    void SetUp() override {
        if (!is_native(cpu_isa::avx2)) GTEST_SKIP() << "the emulator needs AVX2";
        set_shapes(16, 16, 16);
    }

    // In cells of four bytes.
    void set_shapes(int m, int n, int k) {
        shapes.set(0, m, 4 * n);
        shapes.set(1, m, 4 * k);
        shapes.set(2, k, 4 * n);
    }

    void randomise() {
        for (matrix_t &matrix : memory.matrices)
            for (auto &row : matrix)
                for (uint8_t &byte : row) byte = random();
    }

    static Xbyak::Address rows_of(const Tmm &tile) {
        const size_t offset = offsetof(memory_t, matrices) + tile.getIdx() % 3 * sizeof(matrix_t);
        return ptr[rdi + rsi * 4 + offset];
    }

    // Configures the tiles, then runs `body`, which holds only AMX instructions.
    fault_t run(const body_t &body) {
        program_t p;
        p.mov(rsi, stride / 4);
        if (!runs_on_host) p.emulate_next();
        p.ldtilecfg(ptr[rdi]);
        body(p);
        p.tilerelease();
        p.ret();
        return p.run(&memory);
    }

    using dot_product_t = void (Xbyak::CodeGenerator::*)(const Tmm &, const Tmm &, const Tmm &);

    void multiply(dot_product_t dot_product) {
        ASSERT_FALSE(run([&](program_t &p) {
            p.tileloadd(c, rows_of(c));
            p.tileloadd(a, rows_of(a));
            p.tileloaddt1(b, rows_of(b));
            (p.*dot_product)(c, a, b);
            p.tilestored(rows_of(c), c);
        }));
    }

    template <typename a_t, typename b_t>
    void expect_integer_products(dot_product_t dot_product) {
        for (const auto [m, n, k] : {std::array{16, 16, 16}, {1, 1, 1}, {5, 11, 3}, {16, 7, 13}}) {
            set_shapes(m, n, k);
            randomise();
            put(matrix_c, 0, 0, INT32_MAX);
            matrix_t expected = matrix_c;
            for (int row = 0; row < m; ++row) {
                for (int column = 0; column < n; ++column) {
                    auto sum = get<uint32_t>(matrix_c, row, column);
                    for (int i = 0; i < 4 * k; ++i)
                        sum += a_t(matrix_a[row][i]) * b_t(matrix_b[i / 4][4 * column + i % 4]);
                    put(expected, row, column, sum);
                }
            }
            multiply(dot_product);
            EXPECT_EQ(matrix_c, expected) << m << " × " << n << " × " << k;
        }
    }

    // One cell of tdpbf16ps. The factors must be exact in bf16.
    float bf16_cell(float start, const std::vector<float> &left, const std::vector<float> &right) {
        set_shapes(1, 1, left.size() / 2);
        put(matrix_c, 0, 0, start);
        for (size_t i = 0; i < left.size(); ++i) {
            put(matrix_a, 0, i, uint16_t(std::bit_cast<uint32_t>(left[i]) >> 16));
            put(matrix_b, i / 2, i % 2, uint16_t(std::bit_cast<uint32_t>(right[i]) >> 16));
        }
        multiply(&program_t::tdpbf16ps);
        return get<float>(matrix_c, 0, 0);
    }

    void expect_fault(int signal, const char *words, const body_t &body) {
        const fault_t fault = run(body);
        ASSERT_EQ(fault.signal, signal);
        EXPECT_PRED_FORMAT2(testing::IsSubstring, words, fault.reason);
    }

    void expect_refused_configuration(const char *words) {
        expect_fault(SIGSEGV, words, [](program_t &) {});
    }

    void expect_load_and_store_to_fault(const char *words, const Tmm &tile) {
        expect_fault(SIGILL, words, [&](program_t &p) { p.tileloadd(tile, rows_of(tile)); });
        expect_fault(SIGILL, words, [&](program_t &p) { p.tileloaddt1(tile, rows_of(tile)); });
        expect_fault(SIGILL, words, [&](program_t &p) { p.tilestored(rows_of(tile), tile); });
    }

    void expect_multiplies_to_fault(const char *words, const Tmm &x, const Tmm &y, const Tmm &z) {
        for (const dot_product_t dot_product :
             {&program_t::tdpbssd, &program_t::tdpbsud, &program_t::tdpbusd, &program_t::tdpbuud,
              &program_t::tdpbf16ps})
            expect_fault(SIGILL, words, [&](program_t &p) { (p.*dot_product)(x, y, z); });
    }

    void expect_every_use_to_fault(const char *words) {
        expect_fault(SIGILL, words, [](program_t &p) { p.tilezero(c); });
        expect_load_and_store_to_fault(words, c);
        expect_multiplies_to_fault(words, c, a, b);
    }

    // `valid` must run, and must fault once `bits` of the byte at `position` are flipped.
    void expect_invalid_encoding(std::vector<uint8_t> valid, int position, uint8_t bits) {
        const auto body = [&](program_t &p) { p.db(valid.data(), valid.size()); };
        EXPECT_FALSE(run(body));
        valid[position] ^= bits;
        program_t p;
        p.emulate_next();
        body(p);
        p.ret();
        const fault_t fault = p.run(&memory);
        ASSERT_EQ(fault.signal, SIGILL);
        EXPECT_PRED_FORMAT2(testing::IsSubstring, "encoding is invalid", fault.reason);
    }
};

TEST_F(tiles, integer_products_wrap_and_follow_the_signedness_letters) {
    expect_integer_products<int8_t, int8_t>(&program_t::tdpbssd);
    expect_integer_products<int8_t, uint8_t>(&program_t::tdpbsud);
    expect_integer_products<uint8_t, int8_t>(&program_t::tdpbusd);
    expect_integer_products<uint8_t, uint8_t>(&program_t::tdpbuud);
}

TEST_F(tiles, products_match_the_hardware_bit_for_bit) {
    if (!is_native(cpu_isa::avx512_core_amx) || !impl::x64::tiles_permitted())
        GTEST_SKIP() << "the host has no AMX to compare with";
    const std::array<dot_product_t, 5> products{&program_t::tdpbssd, &program_t::tdpbsud,
                                                &program_t::tdpbusd, &program_t::tdpbuud,
                                                &program_t::tdpbf16ps};
    for (int trial = 0; trial < 300; ++trial) {
        set_shapes(1 + random() % 16, 1 + random() % 16, 1 + random() % 16);
        randomise();
        // As bf16, the values are finite and of like size, or else about as small as denormals.
        for (matrix_t &matrix : memory.matrices)
            for (auto &row : matrix)
                for (int i = 1; i < stride && trial % 5 == 4; i += 2)
                    row[i] = (row[i] & 0x83) | (trial % 2 == 0 || &matrix == &matrix_b ? 0x3c : 0);
        const matrix_t start = matrix_c;
        runs_on_host = false;
        multiply(products[trial % 5]);
        const matrix_t emulated = std::exchange(matrix_c, start);
        runs_on_host = true;
        multiply(products[trial % 5]);
        ASSERT_EQ(emulated, matrix_c) << "trial " << trial;
    }
}

TEST_F(tiles, bf16_sums_even_and_odd_products_apart_before_the_accumulator) {
    constexpr float big = 0x1p24f;
    EXPECT_EQ(bf16_cell(1, {2, 3, 4, 5}, {6, 7, 8, -9}), 21);
    EXPECT_EQ(bf16_cell(0, {big, 1, -big, 1}, {1, 1, 1, 1}), 2);
    EXPECT_EQ(bf16_cell(big, {1, 1}, {1, 1}), big + 2);
    EXPECT_EQ(bf16_cell(0, {big, 0, 1, 0, -big, 0}, {1, 1, 1, 1, 1, 1}), 0);
}

TEST_F(tiles, bf16_zeroes_denormal_inputs_and_outputs) {
    EXPECT_EQ(bf16_cell(0, {0x1p-130f, 0}, {0x1p100f, 0}), 0);
    EXPECT_EQ(bf16_cell(0, {0x1p-100f, 0}, {0x1p-30f, 0}), 0);
    EXPECT_EQ(bf16_cell(0x1p-130f, {0, 0}, {0, 0}), 0);
}

TEST_F(tiles, configuring_again_and_tilezero_both_clear_a_tile) {
    for (const body_t &clear : {body_t([](program_t &p) { p.ldtilecfg(ptr[rdi]); }),
                                body_t([](program_t &p) { p.tilezero(c); })}) {
        randomise();
        matrix_t expected = matrix_c;
        for (auto &row : expected) std::fill_n(row.begin(), 64, 0);
        ASSERT_FALSE(run([&](program_t &p) {
            p.tileloadd(c, rows_of(c));
            clear(p);
            p.tilestored(rows_of(c), c);
        }));
        EXPECT_EQ(matrix_c, expected);
    }
}

TEST_F(tiles, start_row_holds_for_one_load) {
    randomise();
    shapes.bytes[1] = 2;
    ASSERT_FALSE(run([](program_t &p) {
        p.tileloadd(c, rows_of(a));
        p.tilestored(rows_of(c), c);
    }));
    EXPECT_EQ(get<uint64_t>(matrix_c, 1, 0), 0u);
    EXPECT_EQ(get<uint64_t>(matrix_c, 2, 0), get<uint64_t>(matrix_a, 2, 0));
}

TEST_F(tiles, sttilecfg_gives_the_configuration_and_zeros_after_release) {
    const auto store = [](program_t &p) {
        p.sttilecfg(ptr[rdi + offsetof(memory_t, stored_shapes)]);
    };
    ASSERT_FALSE(run(store));
    EXPECT_EQ(memory.stored_shapes.bytes, shapes.bytes);
    ASSERT_FALSE(run([&](program_t &p) {
        p.tilerelease();
        store(p);
    }));
    EXPECT_EQ(memory.stored_shapes.bytes, (std::array<uint8_t, 64>{}));
}

TEST_F(tiles, each_kind_of_instruction_is_counted) {
    reset_counters();
    multiply(&program_t::tdpbusd);
    ASSERT_FALSE(run([](program_t &p) {
        for (int i = 0; i < 4; ++i) p.tdpbf16ps(c, a, b);
        p.tilerelease();
        p.tilerelease();
    }));
    const auto [multiplies, loads, stores, configurations, releases, misses] = counters();
    EXPECT_EQ((std::array{multiplies, loads, stores, configurations, releases}),
              (std::array<int64_t, 5>{5, 3, 1, 2, 4}));
}

TEST_F(tiles, rows_a_page_apart_miss_on_every_load_and_staggered_rows_only_on_the_first) {
    constexpr int page = 4096;
    alignas(page) static std::array<char, 17 * page> data;
    shapes.set(a.getIdx(), 16, 64);
    for (const auto &[pitch, misses] : {std::pair{page, 3 * 16}, {page + 64, 16}}) {
        reset_counters();
        ASSERT_FALSE(run([&, pitch = pitch](program_t &p) {
            p.mov(Xbyak::util::rax, reinterpret_cast<uint64_t>(data.data() + (pitch - page)));
            p.mov(rsi, pitch);
            p.emulate_next();
            for (int i = 0; i < 3; ++i) p.tileloadd(a, ptr[Xbyak::util::rax + rsi]);
        }));
        EXPECT_EQ(counters().load_misses, misses) << pitch;
    }
}

TEST(cache_model, holds_48_kib_and_evicts_the_line_used_longest_ago) {
    constexpr int start = 1 << 20, size = 48 * 1024;
    cache_model_t cache;
    EXPECT_EQ(cache.touch(start, size), size / 64);
    EXPECT_EQ(cache.touch(start, size), 0);
    EXPECT_EQ(cache.touch(start, 1), 0);
    EXPECT_EQ(cache.touch(start + size - 1, 2), 1); // evicts the second line of the first set
    EXPECT_EQ(cache.touch(start, 64), 0);
    EXPECT_EQ(cache.touch(start + 4096, 64), 1);
}

TEST(cache_model, lines_for_one_use_displace_only_one_line_of_each_set) {
    constexpr int start = 1 << 20, size = 44 * 1024;
    cache_model_t cache;
    cache.touch(start, size);
    EXPECT_EQ(cache.touch(2 * start, 4 * size, cache_model_t::use_t::once), 4 * size / 64);
    EXPECT_EQ(cache.touch(start, size), 0);
}

TEST_F(tiles, palette_above_one_faults) {
    shapes.bytes[0] = 2;
    expect_refused_configuration("palette");
}

TEST_F(tiles, each_reserved_byte_faults) {
    for (const auto [first, last] : {std::array{2, 15}, {32, 47}, {56, 63}}) {
        for (int i = first; i <= last; ++i) {
            shapes.bytes[i] = 1;
            expect_refused_configuration("reserved");
            shapes.bytes[i] = 0;
        }
    }
}

TEST_F(tiles, rows_longer_than_64_bytes_fault) {
    for (const int row_bytes : {65, 256 + 4}) {
        shapes.set(7, 1, row_bytes);
        expect_refused_configuration("more than 64 bytes");
    }
}

TEST_F(tiles, more_than_16_rows_fault) {
    shapes.set(7, 17, 4);
    expect_refused_configuration("more than 16 rows");
}

TEST_F(tiles, half_empty_shape_faults) {
    shapes.set(7, 0, 4);
    expect_refused_configuration("only one");
    shapes.set(7, 1, 0);
    expect_refused_configuration("only one");
}

TEST_F(tiles, palette_zero_ignores_the_other_bytes_and_unconfigures) {
    shapes.bytes.fill(0xff);
    shapes.bytes[0] = 0;
    expect_every_use_to_fault("not configured");
}

TEST_F(tiles, use_after_release_faults) {
    expect_fault(SIGILL, "not configured", [](program_t &p) {
        p.tilerelease();
        p.tilezero(c);
    });
}

TEST_F(tiles, use_without_permission_faults_but_configuring_does_not) {
    set_tile_permission(false);
    EXPECT_FALSE(run([](program_t &) {}));
    expect_every_use_to_fault("has not asked");
    set_tile_permission(true);
}

TEST_F(tiles, empty_tile_faults) {
    expect_fault(SIGILL, "empty", [](program_t &p) { p.tilezero(unused); });
    expect_load_and_store_to_fault("empty", unused);
    expect_multiplies_to_fault("empty", unused, a, b);
    expect_multiplies_to_fault("empty", c, unused, b);
    expect_multiplies_to_fault("empty", c, a, unused);
}

TEST_F(tiles, partial_cells_fault_except_in_ldtilecfg_and_tilezero) {
    shapes.set(3, 16, 62);
    EXPECT_FALSE(run([](program_t &p) { p.tilezero(unused); }));
    expect_load_and_store_to_fault("multiple of 4", unused);
    expect_multiplies_to_fault("multiple of 4", unused, a, b);
    expect_multiplies_to_fault("multiple of 4", c, unused, b);
    expect_multiplies_to_fault("multiple of 4", c, a, unused);
}

TEST_F(tiles, start_row_past_the_last_faults) {
    shapes.bytes[1] = 16;
    expect_load_and_store_to_fault("start row", c);
}

TEST_F(tiles, c_and_a_with_different_rows_fault) {
    shapes.set(1, 15, 64);
    expect_multiplies_to_fault("C and A", c, a, b);
}

TEST_F(tiles, c_and_b_with_different_widths_fault) {
    shapes.set(2, 16, 60);
    expect_multiplies_to_fault("C and B", c, a, b);
}

TEST_F(tiles, a_and_b_with_different_depths_fault) {
    shapes.set(2, 15, 64);
    expect_multiplies_to_fault("B's rows", c, a, b);
}

const std::vector<uint8_t> tilezero_0 = {0xc4, 0xe2, 0x7b, 0x49, 0xc0};
const std::vector<uint8_t> tdpbssd_0_1_2 = {0xc4, 0xe2, 0x6b, 0x5e, 0xc1};
// The memory operand is [rdi + rsi + 256].
const std::vector<uint8_t> tileloadd_0 = {0xc4, 0xe2, 0x7b, 0x4b, 0x84, 0x37, 0, 1, 0, 0};
const std::vector<uint8_t> tilestored_0 = {0xc4, 0xe2, 0x7a, 0x4b, 0x84, 0x37, 0, 1, 0, 0};

TEST_F(tiles, repeated_tile_faults) {
    expect_invalid_encoding(tdpbssd_0_1_2, 4, 0x01); // 0, 0, 2
    expect_invalid_encoding(tdpbssd_0_1_2, 2, 0x10); // 0, 1, 0
    expect_invalid_encoding(tdpbssd_0_1_2, 4, 0x03); // 0, 2, 2
}

TEST_F(tiles, tile_above_seven_faults) {
    for (const auto &code : {tilezero_0, tdpbssd_0_1_2, tileloadd_0, tilestored_0})
        expect_invalid_encoding(code, 1, 0x80);
    expect_invalid_encoding(tdpbssd_0_1_2, 1, 0x20);
    expect_invalid_encoding(tdpbssd_0_1_2, 2, 0x40);
}

TEST_F(tiles, vex_l_or_vex_w_faults) {
    for (const auto &code : {tilezero_0, tdpbssd_0_1_2, tileloadd_0, tilestored_0})
        for (const uint8_t bit : {0x04, 0x80}) expect_invalid_encoding(code, 2, bit);
}

TEST_F(tiles, address_without_sib_byte_faults) {
    expect_invalid_encoding(tileloadd_0, 4, 0x03);
    expect_invalid_encoding(tilestored_0, 4, 0x03);
}

} // namespace
} // namespace kiln::emulator
