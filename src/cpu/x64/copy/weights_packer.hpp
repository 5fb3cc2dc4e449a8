// Packs strided or blocked weights, a panel at a time.
#pragma once

#include "common/tensor.hpp"
#include "cpu/x64/cpu_isa.hpp"

namespace kiln::impl::x64 {

class weights_packer_t {
public:
    weights_packer_t() = default;
    weights_packer_t(cpu_isa isa, const tensor_t &weights, const packing_t &packing);

    // The scratch that a thread needs to pack. It is small for any size of weights.
    static dim_t scratch_bytes(const tensor_t &weights, const packing_t &packing);

    // Writes all packing.panel_bytes() of one panel to `to`: values, zero padding and sums.
    void pack_panel(const char *weights, dim_t panel, char *to, char *scratch) const;
};

} // namespace kiln::impl::x64
