// Packs strided or blocked weights, a panel at a time.
#pragma once

#include <functional>

#include "cpu/x64/copy/nest_copier.hpp"
#include "cpu/x64/weights/pack_kernel.hpp"
#include "cpu/x64/weights/weights_map.hpp"

namespace kiln::impl::x64 {

// Builds panels from chunks of weights that the caller stages as rows.
class panel_writer_t {
public:
    static constexpr dim_t staged_bytes = 16 << 10;
    // Copies a chunk to its rows, and writes nothing else.
    using stage_t = std::function<void(const weights_chunk_t &chunk, char *rows)>;

    panel_writer_t() = default;
    // The rows are staged in the order that `source` is read best in, `elements` at most at a time.
    panel_writer_t(cpu_isa isa, const packing_t &packing, const weights_map_t &source,
                   dim_t elements = staged_bytes);

    // Integers keep their 8 bits until they are interleaved.
    static data_type_t row_type(const packing_t &packing) {
        return packing.element == s16 ? data_type_t::s8 : packing.element;
    }
    const weights_chunk_t &first_chunk() const { return first_; }

    void write(dim_t panel, const stage_t &stage, char *to, char *rows) const;

private:
    void write_chunk(const weights_chunk_t &chunk, char *rows, char *to) const;
    void add_sums(const weights_chunk_t &chunk, dim_t tap, const char *rows, char *to) const;

    packing_t packing_;
    dim_t row_size_ = 0; // of a staged element
    weights_chunk_t first_{};
    pack_kernel_t steps_, sums_;
};

class weights_packer_t {
public:
    weights_packer_t() = default;
    weights_packer_t(cpu_isa isa, const tensor_t &weights, const packing_t &packing);

    // The scratch that a thread needs to pack. It is small for any size of weights.
    static dim_t scratch_bytes(const packing_t &packing);

    // Writes all packing.transform_offset() bytes of a panel to `to`: values, zero padding, sums.
    void pack_panel(const char *weights, dim_t panel, char *to, char *scratch) const;

private:
    void gather(const char *weights, const weights_chunk_t &chunk, char *rows) const;

    packing_t packing_;
    weights_map_t map_;
    nest_copier_t copier_;
    panel_writer_t writer_;
    pack_kernel_t step_sums_; // where whole steps of int8 are copied
};

} // namespace kiln::impl::x64
