// Look-ups in a problem, and the properties of its data types.
#include "problem.hpp"

#include <stdexcept>
#include <utility>

namespace benchdnn {

const tensor_t *problem_t::find(const std::string &tensor) const {
    for (const auto &candidate : tensors)
        if (candidate.name == tensor) return &candidate;
    return nullptr;
}

const tensor_t &problem_t::at(const std::string &tensor) const {
    if (const auto *found = find(tensor)) return *found;
    if (const auto *found = find("diff_" + tensor)) return *found;
    throw std::invalid_argument("--" + driver + " has no tensor named '" + tensor + "'");
}

tensor_t &problem_t::at(const std::string &tensor) {
    return const_cast<tensor_t &>(std::as_const(*this).at(tensor));
}

tensor_t &problem_t::add(const std::string &tensor, const dims_t &dims, type_t type,
                         format_t format) {
    double elements = 1;
    for (const dim_t size : dims) elements *= double(size ? size : 1);
    if (elements > 0x1p40) throw std::invalid_argument(tensor + " has more than 2^40 elements");

    tensor_t added;
    added.name = tensor;
    added.dims = dims;
    added.type = type;
    added.format = std::move(format);
    added.range = usual_range(type);
    return tensors.emplace_back(std::move(added));
}

dim_t volume(const dims_t &dims, std::size_t first) {
    dim_t product = 1;
    for (std::size_t d = first; d < dims.size(); ++d) product *= dims[d];
    return product;
}

std::size_t size_of(type_t type) {
    if (type == type_t::f32 || type == type_t::s32) return 4;
    return is_integer(type) ? 1 : 2;
}

bool is_integer(type_t type) {
    return type == type_t::s32 || type == type_t::s8 || type == type_t::u8;
}

range_t usual_range(type_t type) {
    switch (type) {
    case type_t::s32: return {-1000, 1000};
    case type_t::s8: return {-128, 127};
    case type_t::u8: return {0, 255};
    default: return {-1, 1};
    }
}

} // namespace benchdnn
