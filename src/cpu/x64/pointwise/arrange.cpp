// Channels in blocks that cannot be split, as when the last is padded, stay channels.
#include "cpu/x64/pointwise/arrange.hpp"

#include <algorithm>
#include <set>

#include "common/error.hpp"
#include "common/tensor/joint_axes.hpp"
#include "common/tensor/view.hpp"

namespace kiln::impl::x64 {
namespace {

constexpr size_t view_axes = 5;

struct piece_t : tensor_loop_t {
    bool is_kept = false, is_reduced = false;
};

// The distances between indices at which some tensor's stride changes.
std::set<dim_t> cuts_of(const tensors_t &tensors, int axis) {
    std::set<dim_t> cuts = {1};
    for (const bound_tensor_t *bound : tensors) {
        const tensor_t &tensor = bound->tensor;
        if (tensor.dims[axis] != tensors[0]->tensor.dims[axis]) continue;
        dim_t unit = 1;
        for (int block = tensor.inner_blocks - 1; block >= 0; --block)
            if (tensor.inner_axes[block] == axis) cuts.insert(unit *= tensor.inner_sizes[block]);
    }
    return cuts;
}

bool divide_each_other(const std::set<dim_t> &cuts) {
    const auto uneven = [](dim_t a, dim_t b) { return b % a != 0; };
    return std::ranges::adjacent_find(cuts, uneven) == cuts.end();
}

dim_t offset_or_zero(const tensor_t &tensor, int axis, dim_t index) {
    return tensor.dims[axis] == 1 ? 0 : tensor.offset_along(axis, index);
}

piece_t piece_of(const tensors_t &tensors, int axis, dim_t unit, dim_t extent) {
    piece_t piece{{extent, {}}};
    for (const bound_tensor_t *bound : tensors)
        piece.strides.push_back(offset_or_zero(bound->tensor, axis, unit));
    return piece;
}

enum class treatment_t { split, split_within_blocks, keep };

void add_pieces(std::vector<piece_t> &pieces, const tensors_t &tensors, int axis, dim_t size,
                treatment_t treatment) {
    std::set<dim_t> cuts = cuts_of(tensors, axis);
    if (treatment == treatment_t::split_within_blocks)
        cuts.erase(cuts.upper_bound(size), cuts.end());
    cuts.insert(size);
    if (treatment != treatment_t::keep && *cuts.rbegin() == size && divide_each_other(cuts)) {
        for (auto cut = cuts.begin(); std::next(cut) != cuts.end(); ++cut)
            pieces.push_back(piece_of(tensors, axis, *cut, *std::next(cut) / *cut));
        return;
    }
    piece_t &whole = pieces.emplace_back(piece_of(tensors, axis, 1, size));
    whole.is_kept = treatment == treatment_t::keep;
    whole.has_blocks = cuts != std::set<dim_t>{1, size};
    supported(!whole.has_blocks || !has_unusual_blocks(tensors), "axis ", axis,
              " may lie in blocks only if it is the channels and no other axis does");
}

// Innermost first.
std::vector<piece_t> merged(std::vector<piece_t> pieces) {
    std::ranges::stable_sort(
        pieces, {}, [](const piece_t &piece) { return piece.has_blocks ? -1 : piece.strides[0]; });
    std::vector<joint_axis_t> axes;
    axes.reserve(pieces.size());
    for (piece_t &piece : pieces) {
        // One more tensor, which broadcasts along what is reduced, keeps that apart from the rest.
        const dim_t stride = piece.strides[0];
        piece.strides.push_back(piece.is_reduced ? 0 : stride);
        axes.push_back({piece.extent, std::move(piece.strides),
                        piece.is_kept || piece.has_blocks || (piece.is_reduced && stride == 0)});
    }
    std::vector<piece_t> fewer;
    for (joint_axis_t &axis : merged_axes(std::move(axes))) {
        piece_t &piece = fewer.emplace_back(pieces[axis.first]);
        piece.extent = axis.size;
        piece.strides.assign(axis.strides.begin(), axis.strides.end() - 1);
    }
    return fewer;
}

piece_t one_pass(const tensors_t &tensors) { return {{1, std::vector<dim_t>(tensors.size())}}; }

std::vector<piece_t> merged_for_a_view(const std::vector<piece_t> &pieces,
                                       const tensors_t &tensors) {
    std::vector<piece_t> fewer = merged(pieces);
    if (fewer.size() < view_axes) fewer.resize(view_axes, one_pass(tensors));
    return fewer;
}

outer_loops_t loops_beyond_view(const tensors_t &tensors, const std::vector<piece_t> &pieces,
                                const dims_t &origin) {
    outer_loops_t outer;
    if (pieces.size() == view_axes && origin == dims_t{}) return outer;
    for (size_t at = view_axes; at < pieces.size(); ++at)
        outer.extents.push_back(pieces[at].extent);
    for (size_t i = 0; i < tensors.size(); ++i) {
        const tensor_t &tensor = tensors[i]->tensor;
        auto &moved = outer.moved.emplace_back(outer_loops_t::moved_t{tensors[i]->argument, 0, {}});
        for (int axis = 0; axis < tensor.ndims; ++axis)
            moved.start += offset_or_zero(tensor, axis, origin[axis]) * size_of(tensor.type);
        for (size_t at = view_axes; at < pieces.size(); ++at)
            moved.strides.push_back(pieces[at].strides[i] * size_of(tensor.type));
    }
    return outer;
}

outer_loops_t rewrite(const tensors_t &tensors, const std::vector<piece_t> &pieces,
                      const dims_t &origin) {
    outer_loops_t outer = loops_beyond_view(tensors, pieces, origin);
    constexpr std::array<int, view_axes> axis_of_piece = {1, 4, 3, 2, 0};
    for (size_t i = 0; i < tensors.size(); ++i) {
        tensor_t &tensor = tensors[i]->tensor;
        const tensor_t given = tensor;
        tensor.ndims = view_axes;
        for (size_t at = 0; at < view_axes; ++at) {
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
    return outer;
}

// Nothing will run on an empty destination, so any sizes and layout will do.
void replace_if_empty(const tensors_t &tensors) {
    if (tensors[0]->tensor.elements() != 0) return;
    for (bound_tensor_t *bound : tensors) {
        bound->tensor.dims.fill(1);
        bound->tensor = bound->tensor.as_row_major();
    }
}

} // namespace

tensors_t tensors_of(bound_tensor_t &dst, std::vector<link_t> &links) {
    tensors_t tensors = {&dst};
    for (link_t &link : links)
        for (bound_tensor_t *bound : {&link.operand, &link.condition})
            if (bound->argument != 0 && !bound->tensor.is_absent()) tensors.push_back(bound);
    return tensors;
}

bool has_unusual_blocks(const tensors_t &tensors) {
    return std::ranges::any_of(tensors, [](const bound_tensor_t *bound) {
        const tensor_t &tensor = bound->tensor;
        return tensor.inner_blocks > 1 || (tensor.inner_blocks == 1 && tensor.inner_axes[0] != 1);
    });
}

std::vector<tensor_region_t> regions_of(const tensors_t &tensors) {
    replace_if_empty(tensors);
    const tensor_t &dst = tensors[0]->tensor;
    std::vector<tensor_region_t> regions = {{{}, dst.dims}};
    if (!has_unusual_blocks(tensors)) return regions;
    for (int axis = 0; axis < dst.ndims; ++axis) {
        const std::set<dim_t> cuts = cuts_of(tensors, axis);
        supported(divide_each_other(cuts), "the blocks of axis ", axis, " must divide each other");
        std::vector<tensor_region_t> finer;
        for (tensor_region_t region : regions)
            for (auto cut = cuts.rbegin(); cut != cuts.rend(); ++cut) {
                region.sizes[axis] = (dst.dims[axis] - region.origin[axis]) / *cut * *cut;
                if (region.sizes[axis] > 0) finer.push_back(region);
                region.origin[axis] += region.sizes[axis];
            }
        regions = std::move(finer);
    }
    return regions;
}

outer_loops_t arrange(const tensors_t &tensors, const tensor_region_t &region) {
    const auto treatment =
        has_unusual_blocks(tensors) ? treatment_t::split_within_blocks : treatment_t::split;
    std::vector<piece_t> pieces;
    for (int axis = 0; axis < tensors[0]->tensor.ndims; ++axis)
        add_pieces(pieces, tensors, axis, region.sizes[axis], treatment);
    return rewrite(tensors, merged_for_a_view(pieces, tensors), region.origin);
}

arrangement_t arrange_around(int axis, dim_t min_channels, const tensors_t &tensors) {
    replace_if_empty(tensors);
    const tensor_t &dst = tensors[0]->tensor;
    std::vector<piece_t> pieces;
    for (int i = 0; i < dst.ndims; ++i)
        add_pieces(pieces, tensors, i, dst.dims[i],
                   i == axis ? treatment_t::keep : treatment_t::split);
    pieces = merged_for_a_view(pieces, tensors);
    const auto kept = std::ranges::find(pieces, true, &piece_t::is_kept);
    const bool as_channels =
        kept == pieces.begin() && (kept->has_blocks || kept->extent >= min_channels);
    if (kept != pieces.begin())
        std::rotate(pieces.begin() + 1, kept, kept + 1);
    else if (!as_channels)
        std::swap(pieces[0], pieces[1]);
    return {rewrite(tensors, pieces, {}), as_channels ? channel_axis : width_axis};
}

reduced_loops_t arrange_reduced(const tensors_t &tensors, int reduced_axes, int slot_axis) {
    replace_if_empty(tensors);
    const tensor_t &src = tensors[0]->tensor;
    std::vector<piece_t> pieces;
    for (int axis = 0; axis < src.ndims; ++axis) {
        const size_t first = pieces.size();
        add_pieces(pieces, tensors, axis, src.dims[axis],
                   axis == slot_axis ? treatment_t::keep : treatment_t::split);
        for (size_t i = first; i < pieces.size(); ++i)
            pieces[i].is_reduced = (reduced_axes >> axis & 1) != 0;
    }
    pieces = merged(pieces);
    const auto values = std::ranges::find(pieces, true, &piece_t::is_reduced);
    const auto slots = slot_axis >= 0 ? std::ranges::find(pieces, true, &piece_t::is_kept)
                                      : std::ranges::find(pieces, false, &piece_t::is_reduced);
    const auto or_one_pass = [&](auto piece) {
        return piece != pieces.end() ? *piece : one_pass(tensors);
    };
    reduced_loops_t loops{or_one_pass(slots), or_one_pass(values), values < slots, {}, {}};
    for (auto piece = pieces.begin(); piece != pieces.end(); ++piece)
        if (piece != slots && piece != values)
            (piece->is_reduced ? loops.reduced : loops.kept).push_back(*piece);
    return loops;
}

} // namespace kiln::impl::x64
