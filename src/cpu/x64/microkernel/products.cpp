// Each row's four bytes of A are broadcast once, and meet every vector of weights.
#include "cpu/x64/microkernel/products.hpp"

#include "cpu/x64/jit/register_transpose.hpp"

namespace kiln::impl::x64 {
namespace {

int steps_in_vector(const reduction_conf_t &conf) {
    if (conf.step_bytes == 0) return 1;
    const int column_bytes = values_per_step(conf.dot) * size_of(conf.weights);
    return std::max(vector_lanes(conf.isa) * column_bytes / conf.step_bytes, 1);
}

// The permutation that transposes lanes which lie in rows of this length.
Address transposition(jit_generator &g, int length) {
    const int rows = g.vector_lanes() / length;
    std::array<uint32_t, 16> sources{};
    for (int lane = 0; lane < g.vector_lanes(); ++lane)
        sources[lane] = lane % rows * length + lane / rows;
    return g.constant_table(sources);
}

void permute(jit_generator &g, const Vmm &v, const Vmm &sources) {
    g.vpermps(wide(v), wide(sources), v);
}

// The other lanes are zero, since their weights are, and infinity times zero is NaN.
void broadcast_to_first_step(jit_generator &g, const Vmm &to, const Address &from, int steps) {
    std::array<uint32_t, 16> first{};
    for (int lane = 0; lane < g.vector_lanes(); lane += steps) first[lane] = UINT32_MAX;
    g.vbroadcastss(to, from);
    g.vandps(to, to, g.constant_table(first));
}

} // namespace

products_t::products_t(jit_generator &g, const reduction_conf_t &conf, const lanes_t &last_lanes)
    : g_(g), conf_(conf), dot_(unpaired(conf.dot)), last_lanes_(last_lanes),
      shared_steps_(steps_in_vector(conf)), step_lanes_(g, g.vector_lanes() / shared_steps_) {
    if (steps_share_vectors())
        g.vmovups(by_column_.emplace(g.lease_vector()),
                  transposition(g, g.vector_lanes() / shared_steps_));
}

void products_t::begin() {
    if (dot_ == dot_t::maddubs)
        g_.vmovaps(ones_.emplace(g_.lease_vector()), g_.constant_bits(0x10001));
}

void products_t::end(const register_tile_t &sums) {
    ones_.reset();
    if (steps_share_vectors()) add_up_lanes(sums);
}

// Where steps share a vector, a column has a lane for each, and this fills the first of them.
void products_t::load_raw(const Vmm &sum, const RegExp &from) const {
    load_floats(g_, sum, from, data_type_t::f32, step_lanes_);
    if (by_column_) permute(g_, sum, *by_column_);
}

void products_t::store_raw(const RegExp &to, const Vmm &sum) const {
    store_floats(g_, to, sum, data_type_t::f32, step_lanes_);
}

void products_t::add_up_lanes(const register_tile_t &sums) const {
    constexpr uint8_t swap_neighbours = 0xb1, swap_pairs = 0x4e;
    const auto by_step = g_.lease_vector(), swapped = g_.lease_vector();
    g_.vmovups(by_step, transposition(g_, shared_steps_));
    for (const Vmm &sum : sums.all()) {
        for (int width = 1; width < shared_steps_; width *= 2) {
            g_.vpermilps(swapped, sum, width == 1 ? swap_neighbours : swap_pairs);
            if (sum_type(dot_) == data_type_t::s32)
                g_.vpaddd(sum, sum, swapped);
            else
                g_.vaddps(sum, sum, swapped);
        }
        permute(g_, sum, by_step);
    }
}

void products_t::step(const register_tile_t &sums, const operands_t &at, int index,
                      int count) const {
    if (is_paired(conf_.dot) && count > 1 && index % 3 != 2) {
        if (index % 3 == 0) paired_steps(sums, at, index);
        return;
    }
    if (!steps_share_vectors()) return whole_step(sums, at, index);
    if (index % shared_steps_ == 0) shared_step(sums, at, index, count == 1);
}

void products_t::whole_step(const register_tile_t &sums, const operands_t &at, int index) const {
    const int vectors = sums.columns();
    const register_tile_t weights = g_.lease_tile(1, vectors);
    const int bytes = g_.vector_lanes() * values_per_step(dot_) * size_of(conf_.weights);
    for (int v = 0; v < vectors; ++v) {
        const int panel = at.ldb ? v * bytes / conf_.step_bytes : 0;
        const RegExp from = at.b + size_t((index - panel) * conf_.step_bytes + v * bytes);
        load_weights(weights(0, v), at.ldb && panel > 0 ? from + *at.ldb * panel : from,
                     v == vectors - 1);
    }
    // A value with one use is broadcast by the multiplication itself, if its operands commute.
    const bool embeds = vectors == 1 && g_.is_avx512() && !is_integer(operand_type(dot_));
    const auto value = g_.lease_vector();
    for (int row = 0; row < sums.rows(); ++row) {
        const RegExp from = at.a + at.rows[row] + 4 * index;
        if (embeds) {
            multiply_add(sums(row, 0), weights(0, 0), g_.ptr_b[from]);
            continue;
        }
        g_.vbroadcastss(value, g_.dword[from]);
        for (int v = 0; v < vectors; ++v) multiply_add(sums(row, v), value, weights(0, v));
    }
}

// The pair that starts at `index`.
void products_t::paired_steps(const register_tile_t &sums, const operands_t &at, int index) const {
    const int vectors = sums.columns(), held = held_pair_steps(vectors);
    const auto weights_at = [&](int step, int v) {
        return g_.ptr[at.b + (index + step) * conf_.step_bytes + v * g_.vector_bytes()];
    };
    const register_tile_t weights = g_.lease_tile(held, vectors), leased = g_.lease_tile(2, 1);
    const std::vector<Vmm> values = leased.all();
    for (int step = 0; step < held; ++step)
        for (int v = 0; v < vectors; ++v) g_.vmovups(weights(step, v), weights_at(step, v));
    for (int row = 0; row < sums.rows(); ++row) {
        for (int step = 0; step < 2; ++step)
            g_.vbroadcastss(values[step], g_.dword[at.a + at.rows[row] + 4 * (index + step)]);
        for (int v = 0; v < vectors; ++v)
            if (held == 2)
                multiply_pair(sums(row, v), values, weights(0, v), weights(1, v), index != 0);
            else
                multiply_pair(sums(row, v), values, weights(0, v), weights_at(1, v), index != 0);
    }
}

void products_t::multiply_pair(const Vmm &sum, std::span<const Vmm> a, const Vmm &w0,
                               const Operand &w1, bool is_negative) const {
    const auto left = g_.lease_vector(), right = g_.lease_vector();
    if (dot_ == dot_t::maddwd) {
        g_.vpaddw(right, a[1], w0);
        g_.vpaddw(left, a[0], w1);
        g_.vpdpwssd(sum, left, right, g_.vnni_encoding());
    } else if (is_negative) {
        g_.vsubps(right, a[1], w0);
        g_.vsubps(left, a[0], w1);
        g_.vfnmadd231ps(sum, left, right);
    } else {
        g_.vaddps(right, a[1], w0);
        g_.vaddps(left, a[0], w1);
        g_.vfmadd231ps(sum, left, right);
    }
}

// The steps from `index` on that fill a vector, or that step alone.
void products_t::shared_step(const register_tile_t &sums, const operands_t &at, int index,
                             bool is_alone) const {
    const auto weights = g_.lease_vector(), values = g_.lease_vector();
    const RegExp first = at.b + index * conf_.step_bytes;
    // Bytes that are widened may run on into the panel's sums, where they meet zeros.
    if (is_alone && (dot_ != dot_t::maddwd || conf_.weights == s16))
        load_floats(g_, weights, first, dot_ == dot_t::fma ? conf_.weights : data_type_t::f32,
                    step_lanes_);
    else
        load_weights(weights, first, false);
    if (by_column_) permute(g_, weights, *by_column_);
    for (int row = 0; row < sums.rows(); ++row) {
        const Address from = g_.ptr[at.a + at.rows[row] + 4 * index];
        if (is_alone)
            broadcast_to_first_step(g_, values, from, shared_steps_);
        else if (shared_steps_ == 2)
            g_.vbroadcastsd(wide(values), from);
        else if (g_.is_avx512())
            g_.vbroadcastf32x4(wide(values), from);
        else
            g_.vbroadcastf128(wide(values), from);
        multiply_add(sums(row, 0), values, weights);
    }
}

void products_t::spill(const register_tile_t &sums, const operands_t &at, int vector) const {
    const auto weights = g_.lease_vector(), value = g_.lease_vector();
    g_.vmovups(weights, g_.ptr[at.b]);
    for (int row = 0; row < sums.rows(); ++row) {
        g_.vbroadcastss(value, g_.dword[at.a + at.rows[row]]);
        multiply_add(sums(row, vector), value, weights);
    }
}

void products_t::square(const register_tile_t &sums, const operands_t &at,
                        const guard_t &guard) const {
    constexpr int ahead = 384; // bytes
    const register_tile_t leased = g_.lease_tile(g_.vector_lanes() + 1, 1);
    std::vector<Vmm> weights = leased.all();
    const auto column = g_.lease_gpr(), ldb = g_.lease_argument(offsetof(reduction_args_t, ldb));
    g_.mov(column, at.b);
    for (int i = 0; i < conf_.columns; ++i) {
        load_floats(g_, weights[i], column, conf_.weights);
        g_.prefetcht0(g_.ptr[column + ahead]);
        g_.add(column, ldb);
    }
    for (int i = conf_.columns; i < g_.vector_lanes(); ++i) g_.zero(weights[i]);
    transpose_registers(g_, weights);
    for (int index = 0; index < g_.vector_lanes(); ++index)
        guard(index, [&] {
            for (int row = 0; row < sums.rows(); ++row) {
                const RegExp value = at.a + at.rows[row] + 4 * index;
                if (g_.is_avx512()) {
                    g_.vfmadd231ps(sums(row, 0), weights[index], g_.ptr_b[value]);
                } else {
                    g_.vbroadcastss(weights.back(), g_.dword[value]);
                    g_.vfmadd231ps(sums(row, 0), weights.back(), weights[index]);
                }
            }
        });
}

void products_t::load_weights(const Vmm &to, const RegExp &from, bool is_last) const {
    const bool is_partial = is_last && conf_.step_bytes == 0;
    if (dot_ == dot_t::fma)
        return load_floats(g_, to, from, conf_.weights, is_partial ? last_lanes_ : all_lanes_);
    if (dot_ == dot_t::maddwd && conf_.weights != s16) return g_.vpmovsxbw(to, g_.ptr[from]);
    g_.vmovups(to, g_.ptr[from]);
}

void products_t::multiply_add(const Vmm &sum, const Vmm &a, const Operand &b) const {
    if (dot_ == dot_t::fma) return g_.vfmadd231ps(sum, a, b);
    if (dot_ == dot_t::dpbf16) return g_.vdpbf16ps(sum, a, b);
    if (dot_ == dot_t::dpbusd) return g_.vpdpbusd(sum, a, b, g_.vnni_encoding());
    if (has_vnni(g_.isa())) return g_.vpdpwssd(sum, a, b, g_.vnni_encoding());
    const auto product = g_.lease_vector();
    if (ones_) {
        g_.vpmaddubsw(product, a, b);
        g_.vpmaddwd(product, product, *ones_);
    } else {
        g_.vpmaddwd(product, a, b);
    }
    g_.vpaddd(sum, sum, product);
}

} // namespace kiln::impl::x64
