// Vectors use the microkernel of convolution. Tiles have no epilogue or tails to mind here, since
// the operands are padded.
#include "cpu/x64/attention/products.hpp"

#include "cpu/x64/jit/amx_tiles.hpp"

namespace kiln::impl::x64::attention {
namespace {

struct tile_product_conf_t {
    int vectors, pieces;
};

class tile_product_t : public jit_generator {
public:
    using args_t = tile_product_args_t;

    explicit tile_product_t(const tile_product_conf_t &conf)
        : jit_generator("attention_tiles", cpu_isa::avx512_core_amx, sizeof(args_t)), c_(conf),
          tile_bytes_(max_tile_rows * conf.vectors * max_tile_row_bytes) {}

    void generate() {
        mov(panel_pitch_, c_.vectors * max_tile_row_bytes);
        const auto left = lease_argument(offsetof(args_t, row_tiles));
        const auto last_block = [&](int waiting) {
            block(1, waiting);
            store_all(1);
        };
        sub(left, 2);
        when(
            condition_t::less, [&] { last_block(0); },
            [&] {
                block(2, 0);
                loop_while(
                    condition_t::greater_equal, [&] { sub(left, 2); }, [&] { block(2, 2); });
                test(left, 1);
                when(
                    condition_t::not_equal, [&] { last_block(2); }, [&] { store_all(2); });
            });
    }

private:
    static Tmm sum(int row, int column) { return Tmm(2 * row + column); }
    static Tmm a_tile(int row) { return Tmm(4 + row); }
    static Tmm b_tile(int column) { return Tmm(6 + column); }

    // The sums of the block before, `waiting` rows of tiles, are stored among the first multiplies.
    void block(int rows, int waiting) {
        const std::array a{lease_copy(next_rows_), lease_gpr()};
        imul(a[1], pitch_, max_tile_rows);
        lea(next_rows_, ptr[next_rows_ + a[1] * 2]);
        add(a[1], a[0]);
        const auto b = lease_argument(offsetof(args_t, panel));
        const std::span used(a.data(), size_t(rows));
        step(used, b, [&](int row, int v) {
            if (waiting > 0) store(row, v);
            tilezero(sum(row, v));
        });
        for (int v = 0; rows < waiting && v < c_.vectors; ++v) store(1, v);
        add_offset(result_, dim_t(waiting) * tile_bytes_);
        const auto left = lease_argument(offsetof(args_t, steps));
        loop_while(
            condition_t::not_equal, [&] { dec(left); }, [&] { step(used, b, [](int, int) {}); });
    }

    void store(int row, int v) {
        tilestored(ptr[result_ + panel_pitch_ + row * tile_bytes_ + v * max_tile_row_bytes],
                   sum(row, v));
    }
    void store_all(int rows) {
        for (int i = 0; i < rows * c_.vectors; ++i) store(i / c_.vectors, i % c_.vectors);
    }

    // Of nine products of pieces, three are too small to matter. The others come in an order that
    // changes one operand at a time, and each tile is loaded just before its first use. The rows
    // pass by once, and leave L1 to the panel.
    void step(std::span<const lease_t<Reg64>> a, const Reg64 &b,
              const std::function<void(int, int)> &before_first) {
        struct pieces_t {
            int of_a, of_b;
        };
        constexpr std::array<pieces_t, 6> order{{{2, 0}, {1, 0}, {1, 1}, {0, 1}, {0, 2}, {0, 0}}};
        std::array held_a{-1, -1}, held_b{-1, -1};
        const auto products = std::span(order).last(c_.pieces == 1 ? 1 : order.size());
        for (const auto &[of_a, of_b] : products)
            for (int row = 0; row < int(a.size()); ++row)
                for (int v = 0; v < c_.vectors; ++v) {
                    if (std::exchange(held_a[row], of_a) != of_a)
                        tileloaddt1(a_tile(row), ptr[a[row] + pitch_ + of_a * max_tile_row_bytes]);
                    if (std::exchange(held_b[v], of_b) != of_b)
                        tileloadd(
                            b_tile(v),
                            ptr[b + panel_pitch_ + of_b * tile_bytes_ + v * max_tile_row_bytes]);
                    if (of_a == products[0].of_a) before_first(row, v);
                    tdpbf16ps(sum(row, v), a_tile(row), b_tile(v));
                }
        for (const Reg64 &row : a) add(row, c_.pieces * max_tile_row_bytes);
        add(b, c_.pieces * tile_bytes_);
    }

    tile_product_conf_t c_;
    int tile_bytes_; // 16 rows of the panel or of the result
    lease_t<Reg64> next_rows_ = lease_argument(offsetof(args_t, a) + offsetof(rows_t, first));
    lease_t<Reg64> pitch_ = lease_argument(offsetof(args_t, a) + offsetof(rows_t, pitch));
    lease_t<Reg64> result_ = lease_argument(offsetof(args_t, result));
    lease_t<Reg64> panel_pitch_ = lease_gpr();
};

class cutting_kernel_t : public jit_generator {
public:
    using args_t = cutting_args_t;

    explicit cutting_kernel_t(cpu_isa isa)
        : jit_generator("attention_pieces", isa, sizeof(args_t)) {}

    // A piece is the upper half of what the pieces before it left over.
    void generate() {
        std::array<uint32_t, 16> odd_words{};
        for (uint32_t i = 0; i < 16; ++i) odd_words[i] = (4 * i + 3) << 16 | (4 * i + 1);
        const auto picks = lease_vector(), upper = lease_vector(), piece = lease_vector();
        const register_tile_t x = lease_tile(1, 2);
        vmovups(picks, constant_table(odd_words));
        vmovups(upper, constant_bits(0xffff0000));
        const auto from_row = lease_argument(offsetof(args_t, from) + offsetof(rows_t, first));
        const auto to_row = lease_argument(offsetof(args_t, to));
        loop(lease_argument(offsetof(args_t, rows)), [&] {
            const auto from = lease_copy(from_row), to = lease_copy(to_row);
            loop(lease_argument(offsetof(args_t, steps)), [&] {
                for (int v = 0; v < 2; ++v) vmovups(x(0, v), ptr[from + v * 64]);
                for (int i = 0; i < 3; ++i) {
                    for (int v = 0; v < 2 && i > 0; ++v) {
                        vandps(piece, x(0, v), upper);
                        vsubps(x(0, v), x(0, v), piece);
                    }
                    vmovaps(piece, picks);
                    vpermi2w(piece, x(0, 0), x(0, 1));
                    vmovups(ptr[to + i * 64], piece);
                }
                add(from, 2 * 64);
                add(to, 3 * 64);
            });
            add(from_row, argument(offsetof(args_t, from) + offsetof(rows_t, pitch)));
            add(to_row, argument(offsetof(args_t, to_pitch)));
        });
    }
};

} // namespace

product_t::product_t(const conf_t &c, int vectors)
    : row_bytes_(dim_t(vectors) * vector_bytes(c.isa)), step_values_(c.step_values()) {
    if (c.uses_tiles)
        on_tiles_ = fetch_kernel<tile_product_t>(tile_product_conf_t{vectors, pieces_in(c.form)});
    else
        on_vectors_ = fetch_reduction({.isa = c.isa,
                                       .dot = c.form == form_t::bf16 ? dot_t::dpbf16 : dot_t::fma,
                                       .weights = c.staged_type(),
                                       .columns = vectors * vector_lanes(c.isa),
                                       .step_bytes = int(row_bytes_)});
}

void product_t::operator()(const rows_t &a, dim_t rows, dim_t length, const char *panel,
                           float *result) const {
    const dim_t steps = div_up(std::max<dim_t>(length, 1), step_values_);
    if (on_tiles_) return on_tiles_({a, panel, result, div_up(rows, max_tile_rows), steps});
    std::array<row_t, 96> offsets; // a multiple of the rows of every register tile
    for (dim_t i = 0; i < std::min(rows, std::ssize(offsets)); ++i)
        offsets[i].a_bytes = i * a.pitch;
    for (dim_t first = 0; first < rows; first += std::ssize(offsets))
        on_vectors_({.a = a.first + first * a.pitch,
                     .rows = offsets.data(),
                     .row_count = std::min(rows - first, std::ssize(offsets)),
                     .b = panel,
                     .steps = steps,
                     .sums = reinterpret_cast<char *>(result) + first * row_bytes_,
                     .sums_row_bytes = row_bytes_});
}

kernel_t<cutting_args_t> fetch_cutting_kernel() {
    return fetch_kernel<cutting_kernel_t>(cpu_isa::avx512_core);
}

} // namespace kiln::impl::x64::attention
