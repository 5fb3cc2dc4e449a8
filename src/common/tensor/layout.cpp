// Builds strides from tags and models, and checks, measures and names them.
#include "common/tensor/layout.hpp"

#include <cctype>
#include <cstring>
#include <numeric>
#include <tuple>
#include <utility>

#include "common/error.hpp"
#include "common/problem/descriptors.hpp"

namespace kiln::impl {
namespace {

using order_t = std::array<int, max_ndims>; // axes, the slowest first

dim_t bounded_product(dim_t a, dim_t b, const tensor_t &of) {
    if (a == runtime_dim || b == runtime_dim) return runtime_dim;
    b = std::max<dim_t>(b, 1);
    require(a <= max_elements / b, "a tensor of ", shape_of{of},
            " is too large: the limit is 2^48 elements");
    return a * b;
}

dim_t outer_size(const tensor_t &tensor, int axis) {
    const dim_t size = tensor.padded_dims[axis];
    return tensor.inner_blocks == 0 ? size : size / block_of(tensor, axis);
}

dim_t inner_elements(const tensor_t &tensor) {
    dim_t count = 1;
    for (int block = 0; block < tensor.inner_blocks; ++block) count *= tensor.inner_sizes[block];
    return count;
}

// The inner blocks are already set.
void make_dense(tensor_t &tensor, const order_t &order) {
    require(tensor.inner_blocks == 0 || !has_runtime_sizes(tensor),
            "a blocked layout needs known sizes, but they are ", shape_of{tensor});
    tensor.layout = layout_t::strided;
    dim_t stride = inner_elements(tensor);
    for (int place = tensor.ndims - 1; place >= 0; --place) {
        const int axis = order[place];
        const dim_t block = block_of(tensor, axis);
        if (block > 1) tensor.padded_dims[axis] = round_up(tensor.dims[axis], block);
        tensor.strides[axis] = stride;
        stride = bounded_product(stride, outer_size(tensor, axis), tensor);
    }
}

// An axis with one index lies inside a longer one that has the same stride.
order_t order_of(const tensor_t &tensor) {
    order_t order{};
    std::iota(order.begin(), order.end(), 0);
    const auto rank = [&](int axis) {
        return std::tuple(uint64_t(tensor.strides[axis]), outer_size(tensor, axis) != 1, -axis);
    };
    for (int i = 1; i < tensor.ndims; ++i)
        for (int j = i; j > 0 && rank(order[j]) > rank(order[j - 1]); --j)
            std::swap(order[j], order[j - 1]);
    return order;
}

void require_no_overlap(const tensor_t &tensor) {
    const order_t order = order_of(tensor);
    dim_t covered = 1;
    for (int place = tensor.ndims - 1; place >= 0; --place) {
        const dim_t size = tensor.dims[order[place]], stride = tensor.strides[order[place]];
        if (size == 1 || stride == 0) continue;
        require(stride >= covered, "the strides of ", tensor, " make elements overlap: axis ",
                order[place], " needs a stride of at least ", covered, ", but has ", stride);
        covered += bounded_product(stride, size, tensor) - stride;
    }
}

std::string name_of_layout(const tensor_t &tensor) {
    if (tensor.is_any()) return "any";
    if (tensor.is_packed())
        return text("packed(", tensor.packing.n_block, "x", tensor.packing.v, " ",
                    tensor.packing.element,
                    tensor.packing.winograd.rows != 0 ? ", Winograd, "
                    : tensor.packing.has_pairs        ? ", pairs, "
                                                      : ", ",
                    tensor.packing.bytes(), " bytes)");
    const order_t order = order_of(tensor);
    std::string name;
    bool dense = !has_runtime_sizes(tensor);
    dim_t next_stride = inner_elements(tensor);
    for (int place = tensor.ndims - 1; place >= 0; --place) {
        const int axis = order[place];
        name.insert(name.begin(), char((block_of(tensor, axis) > 1 ? 'A' : 'a') + axis));
        if (outer_size(tensor, axis) == 1) continue;
        dense = dense && tensor.strides[axis] == next_stride;
        if (dense) next_stride *= std::max<dim_t>(outer_size(tensor, axis), 1);
    }
    for (int block = 0; block < tensor.inner_blocks; ++block)
        name += text(tensor.inner_sizes[block]) + char('a' + tensor.inner_axes[block]);
    if (!dense) name += " strides " + name_of_sizes({tensor.strides.data(), size_t(tensor.ndims)});
    if (tensor.offset0 != 0) name += text(" offset ", tensor.offset0);
    return name;
}

} // namespace

tensor_t any_tensor(sizes_t dims, data_type_t type) {
    require(dims.size() <= max_ndims, "a tensor has at most ", max_ndims, " axes, but dims has ",
            dims.size());
    tensor_t tensor;
    if (dims.empty()) return tensor;
    require(type > data_type_t::undef && type <= data_type_t::s64,
            "a tensor needs a data type, but was given ", type);
    tensor.ndims = int(dims.size());
    std::ranges::copy(dims, tensor.dims.begin());
    tensor.padded_dims = tensor.dims;
    tensor.type = type;
    tensor.layout = layout_t::any;
    dim_t elements = 1;
    for (const dim_t size : dims) {
        if (size == runtime_dim) continue;
        require(size >= 0, "dims must not be negative, but are ", shape_of{tensor});
        elements = bounded_product(elements, size, tensor);
    }
    return tensor;
}

tensor_t with_spelling(tensor_t tensor, std::string_view spelling) {
    if (tensor.is_absent()) return tensor;
    order_t order{};
    int axes = 0;
    dim_t block = 0;
    for (const char letter : spelling) {
        if (std::isdigit(letter) != 0) {
            block = block * 10 + (letter - '0');
        } else if (block == 0) {
            order[axes++] = letter - (letter < 'a' ? 'A' : 'a');
        } else {
            tensor.inner_sizes[tensor.inner_blocks] = std::exchange(block, 0);
            tensor.inner_axes[tensor.inner_blocks++] = letter - 'a';
        }
    }
    require(axes == tensor.ndims, "format tag ", spelling, " has ", axes, " axes, but dims ",
            shape_of{tensor}, " have ", tensor.ndims);
    make_dense(tensor, order);
    return tensor;
}

tensor_t with_strides(tensor_t tensor, sizes_t strides) {
    if (strides.empty())
        return with_spelling(tensor, std::string_view("abcdefghijkl").substr(0, tensor.ndims));
    require(int(strides.size()) == tensor.ndims, "dims ", shape_of{tensor}, " need ", tensor.ndims,
            " strides, but ", strides.size(), " were given");
    for (const dim_t stride : strides)
        require(stride == runtime_dim || (stride >= 0 && stride <= max_elements),
                "a stride must be from 0 to 2^48, but is ", stride);
    tensor.layout = layout_t::strided;
    std::ranges::copy(strides, tensor.strides.begin());
    if (has_runtime_sizes(tensor)) return tensor;
    // The limit holds for an empty tensor too, since plans multiply its strides by its sizes.
    for (int axis = 0; axis < tensor.ndims; ++axis)
        bounded_product(strides[axis], tensor.dims[axis], tensor);
    if (!is_empty(tensor)) require_no_overlap(tensor);
    return tensor;
}

tensor_t with_layout_of(const tensor_t &tensor, const tensor_t &model) {
    tensor_t result = any_tensor(dims_of(tensor), tensor.type);
    result.inner_blocks = model.inner_blocks;
    result.inner_sizes = model.inner_sizes;
    result.inner_axes = model.inner_axes;
    make_dense(result, order_of(model));
    return result;
}

dim_t block_of(const tensor_t &tensor, int axis) {
    dim_t size = 1;
    for (int block = 0; block < tensor.inner_blocks; ++block)
        if (tensor.inner_axes[block] == axis) size *= tensor.inner_sizes[block];
    return size;
}

bool has_runtime_sizes(const tensor_t &tensor) {
    for (int axis = 0; axis < tensor.ndims; ++axis)
        if (tensor.dims[axis] == runtime_dim || tensor.strides[axis] == runtime_dim) return true;
    return false;
}

bool is_empty(const tensor_t &tensor) {
    return tensor.is_absent() || std::ranges::count(dims_of(tensor), 0) > 0;
}

dim_t bytes_of(const tensor_t &tensor) {
    if (is_empty(tensor) || tensor.is_any()) return 0;
    if (tensor.is_packed()) return tensor.packing.bytes();
    // As in oneDNN, the gap after the last row counts, unless this is a view into a larger tensor.
    dim_t to_last = inner_elements(tensor), with_gaps = 0;
    for (int axis = 0; axis < tensor.ndims; ++axis) {
        const dim_t size = outer_size(tensor, axis);
        to_last += (size - 1) * tensor.strides[axis];
        if (size > 1) with_gaps = std::max(with_gaps, size * tensor.strides[axis]);
    }
    const dim_t elements =
        tensor.offset0 != 0 ? tensor.offset0 + to_last : std::max(to_last, with_gaps);
    return is_half_byte(tensor.type) ? div_up(elements, 2) : elements * size_of(tensor.type);
}

bool same_dims(const tensor_t &a, const tensor_t &b) {
    return std::ranges::equal(dims_of(a), dims_of(b));
}

bool same_tensor(const tensor_t &a, const tensor_t &b) {
    if (a.type != b.type || a.layout != b.layout || !same_dims(a, b)) return false;
    if (a.is_packed()) return a.packing == b.packing;
    if (a.offset0 != b.offset0 || a.inner_blocks != b.inner_blocks) return false;
    for (int block = 0; block < a.inner_blocks; ++block)
        if (a.inner_sizes[block] != b.inner_sizes[block] ||
            a.inner_axes[block] != b.inner_axes[block])
            return false;
    for (int axis = 0; axis < a.ndims; ++axis)
        if (a.strides[axis] != b.strides[axis] && outer_size(a, axis) != 1) return false;
    return true;
}

bool advance(dims_t &index, const dims_t &ends, int ndims) {
    for (int axis = ndims - 1; axis >= 0; --axis) {
        if (++index[axis] < ends[axis]) return true;
        index[axis] = 0;
    }
    return false;
}

void zero_padding(const tensor_t &tensor, char *data) {
    if (tensor.inner_blocks == 0 || is_empty(tensor) || is_half_byte(tensor.type)) return;
    const int bytes = size_of(tensor.type);
    for (int padded = 0; padded < tensor.ndims; ++padded) {
        dims_t index{}, ends = tensor.padded_dims;
        ends[padded] -= tensor.dims[padded];
        if (ends[padded] == 0) continue;
        do {
            dim_t offset = 0;
            for (int axis = 0; axis < tensor.ndims; ++axis)
                offset += tensor.offset_along(axis, index[axis] +
                                                        (axis == padded ? tensor.dims[axis] : 0));
            std::memset(data + offset * bytes, 0, bytes);
        } while (advance(index, ends, tensor.ndims));
    }
}

std::string name_of_sizes(sizes_t sizes) {
    std::string name;
    for (const dim_t size : sizes)
        name += (name.empty() ? "" : "x") + (size == runtime_dim ? "*" : text(size));
    return sizes.empty() ? "none" : name;
}

std::string name_of(const tensor_t &tensor) {
    if (tensor.is_absent()) return "the zero descriptor";
    return text(tensor.type, " ", shape_of{tensor}, " ", name_of_layout(tensor));
}

} // namespace kiln::impl
