// Format tags and the offsets that they stand for, worked out without any library's help.
#pragma once

#include "problem.hpp"

namespace benchdnn {

// Turns `axb`, `aBx16b`, `nChw8c` or `gOIx16i16o` into letters for a tensor of this rank.
std::string spell_out(const std::string &tag, std::size_t rank);
// Reads `any`, a tag, or `TAG/viewMASK`: a view that is narrower in the masked dimensions.
format_t to_format(const std::string &text, const dims_t &dims);
format_t row_major(std::size_t rank);
bool is_blocked(const format_t &format);

// The strides of a dense tensor whose dimensions nest as the letters of `tag` do.
dims_t strides_of(const std::string &tag, const dims_t &dims);
// Where each element lies, in row-major order of the elements.
dims_t offsets_of(const dims_t &dims, const dims_t &strides);

struct layout_t {
    dims_t offsets;
    dim_t size = 0; // in elements, with gaps and padding
};
layout_t layout_of(const dims_t &dims, const format_t &format);

} // namespace benchdnn
