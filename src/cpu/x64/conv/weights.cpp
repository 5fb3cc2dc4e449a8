// Finds packed panels, and stages the others.
#include "cpu/x64/conv/weights.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "cpu/x64/microkernel/dot.hpp"

namespace kiln::impl::x64 {

weights_conf_t::weights_conf_t(const tensor_t &weights, const packing_t &packing)
    : tensor(weights.is_any() ? weights.as_packed(packing) : weights), packing(packing) {
    supported(!weights.is_packed() || weights.packing == packing,
              "the weights are packed for another algorithm, direction, source type or ISA");
    this->packing.quads = {};
    strides = {(tensor.is_packed() ? packing : this->packing).panel_bytes(), packing.tap_bytes(),
               packing.step_bytes()};
}

void weights_conf_t::read_quads() {
    quads = quads_t(tensor.packing);
    packing = quads.packing();
    offset = tensor.packing.transform_offset();
    strides = {strides.panel, packing.tap_bytes(), packing.step_bytes()};
}

void weights_conf_t::consider_in_place(int lanes, dim_t rows) {
    // Narrower panels add up their products in another order, and `rows` must have no say in that.
    if (!tensor.is_plain() || packing.v != 1 || packing.groups != 1 || packing.taps != 1 ||
        packing.n_block < lanes)
        return;
    const dim_t size = size_of(tensor.type);
    const dim_t column_bytes = tensor.strides[packing.n_axis] * size;
    const dim_t step_bytes = tensor.strides[packing.k_axis] * size;
    // Staging is repaid over many rows, and sooner where each tile would have to transpose.
    if (column_bytes == size && rows <= 4 * lanes) {
        order = weights_order_t::row_major;
        // Panels are whole cache lines, or each line would be fetched twice.
        if (packing.n_block > 16) packing.n_block -= packing.n_block % 16;
        // A row or two need more columns than that to cover the latency of their sums.
        if (rows <= 2 && packing.n >= 4 * lanes) packing.n_block = 4 * lanes;
        ldb = step_bytes;
    } else if (step_bytes == size && packing.k >= lanes && rows <= lanes) {
        order = weights_order_t::column_major;
        packing.n_block = lanes;
        ldb = column_bytes;
    }
    if (in_place()) strides = {packing.n_block * column_bytes, 0, step_bytes};
}

void weights_conf_t::join_panels(cpu_isa isa, dim_t rows) {
    const int vectors = packing.n_block / vector_lanes(isa);
    if (!tensor.is_packed() || packing.v != 1 || packing.groups != 1 || vectors == 0) return;
    int count = int(std::min<dim_t>(packing.panels(), 3));
    while (count > 1 && tile_rows(isa, dot_t::fma, count * vectors) < rows) --count;
    if (count <= 1) return;
    order = weights_order_t::joined_panels;
    ldb = strides.panel;
    strides.panel *= count;
    packing.n_block *= count;
}

void weights_conf_t::book(scratchpad_t &scratchpad, dim_t most_panels) {
    if (!is_staged()) return;
    panels = scratchpad.book<char>(most_panels * packing.panel_bytes());
    packer_scratch = scratchpad.book<char>(weights_packer_t::scratch_bytes(packing));
}

weights_packer_t weights_conf_t::make_packer(cpu_isa isa) const {
    return is_staged() ? weights_packer_t(isa, tensor, packing) : weights_packer_t();
}

weights_reader_t::weights_reader_t(const weights_conf_t &conf, const weights_packer_t &packer,
                                   const char *weights, char *scratch)
    : conf_(conf), packer_(packer), weights_(weights), staged_(conf.panels.get(scratch)),
      packer_scratch_(conf.packer_scratch.get(scratch)) {}

const char *weights_reader_t::read(range_t panels) {
    const dim_t bytes = conf_.strides.panel;
    if (!conf_.is_staged()) return weights_ + conf_.offset + panels.begin * bytes;
    if (panels != held_)
        for (dim_t i = 0; i < panels.size(); ++i)
            packer_.pack_panel(weights_, panels.begin + i, staged_ + i * bytes, packer_scratch_);
    held_ = panels;
    return staged_;
}

} // namespace kiln::impl::x64
