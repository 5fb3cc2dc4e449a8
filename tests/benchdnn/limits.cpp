// The rules by which a well-formed case is skipped.
#include "limits.hpp"

#include "text.hpp"

namespace benchdnn {
namespace {

void skip_if(bool condition, const std::string &reason) {
    if (condition) throw unsupported_t(reason);
}

bool is_int8(type_t type) { return size_of(type) == 1; }

void require_function(const std::string &name, float alpha, float beta) {
    skip_if(name.starts_with("clip") && alpha > beta, "clip needs alpha <= beta");
    skip_if(among(name, "relu_dst elu_dst") && alpha < 0, name + " needs alpha >= 0");
    skip_if(name == "soft_relu" && alpha == 0, "soft_relu divides by alpha");
}

void require_post_ops(const problem_t &p) {
    for (const post_op_t &op : p.post_ops) {
        if (op.kind == post_op_t::eltwise) require_function(op.algorithm, op.alpha, op.beta);
        skip_if(op.kind == post_op_t::sum && among(p.driver, "pool softmax eltwise"),
                "--" + p.driver + " takes no sum post-op");
        skip_if(p.driver == "bnorm" && op.kind != post_op_t::eltwise,
                "--bnorm takes only eltwise post-ops");
        skip_if(p.driver == "reorder" && (op.kind != post_op_t::sum || p.post_ops.size() > 1),
                "a reorder takes one sum and no other post-op");
    }
}

void require_product_types(const problem_t &p) {
    if (!p.find("dst")) {
        for (const tensor_t &tensor : p.tensors)
            skip_if(is_integer(tensor.type) && among(tensor.name, "src diff_src diff_dst"),
                    "backward passes take floating-point tensors");
        return;
    }
    const type_t src = p.at("src").type, weights = p.at("wei").type;
    const bool offered = src == type_t::f32 ? !is_integer(weights)
                         : is_int8(src)     ? is_int8(weights)
                                            : weights == src && src != type_t::s32;
    skip_if(!offered, "these types of source and weights are not offered together");
    skip_if(weights == type_t::u8 && p.at("wei").runtime_mask, "u8 weights take no run-time sizes");
}

void require_zero_points(const problem_t &p, const std::string &name) {
    const tensor_t *zero_points = p.find("zero_points." + name);
    if (!zero_points) return;
    const bool is_product = p.find("wei") != nullptr;
    skip_if(!is_integer(p.at(name).type) && !(is_product && is_int8(p.at("src").type)),
            "zero points need integer data");
    const int channels = p.driver == "matmul" ? 1 << (p.at(name).dims.size() - 1) : 2;
    skip_if(is_product && name != "wei" && (zero_points->mask & ~channels),
            "the zero points of activations vary by channel only");
}

} // namespace

void require_offered(const problem_t &p) {
    require_post_ops(p);
    if (among(p.driver, "conv deconv matmul ip")) require_product_types(p);
    for (const char *name : {"src", "wei", "dst"}) require_zero_points(p, name);
    if (p.driver == "eltwise") {
        require_function(p.algorithm, p.alpha, p.beta);
        const bool backward = p.direction == direction_t::backward_data;
        skip_if(backward && p.algorithm == "round", "round has no derivative");
        skip_if(backward && is_integer(p.tensors[0].type),
                "backward passes take floating-point tensors");
    }
    if (p.algorithm == "avg_np")
        for (const axis_t &axis : p.axes)
            skip_if(axis.left >= axis.extent() || axis.right >= axis.extent(),
                    "avg_np has no average for a window that is all padding");
}

} // namespace benchdnn
