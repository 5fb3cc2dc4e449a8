// Completes a panel of packed weights with its Winograd transform.
#pragma once

#include "common/tensor/packing.hpp"
#include "cpu/x64/conv/winograd/transforms.hpp"

namespace kiln::impl::x64::winograd {

inline scheme_ids_t schemes_of(const packing_t &packing) {
    return {scheme_id_t(packing.winograd.schemes[0]), scheme_id_t(packing.winograd.schemes[1])};
}

class panel_transform_t {
public:
    explicit panel_transform_t(const packing_t &packing);

    // The panel's taps are already packed. Does nothing if the packing has no transform.
    void operator()(char *panel) const;

private:
    packing_t packing_;
    std::vector<dim_t> offsets_; // of the taps of one depth
    kernel_t<forward_args_t> kernel_;
};

} // namespace kiln::impl::x64::winograd
