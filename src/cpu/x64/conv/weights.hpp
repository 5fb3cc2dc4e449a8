// The weights as panels: where they lie, or packed by each thread.
#pragma once

#include "common/runtime/scratchpad.hpp"
#include "common/tensor/quads.hpp"
#include "cpu/x64/weights/weights_packer.hpp"

namespace kiln::impl::x64 {

struct weights_strides_t {
    dim_t panel, tap, step; // in bytes
};

enum class weights_order_t { panels, joined_panels, row_major, column_major };

struct weights_conf_t {
    tensor_t tensor;
    packing_t packing; // of what the kernels read, which lies `offset` bytes into each panel
    dim_t offset = 0;
    weights_strides_t strides{};
    weights_order_t order = weights_order_t::panels;
    dim_t ldb = 0; // bytes between the rows or columns in place, or between joined panels
    quads_t quads;
    scratch_t<char> panels, packer_scratch;

    weights_conf_t() = default;
    // Packs `any` in this way, and declines weights that are packed in another.
    weights_conf_t(const tensor_t &weights, const packing_t &packing);

    // Reads a plain matrix where it lies, if that is faster for this many rows of outputs.
    void consider_in_place(int lanes, dim_t rows);
    // Runs packed panels side by side, if so few rows leave one panel's sums waiting on themselves.
    void join_panels(cpu_isa isa, dim_t rows);

    bool in_place() const {
        return order == weights_order_t::row_major || order == weights_order_t::column_major;
    }
    bool is_staged() const { return !tensor.is_packed() && !in_place(); }
    bool has_quads() const { return tensor.is_packed() && tensor.packing.quads.lanes != 0; }
    void read_quads();

    void book(scratchpad_t &scratchpad, dim_t most_panels);
    weights_packer_t make_packer(cpu_isa isa) const;
};

// One thread's reading in one execution.
class weights_reader_t {
public:
    weights_reader_t(const weights_conf_t &conf, const weights_packer_t &packer,
                     const char *weights, char *scratch);

    // The first of these panels. They last until others are asked for.
    const char *read(range_t panels);

    // Where staged panels lie, for an algorithm that goes on to transform them.
    char *staged() const { return staged_; }

private:
    const weights_conf_t &conf_;
    const weights_packer_t &packer_;
    const char *weights_;
    char *staged_, *packer_scratch_;
    range_t held_;
};

} // namespace kiln::impl::x64
