// Matrix products that read their weights where they lie. Packing is repaid only by many rows,
// which batches of small products and a few rows by a large matrix do not have.
#pragma once

#include <optional>

#include "common/problem/plan.hpp"
#include "cpu/x64/machine/machine.hpp"

namespace kiln::impl::x64 {

// Empty where the convolution is the better way. `family` starts the name of the implementation.
std::optional<plan_t> plan_unpacked_matmul(const char *family, const matmul_desc_t &desc,
                                           const attributes_t &attributes,
                                           const machine_t &machine);

} // namespace kiln::impl::x64
