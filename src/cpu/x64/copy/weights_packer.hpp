// Packs strided or blocked weights, a panel at a time.
#pragma once

#include "cpu/x64/copy/nest_copier.hpp"
#include "cpu/x64/copy/pack_kernel.hpp"

namespace kiln::impl::x64 {

// A part of one panel, as rows that each hold one depth of one tap for all the panel's columns.
// With folded taps there is one tap, and the depth counts the channels of them all.
struct weights_chunk_t {
    dim_t run;
    range_t columns, taps, depths;
    dim_t tap_stride, depth_stride; // of the rows, in elements
};

// Finds chunks in a strided tensor that has the axes of the weights.
class weights_map_t {
public:
    weights_map_t() = default;
    weights_map_t(const tensor_t &tensor, const packing_t &packing);

    // Calls visit(ranges) with the ranges of a copy from the tensor to the chunk's rows.
    template <typename visit_t>
    void with_ranges(const weights_chunk_t &chunk, const visit_t &visit) const {
        const index_map_t columns(1), taps(chunk.tap_stride), depths(chunk.depth_stride);
        visit(std::array<copy_range_t, 4>{
            {{&runs_, &columns, chunk.run, 0, 1},
             {&columns_, &columns, chunk.columns.begin, 0, chunk.columns.size()},
             {&taps_, &taps, chunk.taps.begin, 0, chunk.taps.size()},
             {&depths_, &depths, chunk.depths.begin, 0, chunk.depths.size()}}});
    }

    bool taps_are_inner() const { return taps_.offset_of(1) < depths_.offset_of(1); }

private:
    index_map_t runs_, columns_, taps_, depths_;
};

class weights_packer_t {
public:
    weights_packer_t() = default;
    weights_packer_t(cpu_isa isa, const tensor_t &weights, const packing_t &packing);

    // The scratch that a thread needs to pack. It is small for any size of weights.
    static dim_t scratch_bytes(const tensor_t &weights, const packing_t &packing);

    // Writes all packing.panel_bytes() of one panel to `to`: values, zero padding and sums.
    void pack_panel(const char *weights, dim_t panel, char *to, char *scratch) const;

private:
    weights_chunk_t first_chunk(dim_t panel) const;
    void gather(const char *weights, const weights_chunk_t &chunk, char *rows) const;
    void clear_padding(char *to) const;
    void write_chunk(const weights_chunk_t &chunk, char *rows, char *to) const;
    void add_sums(const weights_chunk_t &chunk, dim_t tap, const char *rows, char *to) const;

    packing_t packing_;
    dim_t depth_ = 0, row_size_ = 0; // the unpadded depth of a tap, and a row's element size
    weights_chunk_t chunk_{};        // the first of panel 0
    weights_map_t map_;
    nest_copier_t copier_;
    pack_kernel_t steps_, sums_;
};

} // namespace kiln::impl::x64
