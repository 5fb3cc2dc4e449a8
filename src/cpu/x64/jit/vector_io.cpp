// AVX-512 masks partial vectors. AVX2 mostly moves them in pieces: vmaskmov serves only dwords, and
// its stores are very slow on AMD.
#include "cpu/x64/jit/vector_io.hpp"

namespace kiln::impl::x64 {

using enum detail::data_type;

lanes_t::lanes_t(jit_generator &g, int count) : count_(count == g.vector_lanes() ? 0 : count) {
    if (all() || !g.is_avx512()) return;
    const auto bits = g.lease_gpr();
    g.mov(bits.cvt32(), (1U << count) - 1);
    g.kmovw(mask_.emplace(g.lease_mask()), bits.cvt32());
}

lanes_t::lanes_t(jit_generator &g, const Reg64 &count) : count_register_(count) {
    if (!g.is_avx512()) return;
    const auto bits = g.lease_gpr();
    g.mov(bits.cvt32(), 0xffff);
    g.bzhi(bits.cvt32(), bits.cvt32(), count.cvt32());
    g.kmovw(mask_.emplace(g.lease_mask()), bits.cvt32());
}

// Moves the live lanes of values that lie packed, `size` bytes each, at the bottom of a register.
class partial_vector_t {
public:
    partial_vector_t(jit_generator &g, const lanes_t &lanes, int size)
        : g_(g), lanes_(lanes), size_(size),
          bytes_(size * (lanes.count_ != 0 ? lanes.count_ : g.vector_lanes())) {}

    // Emits widen(target, source), where the source is memory if one instruction can read it.
    template <typename widen_t>
    void load(const Vmm &to, const RegExp &from, const widen_t &widen) {
        if (lanes_.all()) return widen(to, g_.ptr[from]);
        if (lanes_.mask_) return widen(to | *lanes_.mask_ | g_.T_z, g_.ptr[from]);
        if (lanes_.count_register_) {
            load_counted(to, from, *lanes_.count_register_);
        } else if (bytes_ > 16) {
            load_pieces(xmm_of(to), from + 16, bytes_ - 16);
            g_.vinsertf128(ymm_of(to), ymm_of(to), xmm_of(to), 1);
            g_.vinsertf128(ymm_of(to), ymm_of(to), g_.ptr[from], 0);
        } else {
            load_pieces(xmm_of(to), from, bytes_);
        }
        if (size_ < 4) widen(to, xmm_of(to));
    }

    // The operand through which one AVX-512 instruction writes the live lanes.
    Address masked(const RegExp &to) const {
        return lanes_.mask_ ? g_.ptr[to] | *lanes_.mask_ : g_.ptr[to];
    }

    void store_avx2(const RegExp &to, const Vmm &from) {
        if (lanes_.count_register_) return store_counted(to, from, *lanes_.count_register_);
        if (bytes_ == 32) return g_.vmovups(g_.ptr[to], from);
        if (bytes_ <= 16) return store_pieces(to, xmm_of(from), bytes_);
        g_.vmovups(g_.ptr[to], xmm_of(from));
        g_.vextractf128(xmm_of(from), ymm_of(from), 1);
        store_pieces(to + 16, xmm_of(from), bytes_ - 16);
    }

private:
    void load_pieces(const Xmm &to, const RegExp &from, int bytes) {
        if (bytes == 16) return g_.vmovups(to, g_.ptr[from]);
        int done = bytes >= 8 ? 8 : bytes & 4;
        if (done == 8) g_.vmovq(to, g_.qword[from]);
        if (done == 4) g_.vmovd(to, g_.dword[from]);
        if (done == 0) g_.zero(to);
        for (; bytes - done >= 4; done += 4) g_.vpinsrd(to, to, g_.ptr[from + done], done / 4);
        for (; bytes - done >= 2; done += 2) g_.vpinsrw(to, to, g_.ptr[from + done], done / 2);
        if (done < bytes) g_.vpinsrb(to, to, g_.ptr[from + done], done);
    }

    void store_pieces(const RegExp &to, const Xmm &from, int bytes) {
        if (bytes == 16) return g_.vmovups(g_.ptr[to], from);
        int done = bytes & 8;
        if (done == 8) g_.vmovq(g_.qword[to], from);
        for (; bytes - done >= 4; done += 4) g_.vpextrd(g_.ptr[to + done], from, done / 4);
        for (; bytes - done >= 2; done += 2) g_.vpextrw(g_.ptr[to + done], from, done / 2);
        if (done < bytes) g_.vpextrb(g_.ptr[to + done], from, done);
    }

    // Runs piece(address, bytes) for a piece of `lanes` values, if the count has that bit. Larger
    // pieces lie first.
    template <typename piece_t>
    void counted_piece(const RegExp &start, const Reg64 &count, int lanes, const piece_t &piece) {
        g_.test(count.cvt32(), lanes);
        g_.when(condition_t::not_equal, [&] {
            if (lanes >= 4) return piece(start, lanes * size_);
            const auto at = g_.lease_gpr(), before = g_.lease_gpr();
            g_.lea(at, g_.ptr[start]);
            g_.mov(before, count);
            g_.and_(before, -2 * lanes);
            piece(at + before * size_, lanes * size_);
        });
    }

    void load_counted(const Vmm &to, const RegExp &from, const Reg64 &count) {
        const Xmm low = xmm_of(to);
        if (size_ == 4) {
            g_.vmovd(low, count.cvt32());
            g_.vpbroadcastd(to, low);
            g_.vpcmpgtd(to, to, g_.constant_table({0, 1, 2, 3, 4, 5, 6, 7}));
            return g_.vmaskmovps(to, to, g_.ptr[from]);
        }
        g_.zero(to);
        for (const int lanes : {1, 2, 4, 8})
            counted_piece(from, count, lanes, [&](const RegExp &at, int bytes) {
                if (lanes == 8) return load_pieces(low, at, bytes);
                if (lanes > 1) g_.vpslldq(low, low, bytes);
                if (bytes == 1) g_.vpinsrb(low, low, g_.ptr[at], 0);
                if (bytes == 2) g_.vpinsrw(low, low, g_.ptr[at], 0);
                if (bytes == 4) g_.vpinsrd(low, low, g_.ptr[at], 0);
                if (bytes == 8) g_.vmovlps(low, low, g_.ptr[at]);
            });
    }

    void store_counted(const RegExp &to, const Vmm &from, const Reg64 &count) {
        const Xmm low = xmm_of(from);
        for (const int lanes : {8, 4, 2, 1})
            counted_piece(to, count, lanes, [&](const RegExp &at, int bytes) {
                if (bytes == 32) return g_.vmovups(g_.ptr[at], from);
                store_pieces(at, low, bytes);
                if (lanes == 8 || lanes == 1) return;
                if (bytes == 16) return g_.vextractf128(low, ymm_of(from), 1);
                g_.vpsrldq(low, low, bytes);
            });
    }

    jit_generator &g_;
    const lanes_t &lanes_;
    int size_, bytes_;
};

namespace {

void integers_to_floats(jit_generator &g, const Vmm &v, data_type_t type) {
    if (type == bf16) g.vpslld(v, v, 16);
    if (type != bf16 && type != f32) g.vcvtdq2ps(v, v);
}

// Leaves each bf16 in the low half of its lane.
void round_to_bf16(jit_generator &g, const Vmm &v) {
    const auto rounded = g.lease_vector();
    if (g.is_avx512()) {
        const auto is_odd = g.lease_mask();
        g.vptestmd(is_odd, v, g.constant_bits(0x10000)); // ties go to the even neighbour
        g.vpaddd(rounded, v, g.constant_bits(0x7fff));
        g.vpaddd(Vmm(rounded) | is_odd, v, g.constant_bits(0x8000));
        constexpr uint32_t quiet_either_nan = 0x22; // and keep all else
        g.vfixupimmps(rounded, v, g.constant_bits(quiet_either_nan), 0);
        return g.vpsrld(v, rounded, 16);
    }
    constexpr uint8_t ordered = 7;
    constexpr uint32_t quiet_bit = 0x400000;
    const auto is_number = g.lease_vector();
    g.vpslld(rounded, v, 15);
    g.vpsrld(rounded, rounded, 31);
    g.vpaddd(rounded, rounded, g.constant_bits(0x7fff));
    g.vcmpps(is_number, v, v, ordered);
    g.vpaddd(rounded, rounded, v);
    g.vorps(v, v, g.constant_bits(quiet_bit));
    g.vblendvps(v, v, rounded, is_number);
    g.vpsrld(v, v, 16);
}

void round_to_integers(jit_generator &g, const Vmm &v, data_type_t type) {
    // The lower bound comes first: vmaxps gives its second operand for NaN.
    g.vmaxps(v, v, g.constant(type == u8 ? 0.F : type == s8 ? -128.F : -2147483648.F));
    g.vminps(v, v, g.constant(type == u8 ? 255.F : type == s8 ? 127.F : 2147483520.F));
    g.vcvtps2dq(v, v);
}

} // namespace

void load_integers(jit_generator &g, const Vmm &to, const RegExp &from, data_type_t type,
                   const lanes_t &lanes) {
    partial_vector_t(g, lanes, size_of(type)).load(to, from, [&](const Vmm &v, const Operand &x) {
        if (size_of(type) == 4) return g.vmovups(v, x);
        if (type == u8) return g.vpmovzxbd(v, x);
        if (type == s8) return g.vpmovsxbd(v, x);
        if (type == s16) return g.vpmovsxwd(v, x);
        g.vpmovzxwd(v, x);
    });
}

void load_floats(jit_generator &g, const Vmm &to, const RegExp &from, data_type_t type,
                 const lanes_t &lanes) {
    if (type == f16)
        return partial_vector_t(g, lanes, 2).load(to, from, [&](const Vmm &v, const Operand &x) {
            g.vcvtph2ps(v, x);
        });
    if (type == s32 && lanes.all()) return g.vcvtdq2ps(to, g.ptr[from]);
    load_integers(g, to, from, type, lanes);
    integers_to_floats(g, to, type);
}

void broadcast_integer(jit_generator &g, const Vmm &to, const RegExp &from, data_type_t type) {
    if (size_of(type) == 4) return g.vbroadcastss(to, g.dword[from]);
    const int spare_bits = 32 - 8 * size_of(type);
    if (size_of(type) == 1) g.vpbroadcastb(to, g.byte[from]);
    if (size_of(type) == 2) g.vpbroadcastw(to, g.word[from]);
    if (type == s8 || type == s16) return g.vpsrad(to, to, spare_bits);
    g.vpsrld(to, to, spare_bits);
}

void broadcast_float(jit_generator &g, const Vmm &to, const RegExp &from, data_type_t type) {
    if (type == f16) {
        g.vpbroadcastw(half_of(to), g.word[from]);
        return g.vcvtph2ps(to, half_of(to));
    }
    broadcast_integer(g, to, from, type);
    integers_to_floats(g, to, type);
}

void store_integers(jit_generator &g, const RegExp &to, const Vmm &from, data_type_t type,
                    const lanes_t &lanes) {
    const int size = size_of(type);
    partial_vector_t part(g, lanes, size);
    if (g.is_avx512()) {
        if (size == 4) return g.vmovups(part.masked(to), from);
        if (size == 2) return g.vpmovdw(part.masked(to), from);
        return g.vpmovdb(part.masked(to), from);
    }
    if (size < 4) {
        // Packing works within 128-bit halves; vpermq brings the two results together.
        if (type == bf16 || type == f16) g.vpackusdw(from, from, from);
        if (type != bf16 && type != f16) g.vpackssdw(from, from, from);
        g.vpermq(ymm_of(from), from, 0b1000);
        const Xmm low = xmm_of(from);
        if (type == u8) g.vpackuswb(low, low, low);
        if (type == s8) g.vpacksswb(low, low, low);
    }
    part.store_avx2(to, from);
}

void store_floats(jit_generator &g, const RegExp &to, const Vmm &from, data_type_t type,
                  const lanes_t &lanes) {
    if (type == f16 || (type == bf16 && has_bf16(g.isa()))) {
        constexpr uint8_t nearest_even = 0;
        if (type == f16) g.vcvtps2ph(half_of(from), from, nearest_even);
        if (type == bf16) g.vcvtneps2bf16(half_of(from), from);
        return store_packed(g, to, from, 2, lanes);
    }
    if (type == bf16) round_to_bf16(g, from);
    if (is_integer(type)) round_to_integers(g, from, type);
    store_integers(g, to, from, type, lanes);
}

void store_packed(jit_generator &g, const RegExp &to, const Vmm &from, int size,
                  const lanes_t &lanes) {
    partial_vector_t part(g, lanes, size);
    if (!g.is_avx512()) return part.store_avx2(to, from);
    if (size == 1) return g.vmovdqu8(part.masked(to), xmm_of(from));
    if (size == 2) return g.vmovdqu16(part.masked(to), ymm_of(from));
    g.vmovups(part.masked(to), from);
}

int store_registers(cpu_isa isa, data_type_t type) {
    if (type != bf16 || has_bf16(isa)) return 0;
    return has_avx512(isa) ? 1 : 2;
}

} // namespace kiln::impl::x64
