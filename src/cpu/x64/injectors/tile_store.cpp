// Bytes are packed four vectors at a time, across rows where those are short.
#include "cpu/x64/injectors/tile_store.hpp"

namespace kiln::impl::x64 {

tile_cursor_t::tile_cursor_t(jit_generator &g, const output_block_t &block, const Address &pointer,
                             const operand_conf_t &operand)
    : g_(g), block_(block), operand_(operand), base_(g.lease_gpr()), offset_(g.lease_gpr()) {
    g.mov(base_, pointer);
    if (operand.spread == spread_t::scalar) return;
    const Operand &first = operand.spread == spread_t::by_row ? *block.row : block.column;
    if (!first.isREG()) g.mov(offset_, first);
    const Reg64 index(first.isREG() ? first.getIdx() : offset_.getIdx());
    g.lea(base_, g.ptr[base_ + index * size_of(operand.type)]);
}

RegExp tile_cursor_t::at(int row, int column) {
    const int size = size_of(operand_.type);
    if (operand_.spread == spread_t::scalar) return base_;
    if (operand_.spread == spread_t::by_row) return base_ + row * size;
    const RegExp in_row = base_ + column * g_.vector_lanes() * size;
    if (operand_.spread != spread_t::by_element) return in_row;
    if (row != row_) g_.mov(offset_, g_.qword[block_.row_offsets + row * block_.row_offset_bytes]);
    row_ = row;
    return in_row + offset_ * size;
}

namespace {

// Undoes the interleaving of packs, which work within each 128 bits.
Address order_after_packs(jit_generator &g) {
    const int dwords_a_vector = g.vector_lanes() / 4;
    std::array<uint32_t, 16> order{};
    for (int i = 0; i < g.vector_lanes(); ++i)
        order[i] = i % dwords_a_vector * 4 + i / dwords_a_vector;
    return g.constant_table(order);
}

// Stores 1, 2 or 4 quarters of `packed`, from quarter `first` on, which is a multiple of `count`.
void store_quarters(jit_generator &g, const RegExp &to, const Vmm &packed, int first, int count,
                    const lanes_t &lanes) {
    const int bytes = count * g.vector_lanes();
    const auto part = uint8_t(first / count);
    if (count == 4) return g.vmovups(g.ptr[to], packed);
    if (count == 2 && first == 0) return g.vmovups(g.ptr[to], half_of(packed));
    if (lanes.all() && first != 0) {
        if (bytes == 32) return g.vextractf32x8(g.ptr[to], zmm_of(packed), part);
        if (g.is_avx512()) return g.vextractf32x4(g.ptr[to], zmm_of(packed), part);
        if (bytes == 16) return g.vextractf128(g.ptr[to], ymm_of(packed), part);
        if (first == 1) return g.vmovhps(g.ptr[to], xmm_of(packed));
    }
    if (first == 0 && (lanes.all() || g.is_avx512())) return store_packed(g, to, packed, 1, lanes);
    const auto quarter = g.lease_vector();
    if (g.is_avx512())
        g.vextractf32x4(xmm_of(quarter), zmm_of(packed), part);
    else
        g.vpermq(ymm_of(quarter), packed, part);
    store_packed(g, to, quarter, 1, lanes);
}

void store_bytes(jit_generator &g, tile_cursor_t &to, const register_tile_t &tile, data_type_t type,
                 const lanes_t &last_lanes) {
    const std::vector<Vmm> vectors = tile.all();
    const int total = int(vectors.size()), columns = tile.columns();
    const auto constant = g.lease_vector();
    // NaN and whatever is too low convert to the lowest s32, which the packs saturate.
    g.vmovaps(constant, g.constant(type == data_type_t::u8 ? 255 : 127));
    for (const Vmm &x : vectors) {
        g.vminps(x, constant, x);
        g.vcvtps2dq(x, x);
    }
    g.vmovaps(constant, order_after_packs(g));
    const lanes_t all_lanes;
    const int whole_columns = last_lanes.all() ? columns : columns - 1;
    for (int group = 0; group < total; group += 4) {
        const int size = std::min(4, total - group);
        const auto x = [&](int i) { return vectors[group + std::min(i, size - 1)]; };
        g.vpackssdw(x(0), x(0), x(1));
        if (size > 2) g.vpackssdw(x(2), x(2), x(3));
        if (type == data_type_t::u8) g.vpackuswb(x(0), x(0), x(2));
        if (type == data_type_t::s8) g.vpacksswb(x(0), x(0), x(2));
        if (g.is_avx512())
            g.vpermd(zmm_of(x(0)), zmm_of(constant), x(0));
        else
            g.vpermd(ymm_of(x(0)), ymm_of(constant), x(0));
        for (int i = 0, count = 0; i < size; i += count) {
            const int row = (group + i) / columns, column = (group + i) % columns;
            count = 4;
            while (count > 1 && (i % count != 0 || column + count > whole_columns)) count /= 2;
            store_quarters(g, to.at(row, column), x(0), i, count,
                           column < whole_columns ? all_lanes : last_lanes);
        }
    }
}

} // namespace

void store_tile(jit_generator &g, tile_cursor_t &to, const register_tile_t &tile, data_type_t type,
                const lanes_t &last_lanes) {
    if (is_int8(type)) return store_bytes(g, to, tile, type, last_lanes);
    const lanes_t all_lanes;
    const int whole_columns = last_lanes.all() ? tile.columns() : tile.columns() - 1;
    for (int row = 0; row < tile.rows(); ++row)
        for (int column = 0; column < tile.columns(); ++column) {
            const Vmm &x = tile(row, column);
            const RegExp at = to.at(row, column);
            if (type == data_type_t::bf16 && has_bf16(g.isa()) && column + 1 < whole_columns) {
                g.vcvtne2ps2bf16(x, tile(row, ++column), x);
                g.vmovups(g.ptr[at], x);
            } else {
                store_floats(g, at, x, type, column < whole_columns ? all_lanes : last_lanes);
            }
        }
}

int tile_store_registers(cpu_isa isa, data_type_t type) {
    return is_int8(type) ? 2 : store_registers(isa, type);
}

} // namespace kiln::impl::x64
