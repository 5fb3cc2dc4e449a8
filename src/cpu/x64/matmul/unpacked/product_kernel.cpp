// Turns B into steps as it reads it. A step is a vector with four bytes for each column, as in a
// packed panel, so the sums have the order of a convolution's.
//
//   for each instance
//       for each tile of rows
//           for each panel
//               for each step: sums += A * step          on AMX, 16 steps at a time from the stack
#include "cpu/x64/jit/amx_tiles.hpp"
#include "cpu/x64/matmul/unpacked/kernels.hpp"

namespace kiln::impl::x64::unpacked {
namespace {

using enum condition_t;

class product_generator_t : public jit_generator {
public:
    using args_t = product_args_t;

    explicit product_generator_t(const product_conf_t &conf)
        : jit_generator("unpacked_product", conf.isa, sizeof(args_t)), c_(conf),
          size_(size_of(conf.b_type)), step_depth_(values_per_step(conf.dot)) {}

    void generate() {
        if (c_.is_narrow != 0)
            lanes_.emplace(*this, columns_.emplace(lease_argument(offsetof(args_t, panels))));
        else
            lanes_.emplace();
        if (uses_tiles()) steps_ = reserve_stack(c_.vectors * step_tile_bytes);
        loop(argument(offsetof(args_t, instances)), [&] {
            copy(tile_a_, field(offsetof(args_t, a), offsetof(matrices_t, first)));
            copy(tile_sums_, field(offsetof(args_t, sums), offsetof(matrices_t, first)));
            uses_tiles() ? panels(0) : row_tiles();
            for (const size_t of :
                 {offsetof(args_t, a), offsetof(args_t, b), offsetof(args_t, sums)})
                add(field(of, offsetof(matrices_t, first)),
                    lease_copy(field(of, offsetof(matrices_t, instance_stride))));
        });
    }

private:
    static constexpr int step_tile_bytes = max_tile_rows * max_tile_row_bytes;

    // Where one tile's reduction stands. Each pointer into A serves three rows.
    struct cursor_t {
        std::vector<lease_t<Reg64>> a;
        lease_t<Reg64> b;
        std::optional<register_tile_t> sums; // unless they are in tiles
    };

    bool uses_tiles() const { return has_amx(isa()); }
    Address field(size_t matrices, size_t member) const { return argument(matrices + member); }
    Address sums_pitch() const {
        return field(offsetof(args_t, sums), offsetof(matrices_t, pitch));
    }

    void row_tiles() {
        copy(rows_left_, argument(offsetof(args_t, rows)));
        do_while(greater, [&] {
            {
                // The last two tiles share their rows, since a low tile cannot hide the latency.
                const auto rows = lease_copy(rows_left_);
                cmp(rows, c_.tile_rows);
                when(greater, [&] {
                    inc(rows);
                    shr(rows, 1);
                    cmp(rows, c_.tile_rows);
                    when(greater, [&] { mov(rows, c_.tile_rows); });
                });
                mov(tile_rows_, rows);
            }
            dispatch(tile_rows_, 1, c_.tile_rows, [&](int rows) {
                panels(rows);
                const auto bytes = lease_gpr();
                imul(bytes, a_pitch_, rows);
                add(tile_a_, bytes);
                imul(bytes, sums_pitch(), rows);
                add(tile_sums_, bytes);
                sub(rows_left_, rows);
            });
        });
    }

    void panels(int rows) {
        copy(panel_b_, field(offsetof(args_t, b), offsetof(matrices_t, first)));
        copy(panel_sums_, tile_sums_);
        if (c_.is_narrow != 0) return panel(rows);
        copy(panels_left_, argument(offsetof(args_t, panels)));
        loop(panels_left_, [&] {
            panel(rows);
            const int columns = c_.vectors * vector_lanes();
            const auto bytes = lease_gpr();
            c_.order == order_t::by_rows ? mov(bytes, columns * size_)
                                         : imul(bytes, b_pitch_, columns);
            add(panel_b_, bytes);
            add(panel_sums_, c_.vectors * vector_bytes());
        });
    }

    void panel(int rows) {
        cursor_t at{{}, lease_copy(panel_b_), {}};
        at.a.push_back(lease_copy(tile_a_));
        for (int row = 3; row < rows; row += 3) {
            auto next = lease_gpr();
            lea(next, ptr[at.a.back() + a_pitch_ * 2]);
            add(next, a_pitch_);
            at.a.push_back(std::move(next));
        }
        if (c_.order == order_t::by_columns && c_.prefetches != 0) {
            imul(prefetch_, b_pitch_, std::max(c_.vectors * vector_lanes(), 16));
            add(prefetch_, at.b);
        }
        if (!uses_tiles()) at.sums.emplace(lease_tile(rows, c_.vectors));
        cmp(argument(offsetof(args_t, resumes)), 0);
        when(
            equal, [&] { clear_sums(at); }, [&] { move_sums(at, move_t::load); });
        reduce(at);
        move_sums(at, move_t::store);
    }

    void clear_sums(const cursor_t &at) {
        for (int v = 0; uses_tiles() && v < c_.vectors; ++v) tilezero(Tmm(v));
        if (uses_tiles()) return;
        for (const Vmm &sum : at.sums->all()) zero(sum);
        // The stores will then find their lines.
        if (at.sums->rows() > 2 && c_.is_narrow == 0) move_sums(at, move_t::fetch);
    }

    enum class move_t { load, store, fetch };

    void move_sums(const cursor_t &at, move_t move) {
        const auto row_at = lease_copy(panel_sums_);
        if (uses_tiles()) {
            const auto pitch = lease_copy(sums_pitch());
            if (c_.swaps_tiles != 0) mov(pitch, 4);
            for (int v = 0; v < c_.vectors; ++v) {
                const Address place = ptr[row_at + pitch + v * vector_bytes()];
                move == move_t::load ? tileloadd(Tmm(v), place) : tilestored(place, Tmm(v));
            }
            return;
        }
        for (int row = 0; row < at.sums->rows(); ++row) {
            if (row > 0) add(row_at, sums_pitch());
            for (int v = 0; v < c_.vectors; ++v) {
                const RegExp place = row_at + v * vector_bytes();
                if (move == move_t::load)
                    load_floats(*this, (*at.sums)(row, v), place, data_type_t::f32, *lanes_);
                if (move == move_t::store)
                    store_floats(*this, place, (*at.sums)(row, v), data_type_t::f32, *lanes_);
                if (move == move_t::fetch && v * vector_bytes() % 64 == 0)
                    prefetcht0(ptr[place + 63]);
            }
        }
    }

    void reduce(const cursor_t &at) {
        const auto left = lease_argument(offsetof(args_t, depth));
        const auto rounds_of = [&](int steps) {
            loop_while(
                greater_equal, [&] { sub(left, steps * step_depth_); },
                [&] {
                    if (c_.swaps_tiles != 0) return multiply_swapped_tiles(at);
                    if (c_.order == order_t::by_columns) line_of_columns(at);
                    for (int step = 0; c_.order == order_t::by_rows && step < steps; ++step)
                        step_of_rows(at, step);
                    if (uses_tiles()) multiply_tiles(at);
                    for (const Reg64 &a : at.a) add(a, 4 * steps);
                });
        };
        if (c_.order == order_t::by_columns || uses_tiles())
            return rounds_of(64 / size_ / step_depth_);
        if (c_.is_narrow == 0) {
            rounds_of(reduction_unroll);
            add(left, reduction_unroll * step_depth_);
        }
        rounds_of(1);
    }

    void prefetch(const RegExp &row, int offset) {
        if (c_.prefetches != 0) prefetcht1(ptr[row + prefetch_ + offset]);
    }

    // In the order of its addresses, a line for each line that is read.
    void prefetch_next_panel(int line) {
        if (c_.prefetches != 0) prefetcht1(ptr[prefetch_ + line * 64]);
    }

    // Each row of the step is widened to the lanes, and moved to its place within them.
    void step_of_rows(const cursor_t &at, int step) {
        const register_tile_t weights = lease_tile(1, c_.vectors);
        const int bytes = vector_lanes() * size_;
        for (int row = 0; row < step_depth_; ++row) {
            for (int offset = 0; offset < c_.vectors * bytes; offset += 64) prefetch(at.b, offset);
            for (int v = 0; v < c_.vectors; ++v) load_row(weights(0, v), at.b + v * bytes, row);
            add(at.b, b_pitch_);
        }
        multiply(at, weights.all(), 0, step);
    }

    void load_row(const Vmm &step, const RegExp &from, int row) {
        if (c_.dot == dot_t::fma) return load_floats(*this, step, from, c_.b_type, *lanes_);
        const data_type_t type = c_.dot == dot_t::dpbusd ? data_type_t::u8 : c_.b_type;
        if (row == 0) return load_integers(*this, step, from, type, *lanes_);
        const auto more = lease_vector();
        load_integers(*this, more, from, type, *lanes_);
        vpslld(more, more, 32 / step_depth_ * row);
        if (c_.dot != dot_t::maddwd) return vorps(step, step, more);
        // The first row's sign fills the upper half.
        if (!is_avx512()) return vpblendw(step, step, more, 0xaa);
        constexpr uint8_t second_or_both_others = 0xec;
        vpternlogd(step, more, constant_bits(0xffff), second_or_both_others);
    }

    // Reads 64 bytes of each column. The loads put 16 bytes of every fourth column side by side,
    // which leaves transpositions of 4 by 4 within those quarters.
    void line_of_columns(const cursor_t &at) {
        const int quarters = vector_bytes() / 16;
        const auto column = lease_gpr(), first = lease_copy(at.b);
        for (int v = 0; v < c_.vectors; ++v) {
            for (int done = 0; done < 4; done += quarters) {
                const register_tile_t square = lease_tile(quarters, 4);
                mov(column, first);
                for (int i = 0; i < vector_lanes(); ++i) {
                    for (int q = 0; q < quarters; ++q)
                        load_quarter(square(q, i % 4), i / 4, ptr[column + 16 * (done + q)]);
                    if (done == 0) prefetch_next_panel(v * vector_lanes() + i);
                    add(column, b_pitch_);
                }
                for (int q = 0; q < quarters; ++q)
                    transpose_quarter(at, square, q, v, 4 * (done + q));
            }
            mov(first, column);
        }
        add(at.b, 64);
        add(prefetch_, c_.vectors * vector_lanes() * 64);
    }

    void load_quarter(const Vmm &to, int place, const Address &from) {
        if (place == 0) return vmovups(xmm_of(to), from);
        is_avx512() ? vinsertf32x4(zmm_of(to), zmm_of(to), from, uint8_t(place))
                    : vinsertf128(ymm_of(to), ymm_of(to), from, 1);
    }

    void transpose_quarter(const cursor_t &at, const register_tile_t &square, int q, int v,
                           int first_dword) {
        const Vmm &r0 = square(q, 0), &r1 = square(q, 1), &r2 = square(q, 2), &r3 = square(q, 3);
        const auto spare = lease_vector();
        vpunpckldq(spare, r0, r1);
        vpunpckhdq(r1, r0, r1);
        vpunpckldq(r0, r2, r3);
        vpunpckhdq(r3, r2, r3);
        vpunpcklqdq(r2, spare, r0);
        vpunpckhqdq(r0, spare, r0);
        vpunpcklqdq(spare, r1, r3);
        vpunpckhqdq(r3, r1, r3);
        const std::array<Vmm, 4> dwords{r2, r0, spare, r3};
        // Where the dot product takes wider values than B has, a dword makes two steps.
        const int steps = 4 / size_ / step_depth_;
        for (int i = 0; i < 4; ++i)
            for (int half = 0; half < steps; ++half) {
                if (steps == 2) widen_half(r1, dwords[i], half);
                multiply(at, {steps == 2 ? r1 : dwords[i]}, v, (first_dword + i) * steps + half);
            }
    }

    void widen_half(const Vmm &to, const Vmm &from, int half) {
        if (c_.dot == dot_t::fma)
            return half == 0 ? vpslld(to, from, 16) : vandps(to, from, constant_bits(0xffff0000));
        std::array<uint32_t, 16> to_upper_bytes{};
        for (uint32_t lane = 0; lane < 16; ++lane) {
            const uint32_t byte = lane % 4 * 4 + 2 * half;
            to_upper_bytes[lane] = (byte + 1) << 24 | byte << 8;
        }
        vpshufb(to, from, constant_table(to_upper_bytes));
        vpsraw(to, to, 8);
    }

    // Adds one step of the round for the vectors of columns from `first` on.
    void multiply(const cursor_t &at, const std::vector<Vmm> &weights, int first, int step) {
        const int count = int(weights.size());
        if (uses_tiles()) {
            for (int v = 0; v < count; ++v)
                vmovaps(ptr[steps_ + (first + v) * step_tile_bytes + step * max_tile_row_bytes],
                        weights[v]);
            return;
        }
        const auto value = lease_vector();
        for (int row = 0; row < at.sums->rows(); ++row) {
            const RegExp base = at.a[row / 3] + 4 * step,
                         from = row % 3 == 0 ? base : base + a_pitch_ * (row % 3);
            if (count == 1 && is_avx512() && !is_integer(c_.b_type)) {
                multiply_add((*at.sums)(row, first), weights[0], ptr_b[from]);
                continue;
            }
            vbroadcastss(value, dword[from]);
            for (int v = 0; v < count; ++v)
                multiply_add((*at.sums)(row, first + v), value, weights[v]);
        }
    }

    void multiply_add(const Vmm &sum, const Vmm &a, const Operand &b) {
        if (c_.dot == dot_t::fma) return vfmadd231ps(sum, a, b);
        if (c_.dot == dot_t::dpbf16) return vdpbf16ps(sum, a, b);
        if (c_.dot == dot_t::dpbusd) return vpdpbusd(sum, a, b, vnni_encoding());
        const auto product = lease_vector();
        vpmaddwd(product, a, b);
        vpaddd(sum, sum, product);
    }

    void multiply_tiles(const cursor_t &at) {
        const Tmm a(tiles_with_rows_of_a - 1);
        const auto pitch = lease_gpr();
        mov(pitch, max_tile_row_bytes);
        tileloadd(a, ptr[at.a[0] + a_pitch_]);
        for (int v = 0; v < c_.vectors; ++v) {
            const Tmm b(tiles_with_rows_of_a + v % (tile_registers - tiles_with_rows_of_a));
            tileloadd(b, ptr[steps_ + pitch + v * step_tile_bytes]);
            c_.dot == dot_t::dpbf16 ? tdpbf16ps(Tmm(v), a, b) : tdpbusd(Tmm(v), a, b);
        }
    }

    void multiply_swapped_tiles(const cursor_t &at) {
        const Tmm a(tiles_with_rows_of_a - 1);
        const auto dword_bytes = lease_gpr(), columns = lease_copy(at.b);
        mov(dword_bytes, 4);
        tileloadd(a, ptr[at.a[0] + dword_bytes]);
        for (int v = 0; v < c_.vectors; ++v) {
            const Tmm b(tiles_with_rows_of_a + v);
            tileloaddt1(b, ptr[columns + b_pitch_]);
            tdpbf16ps(Tmm(v), b, a);
            for (int i = 0; i < max_tile_rows; ++i) prefetch_next_panel(v * max_tile_rows + i);
            for (int half = 0; half < 2; ++half) lea(columns, ptr[columns + b_pitch_ * 8]);
        }
        add(prefetch_, c_.vectors * max_tile_rows * 64);
        add(at.a[0], max_tile_row_bytes);
        add(at.b, max_tile_row_bytes);
    }

    product_conf_t c_;
    int size_, step_depth_; // of an element of B, and in such elements
    lease_t<Reg64> a_pitch_ = lease_copy(field(offsetof(args_t, a), offsetof(matrices_t, pitch)));
    lease_t<Reg64> b_pitch_ = lease_copy(field(offsetof(args_t, b), offsetof(matrices_t, pitch)));
    // By rows a distance, and by columns an address.
    lease_t<Reg64> prefetch_ = lease_argument(offsetof(args_t, prefetch_bytes));
    std::optional<lease_t<Reg64>> columns_; // of a narrow panel
    std::optional<lanes_t> lanes_;
    RegExp steps_; // a tile for each vector of columns
    Address rows_left_ = stack_slot(), tile_rows_ = stack_slot(), tile_a_ = stack_slot(),
            tile_sums_ = stack_slot();
    Address panels_left_ = stack_slot(), panel_b_ = stack_slot(), panel_sums_ = stack_slot();
};

} // namespace

product_kernel_t fetch_product_kernel(const product_conf_t &conf) {
    return fetch_kernel<product_generator_t>(conf);
}

} // namespace kiln::impl::x64::unpacked
