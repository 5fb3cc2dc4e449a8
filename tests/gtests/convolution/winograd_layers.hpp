// Layers of every kind that Winograd takes, with their weights packed for each of its variants.
#pragma once

#include "convolution/forward.hpp"

namespace kiln::test {

class winograd : public convolution {};

constexpr double winograd_bound = 2e-5; // of the largest sum, as docs/winograd.md states

forward_t three_by_three(memory::dim ic, memory::dim oc, memory::dim size);

// These channels and types under each kernel, stride and dilation that has schemes of its own.
std::vector<forward_t> of_all_kinds(const forward_t &sizes);

enum class form_t { stored, unstored, paired };
// The layer for each pair of schemes. There are none where the ISA cannot pair its products.
std::vector<forward_t> under_all_schemes(forward_t layer, form_t form);
// The same, taking the forms in turn.
std::vector<forward_t> under_all_schemes(const forward_t &layer);

std::string variant_of(const forward_t &layer);

// The largest error over the largest output.
double relative_error(const values_t &got, const values_t &expected);

} // namespace kiln::test
