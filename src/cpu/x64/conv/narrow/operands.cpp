// The loads and permutations for each data type and size of group.
#include "cpu/x64/conv/narrow/operands.hpp"

namespace kiln::impl::x64 {

using enum detail::data_type;

namespace {

constexpr uint32_t zero_bytes = 0x80808080; // as vpshufb's index
constexpr uint32_t sign_bits = 0x80808080;

bool needs_product(const narrow_kernel_conf_t &c) { return is_integer(c.src) && !has_vnni(c.isa); }

} // namespace

narrow_operands_t::route_t narrow_operands_t::route_of(const narrow_kernel_conf_t &c) {
    if (c.ic == 1 && c.oc == 1) return route_t::none;
    if (is_int8(c.src))
        return c.groups == 1 && c.v == 4 && c.ic % 4 == 0 ? route_t::broadcast : route_t::bytes;
    if (c.groups == 1) return route_t::broadcast;
    return c.ic == c.oc * c.v && 4 % c.oc == 0 ? route_t::in_lane : route_t::permute;
}

narrow_operands_t::narrow_operands_t(jit_generator &g, const narrow_kernel_conf_t &conf)
    : g_(g), c_(conf), route_(route_of(conf)),
      input_count_(int(div_up(dim_t(c_.groups) * c_.ic, is_int8(c_.src) ? 1 : c_.v))),
      input_lanes_(g, std::min(input_count_, g.vector_lanes())),
      panel_lanes_(g, std::min(c_.step_columns, g.vector_lanes())) {
    if (!g.is_avx512() || !is_int8(c_.src) || input_count_ == 16) return;
    const auto bits = g.lease_gpr();
    g.mov(bits, (1 << input_count_) - 1);
    g.kmovw(byte_mask_.emplace(g.lease_mask()), bits.cvt32());
}

int narrow_operands_t::registers(const narrow_kernel_conf_t &conf) {
    if (conf.bundle > 1) return 3;
    narrow_kernel_conf_t whole = conf;
    whole.groups = conf.panel_groups;
    return 1 + int(needs_index(route_of(whole))) + int(needs_product(conf));
}

void narrow_operands_t::for_each_step(const Reg64 &src, const Reg64 &weights, int unroll,
                                      const step_body_t &body) {
    std::optional<lease_t<Vmm>> index;
    if (needs_index(route_)) g_.vmovups(index.emplace(g_.lease_vector()), first_index());
    const uint32_t index_step = route_ != route_t::bytes ? 1 : c_.v == 2 ? 0x20002 : 0x4040404;
    const int src_bytes = index ? 0 : c_.v * size_of(c_.src);
    const auto run = [&](int count) {
        for (int i = 0; i < count; ++i) {
            body(src + i * src_bytes, weights + i * step_bytes(), index ? Vmm(*index) : Vmm());
            if (index && steps() > 1) g_.vpaddd(*index, *index, g_.constant_bits(index_step));
        }
    };
    if (steps() <= unroll) return run(steps());
    const auto move = [&](int count) {
        if (src_bytes != 0) g_.add(src, count * src_bytes);
        g_.add(weights, count * step_bytes());
    };
    g_.repeat(steps() / unroll, [&] {
        run(unroll);
        move(unroll);
    });
    run(steps() % unroll);
    move(steps() % unroll - steps());
}

// For each lane, its group's first dword; in int8, its first v bytes with zeros between them.
Address narrow_operands_t::first_index() {
    std::array<uint32_t, 16> index{};
    for (int lane = 0; lane < c_.groups * c_.oc; ++lane) {
        const uint32_t channel = lane / c_.oc * c_.ic;
        if (route_ != route_t::bytes)
            index[lane] = channel / c_.v;
        else if (c_.v == 1)
            index[lane] = channel | zero_bytes << 8;
        else if (c_.v == 2)
            index[lane] = channel * 0x10001 + 0x80018000;
        else
            index[lane] = channel * 0x1010101 + 0x03020100;
    }
    return g_.constant_table(index);
}

void narrow_operands_t::load_weights(const Vmm &to, const RegExp &from) {
    if (c_.v > 1) return load_integers(g_, to, from, s32, panel_lanes_);
    // The sign of an s8 spreads over bytes that meet zeros.
    if (c_.weights == s8) return load_integers(g_, to, from, s8, panel_lanes_);
    load_floats(g_, to, from, c_.weights, panel_lanes_);
}

void narrow_operands_t::load_corrections(const Vmm &to, const RegExp &from) {
    load_integers(g_, to, from, s32, panel_lanes_);
}

int narrow_operands_t::most_reads_in_place() const {
    if (c_.src != f32) return 0;
    if (route_ == route_t::broadcast) return g_.is_avx512() ? 2 : 0;
    return int(route_ == route_t::none && input_lanes_.all());
}

void narrow_operands_t::load_input(const Vmm &to, const RegExp &from, const Vmm &index) {
    if (route_ == route_t::none && is_int8(c_.src)) {
        load_integers(g_, to, from, u8, input_lanes_);
        if (c_.src == s8) g_.vxorps(to, to, g_.constant_bits(0x80));
        return;
    }
    const data_type_t type = c_.v > 1 ? f32 : c_.src; // v values move as one dword
    if (route_ == route_t::bytes)
        broadcast_bytes(to, from, input_count_);
    else if (route_ == route_t::broadcast)
        broadcast_float(g_, to, from, type);
    else if (type == f32 && route_ == route_t::permute && input_lanes_.all())
        return g_.vpermps(wide(to), wide(index), g_.ptr[from]);
    else if (type == f32 && input_count_ * 2 == g_.vector_lanes())
        g_.vmovups(half_of(to), g_.ptr[from]);
    else
        load_floats(g_, to, from, type, input_lanes_);

    if (c_.src == s8) g_.vxorps(to, to, g_.constant_bits(sign_bits));
    if (route_ == route_t::bytes) g_.vpshufb(to, to, index);
    if (route_ == route_t::in_lane) g_.vpermilps(to, to, index);
    if (route_ == route_t::permute) g_.vpermps(wide(to), wide(index), to);
}

// Puts the bytes at the start of each quarter of the vector.
void narrow_operands_t::broadcast_bytes(const Vmm &to, const RegExp &from, int bytes) {
    const Zmm whole = zmm_of(to);
    if (bytes == 16) return g_.vbroadcasti32x4(whole, g_.ptr[from]);
    if (bytes == 8) return g_.vpbroadcastq(to, g_.qword[from]);
    if (bytes == 4) return g_.vpbroadcastd(to, g_.dword[from]);
    if (byte_mask_) {
        g_.vmovdqu8(xmm_of(to) | *byte_mask_ | g_.T_z, g_.ptr[from]);
        return g_.vshufi32x4(whole, whole, whole, 0);
    }
    g_.zero(to);
    for (int at = 0; at < bytes; ++at) g_.vpinsrb(xmm_of(to), xmm_of(to), g_.ptr[from + at], at);
    g_.vpbroadcastq(to, xmm_of(to));
}

// Puts row r into quarter r. On AVX2, two rows alternate, which gives each half both.
void narrow_operands_t::load_quarters(const Vmm &to, std::span<const RegExp> rows, int bytes) {
    const auto next = g_.lease_vector();
    broadcast_bytes(to, rows[0], bytes);
    for (int r = 1; r < c_.bundle; ++r) {
        if (bytes == 16) {
            g_.vinserti32x4(wide(to), wide(to), g_.ptr[rows[r]], r);
            continue;
        }
        broadcast_bytes(next, rows[r], bytes);
        if (g_.is_avx512())
            g_.vinserti32x4(wide(to), wide(to), xmm_of(next), r);
        else
            g_.vpblendd(to, to, next, needs_gather() ? 0b11 << 2 * r : 0b11001100);
    }
}

// Gives each 128 bits the dword of every quarter that its four outputs read.
Address narrow_operands_t::gather_index(int oc) {
    std::array<uint32_t, 16> index{};
    for (int lane = 0; lane < g_.vector_lanes(); ++lane)
        index[lane] = lane % 4 * g_.vector_lanes() / 4 + lane / oc / 4;
    return g_.constant_table(index);
}

// The rows fill the bytes of a lane from `first_byte` on: every byte with VNNI, else every other.
Address narrow_operands_t::interleave_index(int oc, int first_byte) {
    std::array<uint32_t, 16> index{};
    for (int lane = 0; lane < g_.vector_lanes(); ++lane) {
        index[lane] = zero_bytes;
        const int channel = lane / oc;
        for (int r = 0; r < c_.bundle; ++r) {
            const uint32_t from = needs_gather() ? 4 * r + channel % 4 : 8 * r + channel;
            index[lane] ^= (from | 0x80) << 8 * (first_byte + (needs_product(c_) ? 2 * r : r));
        }
    }
    return g_.constant_table(index);
}

lease_t<Vmm> narrow_operands_t::lease_bundle_index() {
    auto index = g_.lease_vector();
    g_.vmovups(index, needs_gather() ? gather_index(c_.oc) : interleave_index(c_.oc, 0));
    return index;
}

void narrow_operands_t::bundle_inputs(const Vmm &to, std::span<const RegExp> rows,
                                      const Vmm &index) {
    load_quarters(to, rows, input_count_);
    if (c_.src == s8) g_.vxorps(to, to, g_.constant_bits(sign_bits));
    if (!needs_gather()) return g_.vpshufb(to, to, index);
    g_.vpermd(wide(to), wide(index), to);
    g_.vpshufb(to, to, interleave_index(c_.oc, 0));
}

// The sums that follow the weights in a panel make it safe to read whole quarters.
void narrow_operands_t::bundle_weights(const Vmm &to, std::span<const RegExp> rows) {
    load_quarters(to, rows, g_.vector_lanes());
    if (needs_gather()) {
        const auto index = g_.lease_vector();
        g_.vmovups(index, gather_index(1));
        g_.vpermd(wide(to), wide(index), to);
    }
    g_.vpshufb(to, to, interleave_index(1, int(needs_product(c_))));
    if (needs_product(c_)) g_.vpsraw(to, to, 8);
}

void narrow_operands_t::multiply_add(const Vmm &sum, const Vmm &input, const Vmm &tap) {
    if (!is_integer(c_.src))
        return c_.v == 2 ? g_.vdpbf16ps(sum, input, tap) : g_.vfmadd231ps(sum, tap, input);
    if (!needs_product(c_)) return g_.vpdpbusd(sum, input, tap, g_.vnni_encoding());
    const auto product = g_.lease_vector();
    g_.vpmaddwd(product, input, tap);
    g_.vpaddd(sum, sum, product);
}

} // namespace kiln::impl::x64
