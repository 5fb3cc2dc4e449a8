// Batch, layer and group normalization as chains for the normalizer.
#include "common/error.hpp"
#include "cpu/x64/rows/candidates.hpp"
#include "cpu/x64/rows/normalizer.hpp"

namespace kiln::impl::x64 {
namespace {

// Sees `values` with the axes of `src`: its own stand for those in `axes`, and it is the same along
// the others.
tensor_t spread_over(const tensor_t &src, const tensor_t &values, int axes) {
    if (values.is_absent()) return values;
    supported(values.is_plain(), "the statistics must not have blocks");
    tensor_t spread = values;
    spread.ndims = src.ndims;
    for (int axis = 0, own = 0; axis < src.ndims; ++axis) {
        const bool varies = (axes >> axis & 1) != 0;
        spread.dims[axis] = spread.padded_dims[axis] = varies ? src.dims[axis] : 1;
        spread.strides[axis] = varies ? values.strides[own++] : 0;
    }
    return spread;
}

std::vector<link_t> normalizing_links(const normalization_desc_t &desc) {
    using enum algorithm;
    const int scaled_axes = 1 << desc.scaled_axis();
    const bound_tensor_t scale{arg::scale, spread_over(desc.src, desc.scale, scaled_axes)};
    const bound_tensor_t shift{arg::shift, spread_over(desc.src, desc.shift, scaled_axes)};
    const bool has_scale = !desc.scale.is_absent(), has_shift = !desc.shift.is_absent();
    std::vector<link_t> links = {load_link({arg::src, desc.src})};
    if (!desc.is_rms) links.push_back(binary_link(binary_sub, {first_of_slot}));
    links.push_back(binary_link(binary_mul, {second_of_slot}));
    if (has_scale && has_shift) {
        links.push_back({step_t::kind_t::multiply_add, {}, scale, {}, shift});
    } else if (has_scale || has_shift) {
        links.push_back(has_scale ? binary_link(binary_mul, scale)
                                  : binary_link(binary_add, shift));
    }
    if (desc.fuses_add) links.push_back(binary_link(binary_add, {arg::src_1, desc.src}));
    if (desc.fuses_relu) links.push_back(eltwise_link(eltwise_relu));
    return links;
}

} // namespace

plan_t jit_normalization(normalization_desc_t &desc, const attributes_t &attributes) {
    std::vector<link_t> links = normalizing_links(desc);
    for (const link_t &link : links_of({desc.dst, arg::dst, data_type_t::f32, {}}, attributes))
        links.push_back(link);
    const bool has_groups = desc.kind == normalization_desc_t::kind_t::group;
    const int reduced = desc.reduced_axes();
    return plan_normalizer(
        {.family = text("jit_", desc.name()),
         .conclusion = desc.is_rms ? conclusion_t::rms : conclusion_t::standardize,
         .dst = desc.dst,
         .links = links,
         .reduced_axes = reduced,
         .epsilon = desc.epsilon,
         .group = has_groups ? desc.src.dims[1] / desc.groups : 1,
         .mean = spread_over(desc.src, desc.mean, ~reduced),
         .variance = spread_over(desc.src, desc.variance, ~reduced),
         .reads_statistics = desc.reads_statistics},
        attributes.max_threads);
}

} // namespace kiln::impl::x64
