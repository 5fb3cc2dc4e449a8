// Channels in blocks that cannot be split, as when the last is padded, stay channels.
#include "cpu/x64/glue/arrange.hpp"

#include <set>

#include "common/error.hpp"
#include "common/view.hpp"

namespace kiln::impl::x64 {
namespace {

// The destination comes first.
using tensors_t = std::vector<tensor_t *>;

// A loop over all tensors.
struct piece_t {
    dim_t extent = 1;
    std::vector<dim_t> strides;
    bool is_kept = false, has_blocks = false;
};

// The distances between indices at which some tensor's stride changes, and the axis's size.
std::set<dim_t> cuts_of(const tensors_t &tensors, int axis) {
    const dim_t size = tensors[0]->dims[axis];
    std::set<dim_t> cuts = {1, size};
    for (const tensor_t *tensor : tensors) {
        if (tensor->dims[axis] != size) continue;
        dim_t unit = 1;
        for (int block = tensor->inner_blocks - 1; block >= 0; --block)
            if (tensor->inner_axes[block] == axis) cuts.insert(unit *= tensor->inner_sizes[block]);
    }
    return cuts;
}

bool divide_evenly(const std::set<dim_t> &cuts, dim_t size) {
    const auto uneven = [](dim_t a, dim_t b) { return b % a != 0; };
    return *cuts.rbegin() == size && std::ranges::adjacent_find(cuts, uneven) == cuts.end();
}

piece_t piece_of(const tensors_t &tensors, int axis, dim_t unit, dim_t extent) {
    piece_t piece{extent, {}};
    for (const tensor_t *tensor : tensors)
        piece.strides.push_back(tensor->dims[axis] == 1 ? 0 : tensor->offset_along(axis, unit));
    return piece;
}

void add_pieces(std::vector<piece_t> &pieces, const tensors_t &tensors, int axis, bool is_kept) {
    const dim_t size = tensors[0]->dims[axis];
    const std::set<dim_t> cuts = cuts_of(tensors, axis);
    if (!is_kept && divide_evenly(cuts, size)) {
        for (auto cut = cuts.begin(); std::next(cut) != cuts.end(); ++cut)
            pieces.push_back(piece_of(tensors, axis, *cut, *std::next(cut) / *cut));
        return;
    }
    piece_t &whole = pieces.emplace_back(piece_of(tensors, axis, 1, size));
    whole.is_kept = is_kept;
    whole.has_blocks =
        cuts != std::set<dim_t>{1, size} || (axis == 1 && tensors[0]->padded_dims[1] != size);
    for (const tensor_t *tensor : tensors)
        supported(!whole.has_blocks || tensor->inner_blocks == 0 ||
                      (axis == 1 && tensor->inner_blocks == 1 && tensor->inner_axes[0] == 1),
                  "only channels may lie in padded blocks");
}

bool continues(const piece_t &inner, const piece_t &outer) {
    for (size_t i = 0; i < inner.strides.size(); ++i)
        if (outer.strides[i] != inner.strides[i] * inner.extent) return false;
    return !inner.is_kept && !outer.is_kept && !inner.has_blocks && !outer.has_blocks;
}

// Innermost first.
std::vector<piece_t> merged_pieces(const tensors_t &tensors, int kept_axis) {
    std::vector<piece_t> pieces, merged;
    for (int axis = 0; axis < tensors[0]->ndims; ++axis)
        add_pieces(pieces, tensors, axis, axis == kept_axis);
    std::ranges::stable_sort(
        pieces, {}, [](const piece_t &piece) { return piece.has_blocks ? -1 : piece.strides[0]; });
    for (const piece_t &piece : pieces)
        if (!merged.empty() && continues(merged.back(), piece))
            merged.back().extent *= piece.extent;
        else
            merged.push_back(piece);
    supported(merged.size() <= 5, "the layouts and broadcasts need ", merged.size(),
              " nested loops, and 5 is the most");
    merged.resize(5, {1, std::vector<dim_t>(tensors.size())});
    return merged;
}

void rewrite(const tensors_t &tensors, const std::vector<piece_t> &pieces) {
    constexpr std::array<int, 5> axis_of_piece = {1, 4, 3, 2, 0};
    for (size_t i = 0; i < tensors.size(); ++i) {
        const tensor_t given = *tensors[i];
        tensor_t &tensor = *tensors[i];
        tensor.ndims = 5;
        for (size_t at = 0; at < pieces.size(); ++at) {
            const int axis = axis_of_piece[at];
            tensor.strides[axis] = pieces[at].strides[i];
            tensor.dims[axis] = tensor.strides[axis] != 0 || i == 0 ? pieces[at].extent : 1;
        }
        tensor.padded_dims = tensor.dims;
        if (pieces[0].has_blocks && given.inner_blocks > 0) {
            tensor.strides[1] = given.strides[1];
            tensor.padded_dims[1] = given.padded_dims[1];
        } else {
            tensor.inner_blocks = 0;
        }
    }
}

} // namespace

std::vector<tensor_t *> operands_of(std::vector<link_t> &links) {
    std::vector<tensor_t *> operands;
    for (link_t &link : links)
        for (bound_tensor_t *bound : {&link.operand, &link.condition})
            if (!bound->tensor.is_absent()) operands.push_back(&bound->tensor);
    return operands;
}

void arrange(tensor_t &dst, std::vector<tensor_t *> sources) {
    arrange_around(-1, 0, dst, std::move(sources));
}

int arrange_around(int axis, dim_t min_channels, tensor_t &dst, std::vector<tensor_t *> sources) {
    sources.insert(sources.begin(), &dst);
    if (dst.elements() == 0) { // nothing will run, so any layout will do
        for (tensor_t *tensor : sources) {
            tensor->dims.fill(1);
            *tensor = tensor->as_row_major();
        }
    }
    std::vector<piece_t> pieces = merged_pieces(sources, axis);
    const auto kept = std::ranges::find(pieces, true, &piece_t::is_kept);
    const bool as_channels =
        kept == pieces.begin() && (kept->has_blocks || kept->extent >= min_channels);
    if (kept == pieces.begin() && !as_channels) std::swap(pieces[0], pieces[1]);
    if (kept != pieces.begin() && kept != pieces.end())
        std::rotate(pieces.begin() + 1, kept, kept + 1);
    rewrite(sources, pieces);
    return as_channels ? channel_axis : width_axis;
}

} // namespace kiln::impl::x64
