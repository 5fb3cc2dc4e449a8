// Generates the products of the planar algorithm, and the pass that finishes their sums.
#include "cpu/x64/conv/planar/kernel.hpp"

#include "common/arithmetic.hpp"

namespace kiln::impl::x64 {
namespace {

using enum condition_t;

bool adds_apart(const planar_kernel_conf_t &c) { return is_integer(c.sums) && !has_vnni(c.isa); }

class planar_generator_t : public jit_generator {
public:
    using args_t = planar_args_t;

    explicit planar_generator_t(const planar_kernel_conf_t &conf)
        : jit_generator("planar", conf.isa, sizeof(args_t)), c_(conf) {}

    void generate() {
        for (int row = 1; row < c_.rows; ++row)
            row_weights_.push_back(
                lease_argument(offsetof(args_t, row_weights) + row * sizeof(dim_t)));
        const Address left = argument(offsetof(args_t, vectors));
        do_while(greater, [&] {
            mov(inputs_, argument(offsetof(args_t, tile_vectors)));
            cmp(inputs_, left);
            cmovg(inputs_, left);
            dispatch(inputs_, 1, most_planar_vectors(c_), [&](int vectors) { run_lines(vectors); });
            cmp(left, 0);
        });
    }

private:
    void run_lines(int vectors) {
        const auto src = lease_argument(offsetof(args_t, src));
        const auto to = lease_argument(offsetof(args_t, sums));
        copy(lines_left_, argument(offsetof(args_t, lines)));
        loop(lines_left_, [&] {
            const register_tile_t sums = lease_tile(c_.rows, vectors);
            for (const Vmm &sum : sums.all()) zero(sum);
            reduce(sums, src);
            store(sums, to);
            add(src, argument(offsetof(args_t, src_line_bytes)));
            add(to, argument(offsetof(args_t, sums_line_bytes)));
        });
        add(argument(offsetof(args_t, src)), vectors * vector_bytes());
        add(argument(offsetof(args_t, sums)), vectors * vector_bytes());
        sub(argument(offsetof(args_t, vectors)), vectors);
    }

    void reduce(const register_tile_t &sums, const Reg64 &src) {
        const auto plane = lease_copy(src), tap = lease_gpr();
        const auto channels = lease_argument(offsetof(args_t, channels));
        const auto weights = lease_argument(offsetof(args_t, weights));

        loop(channels, [&] {
            mov(tap, argument(offsetof(args_t, taps)));
            do_while(not_equal, [&] {
                mov(inputs_, plane);
                mov(weights_, weights);
                advance(inputs_, weights_, tap);
                c_.slides != 0 ? slide(sums) : multiply(sums, {0, c_.rows});
                add(tap, sizeof(planar_tap_t));
                cmp(tap, argument(offsetof(args_t, taps_end)));
            });

            advance(plane, weights, argument_address(offsetof(args_t, channel_bytes)));
        });
    }

    // Moves two pointers by a planar_tap_t.
    void advance(const Reg64 &src, const Reg64 &weights, const RegExp &by) {
        add(src, qword[by + offsetof(planar_tap_t, src)]);
        add(weights, qword[by + offsetof(planar_tap_t, weights)]);
    }

    // Line i of the inputs meets tap i - r of the column in row r, where there is such a tap.
    void slide(const register_tile_t &sums) {
        const auto next_line = [&](range_t rows) {
            multiply(sums, rows);
            advance(inputs_, weights_, argument_address(offsetof(args_t, column_bytes)));
        };
        for (int end = 1; end < c_.rows; ++end) next_line({0, end});
        const auto left = lease_argument(offsetof(args_t, column_taps));
        sub(left, c_.rows - 1);
        when(greater, [&] { loop(left, [&] { next_line({0, c_.rows}); }); });
        for (int begin = 1; begin < c_.rows; ++begin) next_line({begin, c_.rows});
    }

    // The weights or the inputs, whichever are fewer, stay in registers while the others pass by.
    void multiply(const register_tile_t &sums, range_t rows) {
        const int first = int(rows.begin), count = int(rows.size()), vectors = sums.columns();
        const auto weight = [&](int row) {
            return row == 0 ? dword[weights_] : dword[weights_ + row_weights_[row - 1]];
        };
        const auto input = [&](int v) { return ptr[inputs_ + v * vector_bytes()]; };
        const register_tile_t held = lease_tile(1, std::min(count, vectors));
        const auto passing = lease_vector();
        if (count > vectors) {
            for (int v = 0; v < vectors; ++v) vmovups(held(0, v), input(v));
            for (int row = first; row < first + count; ++row) {
                vbroadcastss(passing, weight(row));
                for (int v = 0; v < vectors; ++v) multiply_add(sums(row, v), passing, held(0, v));
            }
            return;
        }
        for (int i = 0; i < count; ++i) vbroadcastss(held(0, i), weight(first + i));
        for (int v = 0; v < vectors; ++v) {
            if (count == 1) {
                multiply_add(sums(first, v), held(0, 0), input(v));
                continue;
            }
            vmovups(passing, input(v));
            for (int i = 0; i < count; ++i) multiply_add(sums(first + i, v), held(0, i), passing);
        }
    }

    void multiply_add(const Vmm &sum, const Vmm &weight, const Operand &input) {
        if (!is_integer(c_.sums)) return vfmadd231ps(sum, weight, input);
        if (!adds_apart(c_)) return vpdpwssd(sum, weight, input, vnni_encoding());
        const auto product = lease_vector();
        vpmaddwd(product, weight, input);
        vpaddd(sum, sum, product);
    }

    void store(const register_tile_t &sums, const Reg64 &first) {
        const auto to = lease_copy(first);
        for (int row = 0; row < sums.rows(); ++row) {
            if (row > 0) add(to, argument(offsetof(args_t, sums_row_bytes)));
            for (int v = 0; v < sums.columns(); ++v)
                vmovups(ptr[to + v * vector_bytes()], sums(row, v));
        }
    }

    const planar_kernel_conf_t &c_;
    const lease_t<Reg64> inputs_ = lease_gpr(), weights_ = lease_gpr();
    std::vector<lease_t<Reg64>> row_weights_; // from the second row on
    const Address lines_left_ = stack_slot();
};

struct finishing_conf_t {
    cpu_isa isa;
    epilogue_conf_t epilogue;
};

class finishing_generator_t : public jit_generator {
public:
    using args_t = finishing_args_t;

    explicit finishing_generator_t(const finishing_conf_t &conf)
        : jit_generator("planar_finish", conf.isa, sizeof(args_t)), epilogue_(conf.epilogue) {}

    void generate() {
        const auto line = lease_gpr(), lines = lease_gpr();
        xor_(channel_, channel_);
        do_while(not_equal, [&] {
            mov(line, argument(offsetof(args_t, sums)));
            mov(lines, argument(offsetof(args_t, lines)));
            copy(qword[offset_], argument(offsetof(args_t, offset)));
            loop(lines, [&] {
                finish_line(line);
                add(line, argument(offsetof(args_t, sums_line_bytes)));
                add(qword[offset_], lease_argument(offsetof(args_t, line_stride)));
            });
            add(argument(offsetof(args_t, sums)),
                lease_argument(offsetof(args_t, sums_channel_bytes)));
            add(argument(offsetof(args_t, offset)),
                lease_argument(offsetof(args_t, channel_stride)));
            inc(channel_);
            cmp(channel_, argument(offsetof(args_t, channels)));
        });
    }

private:
    void finish_line(const Reg64 &line) {
        const auto from = lease_copy(line), left = lease_argument(offsetof(args_t, columns));
        mov(column_, argument(offsetof(args_t, first_column)));
        const auto finish = [&](int vectors, const lanes_t &last_lanes) {
            const register_tile_t sums = lease_tile(1, vectors);
            for (int v = 0; v < vectors; ++v) vmovups(sums(0, v), ptr[from + v * vector_bytes()]);
            emit_epilogue(
                *this, epilogue_, sums,
                {argument(offsetof(args_t, values)), offset_, 8, column_, last_lanes, &channel_});
        };
        for (const int vectors : {8, 2, 1}) {
            const int columns = vectors * vector_lanes();
            loop_while(
                greater_equal, [&] { cmp(left, columns); },
                [&] {
                    finish(vectors, {});
                    add(from, 4 * columns);
                    add(column_, columns);
                    sub(left, columns);
                });
        }
        test(left, left);
        when(not_equal, [&] { finish(1, lanes_t(*this, left)); });
    }

    const epilogue_conf_t &epilogue_;
    const lease_t<Reg64> channel_ = lease_gpr(), column_ = lease_gpr();
    const RegExp offset_ = reserve_stack(8); // of the line
};

} // namespace

int most_planar_vectors(const planar_kernel_conf_t &conf) {
    const int registers = vector_registers(conf.isa) - 1 - int(adds_apart(conf));
    int vectors = 12; // more add code and no speed
    while (conf.rows * vectors + std::min(conf.rows, vectors) > registers) --vectors;
    return vectors;
}

kernel_t<planar_args_t> fetch_planar_kernel(const planar_kernel_conf_t &conf) {
    return fetch_kernel<planar_generator_t>(conf);
}

kernel_t<finishing_args_t> fetch_finishing_kernel(cpu_isa isa, const epilogue_conf_t &epilogue) {
    return fetch_kernel<finishing_generator_t>(finishing_conf_t{isa, epilogue});
}

} // namespace kiln::impl::x64
