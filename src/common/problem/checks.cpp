// Checks of tensors, algorithms and windows, with their messages.
#include "common/problem/checks.hpp"

#include "common/problem/signature.hpp"

namespace kiln::impl {
namespace {

constexpr dim_t max_spatial = INT32_MAX;

void require_list(const char *name, sizes_t list, int length, dim_t lowest) {
    require(int(list.size()) == length, name, " needs ", length,
            " entries, one for each spatial axis, but has ", list.size());
    for (const dim_t value : list)
        require(value >= lowest && value <= max_spatial, name, " must be from ", lowest, " to ",
                max_spatial, ", but has ", value);
}

} // namespace

void require_forward(prop_kind prop) {
    require(prop == prop_kind::forward_training || prop == prop_kind::forward_inference,
            "prop_kind must be forward_training or forward_inference, but is ",
            direction_name_t{prop});
}

void require_algorithm(algorithm alg, std::initializer_list<algorithm> accepted) {
    if (std::ranges::count(accepted, alg) > 0) return;
    std::string names;
    for (const algorithm one : accepted)
        names += text(names.empty() ? "" : " or ", algorithm_name_t{one});
    require(false, "the algorithm must be ", names, ", but is ", algorithm_name_t{alg});
}

void require_eltwise(algorithm alg, float alpha, float beta) {
    using enum algorithm;
    const algorithm_name_t name{alg};
    require((alg >= eltwise_relu && alg <= eltwise_hardswish) || uses_dst_for_backward(alg),
            "the algorithm must be one of eltwise_*, but is ", name);
    if (alg == eltwise_clip || alg == eltwise_clip_v2 || alg == eltwise_clip_v2_use_dst_for_bwd)
        require(alpha <= beta, name, " needs alpha <= beta, but they are ", alpha, " and ", beta);
    if (alg == eltwise_relu_use_dst_for_bwd || alg == eltwise_elu_use_dst_for_bwd)
        require(alpha >= 0, name, " needs alpha >= 0, but it is ", alpha);
}

void require_binary(algorithm alg, const tensor_t &condition) {
    require(alg >= algorithm::binary_add && alg <= algorithm::binary_select,
            "the algorithm must be one of binary_*, but is ", algorithm_name_t{alg});
    require(condition.is_absent() != (alg == algorithm::binary_select),
            "src_2 goes with binary_select and no other algorithm, but ", algorithm_name_t{alg},
            " was given ", condition);
}

void require_tensor(int id, const tensor_t &tensor) {
    require(!tensor.is_absent(), argument_name_t{id}, " is needed, but is the zero descriptor");
    supported(is_float(tensor.type) || is_integer(tensor.type), argument_name_t{id},
              " must be f32, bf16, f16, s32, s8 or u8, but is ", tensor.type);
    const bool may_be_packed = id == arg::weights || id == arg::diff_weights;
    require(may_be_packed || !tensor.is_packed(), argument_name_t{id},
            " must have strides, but has the layout of packed weights");
}

void require_fixed_tensor(int id, const tensor_t &tensor) {
    require_tensor(id, tensor);
    supported(!has_runtime_sizes(tensor), "only matmul takes run-time sizes, but ",
              argument_name_t{id}, " is ", tensor);
}

void require_float(int id, const tensor_t &tensor) {
    supported(is_float(tensor.type), argument_name_t{id}, " must be f32, bf16 or f16, but is ",
              tensor.type);
}

void require_rank(int id, const tensor_t &tensor, int lowest, int highest) {
    if (tensor.ndims >= lowest && tensor.ndims <= highest) return;
    require(false, argument_name_t{id}, " must have ", lowest,
            highest > lowest ? text(" to ", highest) : "", " axes, but is ", shape_of{tensor});
}

void require_same_dims(int id, const tensor_t &tensor, int model_id, const tensor_t &model) {
    require(same_dims(tensor, model), argument_name_t{id}, " must have the sizes of ",
            argument_name_t{model_id}, ", ", shape_of{model}, ", but is ", shape_of{tensor});
}

void require_same_size(const char *what, int id, dim_t size, int model_id, dim_t model_size) {
    require(size == model_size || size == runtime_dim || model_size == runtime_dim, what, " is ",
            model_size, " in ", argument_name_t{model_id}, ", but ", size, " in ",
            argument_name_t{id});
}

void require_broadcast(int id, const tensor_t &tensor, const tensor_t &dst) {
    bool fits = tensor.ndims == dst.ndims;
    for (int axis = 0; axis < dst.ndims; ++axis) {
        const dim_t size = tensor.dims[axis], full = dst.dims[axis];
        fits &= size == 1 || size == full || size == runtime_dim || full == runtime_dim;
    }
    require(fits, "each axis of ", argument_name_t{id}, " must have size 1 or that of dst, ",
            shape_of{dst}, ", but it is ", shape_of{tensor});
}

void require_product_types(int src_id, const tensor_t &src, const tensor_t &weights) {
    const argument_name_t name{src_id};
    supported(src.type != data_type_t::s32, name, " must be f32, bf16, f16, s8 or u8, but is s32");
    if (src.type == data_type_t::f32) return require_float(arg::weights, weights);
    const bool fits = is_int8(src.type) ? is_int8(weights.type) : weights.type == src.type;
    supported(fits, "with ", src.type, " ", name, ", weights must be ",
              is_int8(src.type) ? "s8 or u8" : name_of(src.type), ", but are ", weights.type);
}

void default_layout(tensor_t &tensor, const tensor_t &model) {
    if (tensor.is_any())
        tensor = model.is_any() ? tensor.as_channels_last() : with_layout_of(tensor, model);
}

void check_pointwise(int src_id, tensor_t &src, int dst_id, tensor_t &dst) {
    require_fixed_tensor(src_id, src);
    require_fixed_tensor(dst_id, dst);
    require_same_dims(dst_id, dst, src_id, src);
    default_layout(src, dst);
    default_layout(dst, src);
}

axes_t checked_axes(const window_t &window, const tensor_t &src, const tensor_t &dst,
                    slides_over_t input) {
    const int count = src.ndims - 2;
    require_list("the kernel", window.kernel, count, 1);
    require_list("strides", window.strides, count, 1);
    require_list("dilations", window.dilations, count, 0);
    require_list("padding_l", window.padding_l, count, 0);
    require_list("padding_r", window.padding_r, count, -max_spatial);
    require_list("the image of src", dims_of(src).subspan(2), count, 0);
    require_list("the image of dst", dims_of(dst).subspan(2), count, 0);

    axes_t axes;
    for (int i = 0; i < count; ++i) {
        const axis_t a{src.dims[2 + i],   dst.dims[2 + i],         window.kernel[i],
                       window.strides[i], window.dilations[i] + 1, window.padding_l[i]};
        const bool over_src = input == slides_over_t::src;
        const dim_t size = over_src ? a.in : a.out, positions = over_src ? a.out : a.in;
        const dim_t extent = a.extent(), behind = window.padding_r[i];
        // A deconvolution's output padding may also be as long as the distance between taps.
        const dim_t least = -std::max(a.stride, over_src ? 0 : a.dilation - 1);
        require(behind >= least, "padding_r must be at least ", least, ", but is ", behind);
        // oneDNN rounds toward zero, so a window may overhang by less than one stride.
        const dim_t expected = (size + a.pad + behind - extent) / a.stride + 1;
        require(positions == expected || (size == 0 && positions == 0), over_src ? "dst" : "src",
                " has size ", positions, " on spatial axis ", i, ", but needs ", expected, " for ",
                over_src ? "src" : "dst", " size ", size, ", kernel ", a.kernel, ", stride ",
                a.stride, ", dilation ", a.dilation - 1, " and padding ", a.pad, " and ", behind);
        axes[3 - count + i] = a;
    }
    return axes;
}

} // namespace kiln::impl
