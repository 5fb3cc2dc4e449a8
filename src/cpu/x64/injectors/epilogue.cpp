// Applies each step of the chain to the whole tile in turn, so that an operand is loaded once for
// all the rows that share it.
#include "cpu/x64/injectors/epilogue.hpp"

#include <functional>
#include <stdexcept>

#include "cpu/x64/injectors/derivative.hpp"
#include "cpu/x64/injectors/group.hpp"
#include "cpu/x64/injectors/tile_store.hpp"

namespace kiln::impl::x64 {
namespace {

using kind_t = step_t::kind_t;

// A long function is unrolled over one group, or over this many vectors.
constexpr int max_unrolled_vectors = 4;
// So many chains of dependent instructions keep the vector units busy.
constexpr int max_group = 8;

std::span<const step_t> steps_of(const epilogue_conf_t &conf) {
    return {conf.steps.data(), size_t(conf.length)};
}

bool stays_integer(const epilogue_conf_t &conf) {
    return conf.sums == data_type_t::s32 && conf.dst == data_type_t::s32 &&
           (conf.length == 0 || conf.steps[0].kind == kind_t::integer_sum);
}

bool is_same_along_rows(const operand_conf_t &operand) {
    return operand.spread == spread_t::scalar || operand.spread == spread_t::by_row;
}

int spare_groups_of(const step_t &step) {
    return step.kind == kind_t::derivative ? spare_groups_of_derivative(step.function)
                                           : spare_groups(step.function);
}

void emit_function(const step_t &step, const group_t &x) {
    (step.kind == kind_t::derivative ? emit_derivative : emit_eltwise)(step.function, x);
}

void emit_binary(jit_generator &g, algorithm alg, const Vmm &x, const Operand &y) {
    using enum algorithm;
    const auto compare = [&](predicate_t predicate) {
        comparison_t(g, x, predicate, y).value_or_zero(x, g.constant(1));
    };
    switch (alg) {
    case binary_add: return g.vaddps(x, x, y);
    case binary_sub: return g.vsubps(x, x, y);
    case binary_mul: return g.vmulps(x, x, y);
    case binary_div: return g.vdivps(x, x, y);
    case binary_min: return emit_extreme(g, extreme_t::minimum, x, y);
    case binary_max: return emit_extreme(g, extreme_t::maximum, x, y);
    case binary_ge: return compare(predicate_t::greater_equal);
    case binary_gt: return compare(predicate_t::greater);
    case binary_le: return compare(predicate_t::less_equal);
    case binary_lt: return compare(predicate_t::less);
    case binary_eq: return compare(predicate_t::equal);
    case binary_ne: return compare(predicate_t::not_equal);
    default: throw std::logic_error("not a binary algorithm");
    }
}

class chain_t {
public:
    chain_t(jit_generator &g, const epilogue_conf_t &conf, const register_tile_t &tile,
            const output_block_t &block)
        : g_(g), conf_(conf), tile_(tile), block_(block), vectors_(tile.all()),
          values_(g.lease_gpr()) {
        g.mov(values_, block.values);
    }

    void emit() {
        if (conf_.sums == data_type_t::s32 && !stays_integer(conf_))
            for (const Vmm &x : vectors_) g_.vcvtdq2ps(x, x);
        for (index_ = 0; index_ < conf_.length; ++index_) apply_unless_idle(conf_.steps[index_]);

        tile_cursor_t dst =
            cursor(offsetof(epilogue_values_t, dst), {spread_t::by_element, conf_.dst});
        store_tile(g_, dst, tile_, stays_integer(conf_) ? data_type_t::f32 : conf_.dst,
                   block_.last_lanes);
    }

private:
    using combine_t = std::function<void(const Vmm &, const Operand &)>;
    using prepare_t = std::function<void(const Vmm &)>;

    void apply_unless_idle(const step_t &step) {
        if (step.may_idle == 0) return apply(step);
        g_.cmp(g_.byte[values_ + field(offsetof(step_values_t, is_idle))], 0);
        g_.when(condition_t::equal, [&] { apply(step); });
    }

    void apply(const step_t &step) {
        switch (step.kind) {
        case kind_t::load: return load(step.operand);
        case kind_t::eltwise:
        case kind_t::derivative: return apply_function(step);
        case kind_t::sum: return add_old_values(step.operand);
        case kind_t::integer_sum:
            return for_each_operand(offsetof(epilogue_values_t, dst),
                                    {spread_t::by_element, data_type_t::f32},
                                    [&](const Vmm &x, const Operand &y) { g_.vpaddd(x, x, y); });
        case kind_t::multiply_add: return multiply_add(step);
        case kind_t::prelu:
            return for_each_operand(
                field(offsetof(step_values_t, operand)), step.operand,
                [&](const Vmm &x, const Operand &y) { emit_leaky_relu(g_, x, y); });
        case kind_t::scaled_binary:
            return step.function.alg == algorithm::binary_select ? select(step)
                                                                 : apply_scaled(step);
        case kind_t::binary:
            if (step.function.alg == algorithm::binary_select) return select(step);
            return for_each_operand(
                field(offsetof(step_values_t, operand)), step.operand,
                [&](const Vmm &x, const Operand &y) { emit_binary(g_, step.function.alg, x, y); });
        }
    }

    void load(const operand_conf_t &operand) {
        tile_cursor_t from = cursor(field(offsetof(step_values_t, operand)), operand);
        for (int i = 0; i < int(vectors_.size()); ++i) load(vectors_[i], from, operand, i);
    }

    // Loads the operand of the tile's vector i.
    void load(const Vmm &to, tile_cursor_t &from, const operand_conf_t &operand, int i) {
        const int row = i / tile_.columns(), column = i % tile_.columns();
        if (is_same_along_rows(operand))
            return broadcast_float(g_, to, from.at(row, 0), operand.type);
        load_floats(g_, to, from.at(row, column), operand.type, lanes_of(column));
    }

    // Takes the tile through a function in groups as large as the registers allow.
    void apply_function(const step_t &step) {
        const int spares = spare_groups_of(step), count = int(vectors_.size());
        const int size = spares == 0 ? count : std::min(g_.free_vectors() / spares, max_group);
        if (size == 0) throw std::logic_error("a function ran out of registers");
        if (spares > 1 && count > std::max(size, max_unrolled_vectors)) return apply_in_loop(step);
        for (int first = 0; first < count; first += size)
            emit_function(step, {g_, {&vectors_[first], size_t(std::min(size, count - first))}});
    }

    // The tile waits in memory, which frees its registers for the function.
    void apply_in_loop(const step_t &step) {
        const int bytes = g_.vector_bytes(), count = int(vectors_.size());
        const int most =
            std::min((count + g_.free_vectors()) / (1 + spare_groups_of(step)), max_group);
        const int groups = int(div_up(count, most)), size = int(div_up(count, groups));
        register_pool_t idle;
        for (int i = size; i < count; ++i) idle.free |= 1U << vectors_[i].getIdx();

        if (!spill_) spill_ = g_.reserve_stack((count + max_group) * bytes);
        const RegExp spill = *spill_;
        for (int i = 0; i < groups * size; ++i)
            g_.vmovaps(g_.ptr[spill + i * bytes], vectors_[i % count]);
        const auto at = g_.lease_gpr();
        g_.mov(at, (groups - 1) * size * bytes);
        g_.do_while(condition_t::greater_equal, [&] {
            for (int i = 0; i < size; ++i) g_.vmovaps(vectors_[i], g_.ptr[spill + at + i * bytes]);
            emit_function(step, {g_, {vectors_.data(), size_t(size)}, &idle});
            for (int i = 0; i < size; ++i) g_.vmovaps(g_.ptr[spill + at + i * bytes], vectors_[i]);
            g_.sub(at, size * bytes);
        });
        for (int i = size; i < count; ++i) g_.vmovaps(vectors_[i], g_.ptr[spill + i * bytes]);
    }

    void apply_scaled(const step_t &step) {
        const auto factor = broadcast(offsetof(step_values_t, factor));
        const size_t operand = field(offsetof(step_values_t, operand));
        if (step.function.alg == algorithm::binary_add)
            return add_scaled(operand, step.operand, factor);
        for_each_operand(
            operand, step.operand,
            [&](const Vmm &x, const Operand &y) { emit_binary(g_, step.function.alg, x, y); },
            [&](const Vmm &y) { g_.vmulps(y, y, factor); });
    }

    // An integer result rounds the product, like every other step on its way.
    void add_scaled(size_t pointer, const operand_conf_t &operand, const Vmm &factor,
                    const prepare_t &prepare = {}) {
        if (!is_integer(conf_.dst))
            return for_each_operand(
                pointer, operand,
                [&](const Vmm &x, const Operand &y) { g_.vfmadd231ps(x, factor, y); }, prepare);
        for_each_operand(
            pointer, operand, [&](const Vmm &x, const Operand &y) { g_.vaddps(x, x, y); },
            [&](const Vmm &y) {
                if (prepare) prepare(y);
                g_.vmulps(y, y, factor);
            });
    }

    void add_old_values(const operand_conf_t &old) {
        const size_t dst = offsetof(epilogue_values_t, dst), shift = offsetof(step_values_t, shift);
        const auto factor = broadcast(offsetof(step_values_t, factor));
        const auto add_shifted = [&] {
            const auto zero_point = broadcast(shift);
            add_scaled(dst, old, factor, [&](const Vmm &y) { g_.vsubps(y, y, zero_point); });
        };
        g_.cmp(g_.dword[values_ + field(shift)], 0);
        g_.when(condition_t::not_equal, add_shifted, [&] { add_scaled(dst, old, factor); });
    }

    // Takes the vectors in an order in which those that share their operands follow each other.
    void multiply_add(const step_t &step) {
        const auto factor = g_.lease_vector(), addend = g_.lease_vector();
        tile_cursor_t factors = cursor(field(offsetof(step_values_t, operand)), step.operand);
        tile_cursor_t addends = cursor(field(offsetof(step_values_t, condition)), step.condition);
        const int rows = tile_.rows(), columns = tile_.columns();
        const bool by_column = step.operand.spread == spread_t::by_column;
        const int sharing = by_column ? rows : is_same_along_rows(step.operand) ? columns : 1;
        for (int n = 0; n < rows * columns; ++n) {
            const int i = by_column ? n % rows * columns + n / rows : n;
            if (n % sharing == 0) {
                load(factor, factors, step.operand, i);
                load(addend, addends, step.condition, i);
            }
            g_.vfmadd213ps(vectors_[i], factor, addend);
        }
    }

    void select(const step_t &step) {
        const auto value = g_.lease_vector(), condition = g_.lease_vector();
        const auto fetch = [&](const Vmm &to, size_t pointer, operand_conf_t operand, int i) {
            tile_cursor_t from = cursor(field(pointer), operand);
            load(to, from, operand, i);
        };
        for (int i = 0; i < int(vectors_.size()); ++i) {
            fetch(value, offsetof(step_values_t, operand), step.operand, i);
            if (step.kind == kind_t::scaled_binary)
                g_.vmulps(value, value, broadcast(offsetof(step_values_t, factor)));
            fetch(condition, offsetof(step_values_t, condition), step.condition, i);
            comparison_t(g_, condition, predicate_t::equal, g_.constant(0))
                .replace(vectors_[i], value);
        }
    }

    // Calls combine(x, y) for each vector x of the tile and its operand y, which `prepare` may
    // change once after it is loaded.
    void for_each_operand(size_t pointer, const operand_conf_t &operand, const combine_t &combine,
                          const prepare_t &prepare = {}) {
        if (operand.spread == spread_t::factor) {
            const auto factor = broadcast(offsetof(step_values_t, factor));
            for (const Vmm &x : vectors_) combine(x, factor);
            return;
        }
        const auto y = g_.lease_vector();
        tile_cursor_t from = cursor(pointer, operand);
        if (is_same_along_rows(operand)) {
            for (int row = 0; row < tile_.rows(); ++row) {
                if (row == 0 || operand.spread == spread_t::by_row) {
                    broadcast_float(g_, y, from.at(row, 0), operand.type);
                    if (prepare) prepare(y);
                }
                for (int column = 0; column < tile_.columns(); ++column)
                    combine(tile_(row, column), y);
            }
            return;
        }
        const int sharing = operand.spread == spread_t::by_column ? tile_.rows() : 1;
        for (int row = 0; row < tile_.rows(); row += sharing)
            for (int column = 0; column < tile_.columns(); ++column) {
                const RegExp at = from.at(row, column);
                if (sharing == 1 && operand.type == data_type_t::f32 && !prepare &&
                    lanes_of(column).all()) {
                    combine(tile_(row, column), g_.ptr[at]);
                    continue;
                }
                load_floats(g_, y, at, operand.type, lanes_of(column));
                if (prepare) prepare(y);
                for (int i = 0; i < sharing; ++i) combine(tile_(row + i, column), y);
            }
    }

    // The offset in epilogue_values_t of a field of this step's values.
    size_t field(size_t offset) const {
        return offsetof(epilogue_values_t, steps) + index_ * sizeof(step_values_t) + offset;
    }

    lease_t<Vmm> broadcast(size_t offset) {
        auto vector = g_.lease_vector();
        g_.vbroadcastss(vector, g_.dword[values_ + field(offset)]);
        return vector;
    }

    tile_cursor_t cursor(size_t pointer, const operand_conf_t &operand) {
        return {g_, block_, g_.qword[values_ + pointer], operand};
    }

    const lanes_t &lanes_of(int column) const {
        return column == tile_.columns() - 1 ? block_.last_lanes : all_lanes_;
    }

    jit_generator &g_;
    const epilogue_conf_t &conf_;
    const register_tile_t &tile_;
    const output_block_t &block_;
    const std::vector<Vmm> vectors_;
    const lease_t<Reg64> values_;
    const lanes_t all_lanes_;
    std::optional<RegExp> spill_;
    int index_ = 0; // of the step being emitted
};

int registers_of(const step_t &step) {
    if (step.kind == kind_t::eltwise || step.kind == kind_t::derivative)
        return std::max(spare_groups_of(step), 1);
    return step.kind == kind_t::sum || step.function.alg == algorithm::binary_select ? 3 : 2;
}

} // namespace

int epilogue_registers(cpu_isa isa, const epilogue_conf_t &conf) {
    int registers = tile_store_registers(isa, conf.dst);
    for (const step_t &step : steps_of(conf)) registers = std::max(registers, registers_of(step));
    return registers;
}

int epilogue_tile_vectors(cpu_isa isa, const epilogue_conf_t &conf) {
    int vectors = max_group;
    for (const step_t &step : steps_of(conf))
        vectors = std::min(vectors, vector_registers(isa) / (1 + spare_groups_of(step)));
    return vectors;
}

void emit_output_prefetch(jit_generator &g, const epilogue_conf_t &conf, const Reg64 &dst, int rows,
                          int columns, const output_block_t &block) {
    const int size = size_of(conf.dst);
    const auto offset = g.lease_gpr();
    g.mov(offset, block.column);
    g.lea(dst, g.ptr[dst + offset * size]);
    for (int row = 0; row < rows; ++row) {
        g.mov(offset, g.qword[block.row_offsets + row * block.row_offset_bytes]);
        for (int line = 0; line < columns * size; line += 64)
            g.prefetcht1(g.ptr[dst + offset * size + line]);
    }
}

void emit_epilogue(jit_generator &g, const epilogue_conf_t &conf, const register_tile_t &sums,
                   const output_block_t &block) {
    chain_t(g, conf, sums, block).emit();
}

// The loop keeps its state on the stack, which leaves the general registers to the chain.
void emit_epilogue(jit_generator &g, const epilogue_conf_t &conf, const RegExp &sums, int row_bytes,
                   const Operand &rows, int vectors, const output_block_t &block) {
    constexpr int max_rows = 4;
    const Address next_sums = g.stack_slot(), next_offsets = g.stack_slot();
    const Address rows_left = g.stack_slot();
    const RegExp offsets = g.reserve_stack(8 * max_rows);
    {
        const auto value = g.lease_gpr();
        g.lea(value, g.ptr[sums]);
        g.mov(next_sums, value);
        g.lea(value, g.ptr[block.row_offsets]);
        g.mov(next_offsets, value);
        g.mov(value, rows);
        g.mov(rows_left, value);
    }
    const auto fetch = [&](const register_tile_t &tile) {
        const auto from = g.lease_gpr(), offset = g.lease_gpr();
        g.mov(from, next_sums);
        for (int row = 0; row < tile.rows(); ++row)
            for (int i = 0; i < vectors; ++i)
                g.vmovups(tile(row, i), g.ptr[from + row * row_bytes + i * g.vector_bytes()]);
        g.mov(from, next_offsets);
        for (int row = 0; row < tile.rows(); ++row) {
            g.mov(offset, g.qword[from + row * block.row_offset_bytes]);
            g.mov(g.qword[offsets + 8 * row], offset);
        }
        g.add(next_sums, tile.rows() * row_bytes);
        g.add(next_offsets, tile.rows() * block.row_offset_bytes);
        g.sub(rows_left, tile.rows());
    };
    const auto finish_in_tiles_of = [&](int tile_rows) {
        g.loop_while(
            condition_t::greater_equal, [&] { g.cmp(rows_left, tile_rows); },
            [&] {
                const auto tile = g.lease_tile(tile_rows, vectors);
                fetch(tile);
                emit_epilogue(g, conf, tile,
                              {block.values, offsets, 8, block.column, block.last_lanes});
            });
    };
    const int rows_that_fit = (g.free_vectors() - epilogue_registers(g.isa(), conf)) / vectors;
    if (rows_that_fit > 1) finish_in_tiles_of(std::min(rows_that_fit, max_rows));
    finish_in_tiles_of(1);
}

} // namespace kiln::impl::x64
