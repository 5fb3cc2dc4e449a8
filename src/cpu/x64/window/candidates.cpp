// Pooling, resampling and LRN as windows, and the choice of an engine for them. The engines add in
// different orders, so that choice depends on neither the batch, the threads nor the ISA.
#include "cpu/x64/window/candidates.hpp"

#include <cfloat>
#include <cmath>

#include "common/error.hpp"
#include "common/tensor/view.hpp"
#include "cpu/x64/pointwise/arrange.hpp"
#include "cpu/x64/rows/reducer.hpp"
#include "cpu/x64/window/windows.hpp"

namespace kiln::impl::x64 {
namespace {

// Channels-last pixels of up to so many channels leave most lanes of a vector empty.
constexpr dim_t max_thin_channels = 6;
// So many values fill enough of a vector.
constexpr dim_t ample_lanes = 12;
// Where a line of src and one of dst are shorter together, transposing ample channels costs less
// than going through each line.
constexpr dim_t min_line_elements = 40;

enum tensor_axis_t { n_axis, c_axis, d_axis, h_axis, w_axis };

std::vector<bound_tensor_t *> tensors_of(window_desc_t &desc) {
    tensors_t tensors = x64::tensors_of(desc.dst, desc.links);
    tensors.push_back(&desc.src);
    return tensors;
}

// Gives all tensors three spatial axes, and then takes their axes in this order.
void reorder_axes(window_desc_t &desc, const std::array<int, 5> &order) {
    for (bound_tensor_t *bound : tensors_of(desc)) {
        const tensor_t given = bound->tensor;
        tensor_t &tensor = bound->tensor;
        tensor.ndims = 5;
        for (int axis = 0; axis < 5; ++axis) {
            const int from = order[axis] < d_axis ? order[axis] : order[axis] - (5 - given.ndims);
            const bool is_new = order[axis] >= d_axis && from < d_axis;
            tensor.dims[axis] = is_new ? 1 : given.dims[from];
            tensor.padded_dims[axis] = is_new ? 1 : given.padded_dims[from];
            tensor.strides[axis] = is_new ? 0 : given.strides[from];
        }
    }
}

// Lets the axis `outer` of all tensors count the elements of both, if they all allow that.
bool fold_axis(window_desc_t &desc, int outer, int inner) {
    const dim_t inner_size = desc.dst.tensor.dims[inner], outer_size = desc.dst.tensor.dims[outer];
    const tensors_t tensors = tensors_of(desc);
    const auto allows = [&](const bound_tensor_t *bound) {
        const tensor_t &t = bound->tensor;
        if (t.dims[inner] == 1 && t.dims[outer] == 1) return true;
        if (t.dims[inner] != inner_size || (t.dims[outer] != outer_size && bound != &desc.src))
            return false;
        return inner_size == 1 || t.dims[outer] == 1 ||
               t.strides[outer] == t.strides[inner] * inner_size;
    };
    if (!std::ranges::all_of(tensors, allows)) return false;
    for (bound_tensor_t *bound : tensors) {
        tensor_t &t = bound->tensor;
        if (t.dims[inner] > 1) t.strides[outer] = t.strides[inner];
        t.padded_dims[outer] = t.dims[outer] *= t.dims[inner];
        t.padded_dims[inner] = t.dims[inner] = 1;
    }
    return true;
}

bool is_plain(window_desc_t &desc) {
    return std::ranges::all_of(
        tensors_of(desc), [](const bound_tensor_t *bound) { return bound->tensor.is_plain(); });
}

// The plan with lanes along the width, if that is contiguous and fills them better than channels.
std::optional<plan_t> plan_along_width(window_desc_t desc) {
    if (!is_plain(desc)) return {};
    reorder_axes(desc, {n_axis, c_axis, d_axis, h_axis, w_axis});
    const tensor_t &src = desc.src.tensor, &dst = desc.dst.tensor;
    const dim_t channels = dst.dims[c_axis];
    const bool is_thin = channels <= max_thin_channels && src.strides[c_axis] == 1;
    if (is_thin && !fold_axis(desc, w_axis, c_axis)) return {};
    const dim_t pixel_size = is_thin ? channels : 1;
    const dim_t width = dst.dims[w_axis];
    const bool is_wide = channels < ample_lanes ? width > channels
                                                : width >= ample_lanes &&
                                                      src.dims[w_axis] + width >= min_line_elements;
    if (src.strides[w_axis] != 1 || dst.strides[w_axis] != 1 || !is_wide ||
        !fits_lines(desc, pixel_size))
        return {};
    if (desc.axes[0].is_single() && desc.axes[1].is_single()) { // the channels serve as rows
        desc.axes[1] = window_axis_t::identity(dst.dims[c_axis]);
        reorder_axes(desc, {n_axis, w_axis, d_axis, h_axis, c_axis});
    } else {
        reorder_axes(desc, {n_axis, w_axis, c_axis, d_axis, h_axis});
    }
    return plan_lines(desc, pixel_size);
}

plan_t plan_windows(const window_desc_t &desc) {
    if (std::optional<plan_t> plan = plan_along_width(desc)) return *plan;
    return plan_pixels(desc);
}

template <typename desc_t>
window_desc_t windows_of(const char *family, combination_t combination, const desc_t &desc,
                         const attributes_t &attributes) {
    return {.family = family,
            .combination = combination,
            .axes = {},
            .src = {arg::src, desc.src},
            .dst = {arg::dst, desc.dst},
            .links = links_of({desc.dst, arg::dst, data_type_t::f32, {}}, attributes),
            .max_threads = attributes.max_threads};
}

// The reducer shares one window among threads, and reads any layout in place. The window kernel is
// quicker on small images whose channels fill its lanes, and is exact on s32.
bool is_reduction(const window_desc_t &desc) {
    const tensor_t &src = desc.src.tensor;
    if (!desc.is_global() ||
        (desc.combination == combination_t::maximum && src.type == data_type_t::s32))
        return false;
    return desc.most_taps() > max_short_sum ||
           (src.is_plain() && src.strides[c_axis] != 1 && desc.most_taps() >= ample_lanes);
}

// The window runs along the channels. Where they lie innermost that is along the lanes; otherwise
// they change places with the pixels.
plan_t plan_across_channels(window_desc_t desc, const window_axis_t &window) {
    supported(!has_unusual_blocks(tensors_of(desc)), "only the channels may lie in blocks");
    reorder_axes(desc, {n_axis, c_axis, d_axis, h_axis, w_axis});
    const tensor_t &src = desc.src.tensor;
    if (fold_axis(desc, h_axis, w_axis) && fold_axis(desc, d_axis, h_axis))
        reorder_axes(desc, {n_axis, c_axis, w_axis, h_axis, d_axis});
    desc.axes = {window_axis_t::identity(src.dims[h_axis]),
                 window_axis_t::identity(src.dims[w_axis]), window};
    if ((!is_plain(desc) || src.strides[c_axis] == 1) && fits_lines(desc, 1))
        return plan_lines(desc, 1);
    supported(is_plain(desc), "channels in blocks may have a window of ", max_short_sum,
              " at most");
    reorder_axes(desc, {n_axis, w_axis, d_axis, h_axis, c_axis});
    desc.axes = {window_axis_t::identity(src.dims[d_axis]),
                 window_axis_t::identity(src.dims[h_axis]), window};
    return plan_pixels(desc);
}

} // namespace

plan_t jit_pooling(pooling_desc_t &desc, const attributes_t &attributes) {
    const bool is_maximum = desc.alg == algorithm::pooling_max;
    window_desc_t windows =
        windows_of("jit_pooling", is_maximum ? combination_t::maximum : combination_t::average,
                   desc, attributes);
    for (int i = 0; i < 3; ++i) {
        const axis_t &axis = desc.axes[i];
        windows.axes[i] = {axis, desc.alg, desc.is_adaptive && axis.out * axis.kernel != axis.in};
    }
    if (!is_reduction(windows)) return plan_windows(windows);
    return plan_reducer(
        windows.family,
        {is_maximum ? algorithm::reduction_max : algorithm::reduction_mean, desc.src, desc.dst},
        attributes);
}

plan_t jit_resampling(resampling_desc_t &desc, const attributes_t &attributes) {
    const bool is_linear = desc.alg == algorithm::resampling_linear;
    window_desc_t windows = windows_of(
        "jit_resampling", is_linear ? combination_t::weighted_sum : combination_t::only_tap, desc,
        attributes);
    const point_t out = sizes_of(desc.dst);
    for (int i = 0; i < 3; ++i) {
        const sampling_t &sampling = desc.axes[i];
        const dim_t taps = is_linear && sampling.in > 1 ? 2 : 1;
        windows.axes[i] = {{.in = sampling.in, .out = out[depth_axis + i], .kernel = taps},
                           desc.alg,
                           false,
                           sampling};
    }
    return plan_windows(windows);
}

plan_t jit_lrn(lrn_desc_t &desc, const attributes_t &attributes) {
    using enum algorithm;
    window_desc_t windows = windows_of("jit_lrn", combination_t::sum_of_squares, desc, attributes);
    const double places = std::pow(double(desc.size), double(desc.axes().size()));
    const bool is_usual = desc.beta == 0.75F && desc.k >= FLT_MIN && desc.alpha >= 0;
    windows.links = {eltwise_link(eltwise_linear, float(desc.alpha / places), desc.k),
                     is_usual ? eltwise_link(usual_lrn_power)
                              : eltwise_link(eltwise_pow, 1, -desc.beta),
                     binary_link(binary_mul, windows.src)};
    const auto window_along = [&](dim_t size) {
        const dim_t reach = std::clamp<dim_t>(size - 1, 0, desc.reach());
        return window_axis_t{{.in = size, .out = size, .kernel = 2 * reach + 1, .pad = reach}};
    };
    if (desc.alg == lrn_across_channels)
        return plan_across_channels(windows, window_along(desc.src.dims[c_axis]));
    const point_t sizes = sizes_of(desc.src);
    for (int i = 0; i < 3; ++i) windows.axes[i] = window_along(sizes[depth_axis + i]);
    return plan_windows(windows);
}

} // namespace kiln::impl::x64
