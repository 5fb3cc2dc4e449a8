// A matmul is a 1×1 convolution whose pixels are the rows of all matrices that share their weights.
// Each other index of the batch is an instance of that convolution, at other addresses.
// Products with too few rows to repay the packing of their weights go to unpacked/ instead.
#include "cpu/x64/matmul/matmul.hpp"

#include <algorithm>
#include <utility>

#include "common/error.hpp"
#include "common/runtime/scratch_lease.hpp"
#include "common/runtime/threading.hpp"
#include "common/tensor/layout.hpp"
#include "cpu/ref/ref.hpp"
#include "cpu/x64/conv/convolution.hpp"
#include "cpu/x64/matmul/output_tensors.hpp"
#include "cpu/x64/matmul/unpacked/unpacked.hpp"
#include "cpu/x64/pointwise/outer_loops.hpp"
#include "cpu/x64/reorder/plain_copies.hpp"

namespace kiln::impl::x64 {
namespace {

std::string renamed(const char *family, const plan_t &convolution) {
    return family + convolution.name.substr(convolution.name.find(':'));
}

// The tensor with these of its axes, in this order; -1 stands for a new axis of size 1.
tensor_t with_axes(const tensor_t &from, std::span<const int> axes) {
    tensor_t to = from;
    to.ndims = int(axes.size());
    for (int axis = 0; axis < to.ndims; ++axis) {
        const bool is_new = axes[axis] < 0;
        to.dims[axis] = is_new ? 1 : from.dims[axes[axis]];
        to.padded_dims[axis] = is_new ? 1 : from.padded_dims[axes[axis]];
        to.strides[axis] = is_new ? 0 : from.strides[axes[axis]];
    }
    for (int block = 0; block < from.inner_blocks; ++block) {
        to.inner_axes[block] = std::ranges::find(axes, from.inner_axes[block]) - axes.begin();
        supported(to.inner_axes[block] < to.ndims, "a batch axis is blocked");
    }
    return to;
}

struct matmul_conf_t {
    nested_plan_t convolution;
    outer_loops_t instances;
    int threads = 1; // that share out the instances; with 1, all of them work on each instance
};

class matmul_t : public executor_t {
public:
    explicit matmul_t(const matmul_conf_t &conf) : conf_(conf), convolution_(conf.convolution) {}

    void execute(const execution_t &execution) const override {
        const outer_loops_t &instances = conf_.instances;
        if (conf_.threads == 1)
            return instances.for_each(execution, {0, instances.passes()}, 1,
                                      [&](const execution_t &instance, range_t) {
                                          convolution_.execute(execution, instance.arguments);
                                      });
        parallel(execution, conf_.threads, instances.passes(), [&](range_t own, int thread) {
            instances.for_each(execution, own, 1, [&](const execution_t &instance, range_t) {
                convolution_.execute_alone(execution, instance.arguments, thread);
            });
        });
    }

private:
    matmul_conf_t conf_;
    nested_executor_t convolution_;
};

class lowering_t {
public:
    explicit lowering_t(const matmul_desc_t &desc)
        : rows_(desc.dst.ndims - 2), columns_(rows_ + 1), axes_{-1, columns_, -1, -1, rows_} {
        std::vector<int> free_places{0, 2, 3};
        for (int axis = rows_ - 1; axis >= 0; --axis) {
            if (desc.dst.dims[axis] == 1) continue;
            if (desc.weights.dims[axis] == 1 && !free_places.empty()) {
                axes_[free_places.back()] = axis;
                free_places.pop_back();
            } else {
                instance_axes_.push_back(axis);
                conf_.instances.extents.push_back(desc.dst.dims[axis]);
            }
        }
    }

    // Takes copies, which become the convolution's. `weights` gets its layout if it has none.
    matmul_conf_t lower(matmul_desc_t desc, attributes_t attributes, machine_t machine,
                        tensor_t &weights, scratchpad_t &scratchpad) {
        lower_activations(arg::src, desc.src);
        for_each_output_tensor(desc, attributes,
                               [&](int id, tensor_t &tensor) { lower_activations(id, tensor); });
        conv_desc_t conv{.prop = prop_kind::forward_inference,
                         .alg = algorithm::convolution_direct,
                         .src = desc.src,
                         .weights = one_matrix(weights),
                         .bias = desc.bias,
                         .dst = desc.dst,
                         .mb = desc.dst.dims[0],
                         .ic = desc.src.dims[1],
                         .oc = desc.dst.dims[1]};
        for (int axis = 0; axis < 3; ++axis)
            conv.axes[axis].in = conv.axes[axis].out = desc.dst.dims[axis + 2];

        const int threads = attributes.max_threads;
        const dim_t count = conf_.instances.passes();
        if (count >= 4 * dim_t(threads) || count % threads == 0) {
            conf_.threads = threads;
            machine.threads = attributes.max_threads = 1;
        }
        conf_.convolution = {plan_convolution(conv, attributes, machine), scratchpad,
                             conf_.threads};
        if (weights.is_any()) weights = all_matrices(weights, conv.weights.packing);
        walk(arg::weights, weights.is_packed() ? by_matrix(weights) : weights,
             weights.is_packed() ? conv.weights.packing.bytes() : size_of(weights.type));
        return conf_;
    }

private:
    void walk(int argument, const tensor_t &tensor, dim_t unit_bytes) {
        if (instance_axes_.empty()) return;
        auto &moved = conf_.instances.moved.emplace_back(outer_loops_t::moved_t{argument, 0, {}});
        for (const int axis : instance_axes_)
            moved.strides.push_back(tensor.dims[axis] == 1 ? 0 : tensor.strides[axis] * unit_bytes);
    }

    void lower_activations(int argument, tensor_t &tensor) {
        walk(argument, tensor, size_of(tensor.type));
        tensor = with_axes(tensor, axes_);
    }

    tensor_t one_matrix(const tensor_t &weights) const {
        tensor_t matrix = with_axes(weights, std::array{columns_, rows_});
        if (!matrix.is_packed()) return matrix;
        supported(weights.packing.n_axis == columns_,
                  "the weights are packed for another primitive");
        matrix.packing.n_axis = 0;
        matrix.packing.k_axis = 1;
        matrix.packing.groups = 1;
        return matrix;
    }

    // The batch axes of packed weights, with strides that count matrices.
    tensor_t by_matrix(tensor_t weights) const {
        weights.dims[rows_] = weights.dims[columns_] = 1;
        return weights.as_row_major();
    }

    tensor_t all_matrices(const tensor_t &weights, packing_t packing) const {
        packing.n_axis = columns_;
        packing.k_axis = rows_;
        packing.groups = by_matrix(weights).elements();
        return weights.as_packed(packing);
    }

    int rows_, columns_;
    std::array<int, 5> axes_; // of the matmul, for each axis of the convolution's activations
    std::vector<int> instance_axes_;
    matmul_conf_t conf_;
};

// The convolution takes one block on the columns of an activation, and any within a matrix of
// weights. Other inputs are replaced by their copies.
plain_copies_t unblock(matmul_desc_t &desc, attributes_t &attributes, const machine_t &machine) {
    plain_copies_t copies(machine.isa, machine.threads);
    const auto visit = [&](int id, tensor_t &tensor) {
        if (id == arg::dst || tensor.inner_blocks == 0) return;
        const dim_t outermost =
            std::ranges::min(std::span(tensor.inner_axes.data(), tensor.inner_blocks));
        if (id == arg::weights ? outermost >= tensor.ndims - 2
                               : outermost == tensor.ndims - 1 && tensor.inner_blocks == 1)
            return;
        copies.add(id, tensor);
    };
    visit(arg::src, desc.src);
    visit(arg::weights, desc.weights);
    for_each_output_tensor(desc, attributes, visit);
    return copies;
}

tensor_t row_scales_of(const tensor_t &src, int mask) {
    dims_t dims = src.dims;
    for (int axis = 0; axis < src.ndims; ++axis)
        if ((mask >> axis & 1) == 0) dims[axis] = 1;
    return any_tensor({dims.data(), size_t(src.ndims)}, data_type_t::f32).as_row_major();
}

plan_t plan_fixed_sizes(matmul_desc_t &desc, attributes_t attributes, const machine_t &machine) {
    if (const int mask = attributes.scale_mask(arg::src); mask != 0)
        attributes.row_scales = row_scales_of(desc.src, mask);
    scratchpad_t scratchpad;
    matmul_desc_t plain = desc;
    const plain_copies_t copies = unblock(plain, attributes, machine);
    if (auto unpacked = plan_unpacked_matmul("jit_matmul", plain, attributes, machine))
        return copies.before(std::move(*unpacked));
    matmul_conf_t conf =
        lowering_t(plain).lower(plain, attributes, machine, plain.weights, scratchpad);
    if (desc.weights.is_any()) desc.weights = plain.weights;
    return copies.before(make_plan<matmul_t>(renamed("jit_matmul", conf.convolution.plan),
                                             scratchpad, conf, conf.convolution.plan.details));
}

struct open_problem_t {
    matmul_desc_t desc;
    attributes_t attributes;
    machine_t machine; // as it was when the descriptor was made, whatever the ISA cap is later
};

// Plans at each execution, which finds its kernels in the cache.
class runtime_matmul_t : public executor_t {
public:
    explicit runtime_matmul_t(open_problem_t problem) : problem_(std::move(problem)) {}

    void execute(const execution_t &execution) const override {
        auto [desc, attributes, machine] = problem_;
        desc.src = execution.tensor(arg::src);
        desc.weights = execution.tensor(arg::weights);
        for_each_output_tensor(desc, attributes, [&](int id, tensor_t &tensor) {
            if (has_runtime_sizes(tensor)) tensor = execution.tensor(id);
        });
        // Without products, only the bias and the post-ops are left.
        const plan_t plan = is_empty(desc.src) ? ref::plan_matmul(desc, attributes)
                                               : plan_fixed_sizes(desc, attributes, machine);
        const scratch_lease_t scratch(plan.scratchpad.bytes());
        plan.instantiate()->execute({execution.arguments, scratch.data(), execution.team});
    }

private:
    open_problem_t problem_;
};

// A problem with these weights and types, which gives the name and the packing.
matmul_desc_t stand_in(const matmul_desc_t &desc) {
    constexpr dim_t some_size = 64;
    const int rows = desc.dst.ndims - 2;
    matmul_desc_t fixed{desc.weights, desc.weights, {}, {}};
    if (has_runtime_sizes(desc.weights)) {
        std::ranges::replace(fixed.weights.dims, runtime_dim, some_size);
        fixed.src = fixed.weights = fixed.weights.as_row_major();
    }
    fixed.dst = fixed.src;
    fixed.src.dims[rows + 1] = fixed.weights.dims[rows];
    for (auto [to, from] : {std::pair{&fixed.src, &desc.src}, {&fixed.dst, &desc.dst}}) {
        to->dims[rows] = some_size;
        to->type = from->type;
        *to = to->as_row_major();
    }
    return fixed;
}

// Where src and the weights each hold their channels and pixels as one run, in the same order,
// this makes that run their channels.
void flatten_images(tensor_t &src, tensor_t &weights) {
    if (!src.is_plain() || !weights.is_plain()) return;
    dim_t run = 1, last = 0;
    for (int axis = 1; axis < src.ndims; ++axis) {
        if (src.dims[axis] != 1 &&
            (src.strides[axis] != weights.strides[axis] || src.strides[axis] == 0))
            return;
        run *= src.dims[axis];
        last += (src.dims[axis] - 1) * src.strides[axis];
    }
    if (last + 1 != run) return;
    for (tensor_t *tensor : {&src, &weights}) {
        tensor->ndims = 2;
        tensor->dims = tensor->padded_dims = {tensor->dims[0], run};
        tensor->strides = {tensor->strides[0], 1};
    }
}

// The same product as a matmul, where the source is a matrix.
std::optional<plan_t> plan_unpacked_inner_product(inner_product_desc_t &desc, const tensor_t &src,
                                                  const tensor_t &weights,
                                                  const attributes_t &attributes,
                                                  const machine_t &machine) {
    if (src.ndims != 2 || !weights.is_plain() || desc.bias.inner_blocks > 0) return {};
    const auto settled = [](const tensor_t &tensor) {
        return tensor.is_any() ? tensor.as_row_major() : tensor;
    };
    const tensor_t bias = settled(desc.bias);
    const matmul_desc_t product{settled(src), with_axes(weights, std::array{1, 0}),
                                bias.is_absent() ? bias : with_axes(bias, std::array{-1, 0}),
                                settled(desc.dst)};
    std::optional<plan_t> plan =
        plan_unpacked_matmul("jit_inner_product", product, attributes, machine);
    if (plan) desc = {desc.prop, settled(desc.src), desc.weights, bias, product.dst};
    return plan;
}

} // namespace

plan_t jit_matmul(matmul_desc_t &desc, const attributes_t &attributes) {
    const machine_t machine = this_machine(attributes.max_threads);
    attributes_t own = attributes;
    bool is_open = has_runtime_sizes(desc.src) || has_runtime_sizes(desc.weights);
    for_each_output_tensor(desc, own,
                           [&](int, const tensor_t &t) { is_open |= has_runtime_sizes(t); });
    if (!is_open) return plan_fixed_sizes(desc, attributes, machine);

    matmul_desc_t fixed = stand_in(desc);
    own.post_ops.clear();
    const std::string name = plan_fixed_sizes(fixed, own, machine).name;
    if (desc.weights.is_any()) desc.weights = fixed.weights;
    return make_plan<runtime_matmul_t>(name, {}, open_problem_t{desc, attributes, machine});
}

// An inner product is a convolution whose kernel covers the image.
plan_t jit_inner_product(inner_product_desc_t &desc, const attributes_t &attributes) {
    if (desc.src.is_any() && same_tensor(desc.weights, desc.weights.as_row_major()))
        desc.src = desc.src.as_row_major();
    tensor_t src = desc.src, weights = desc.weights;
    if (attributes.zero_point_mask(arg::src) == 0) flatten_images(src, weights);
    const machine_t machine = this_machine(attributes.max_threads);
    if (auto unpacked = plan_unpacked_inner_product(desc, src, weights, attributes, machine))
        return std::move(*unpacked);
    conv_desc_t conv{.prop = desc.prop,
                     .alg = algorithm::convolution_direct,
                     .src = src,
                     .weights = weights,
                     .bias = desc.bias,
                     .dst = desc.dst,
                     .mb = desc.dst.dims[0],
                     .ic = src.dims[1],
                     .oc = desc.dst.dims[1]};
    for (int axis = 2; axis < src.ndims; ++axis) {
        axis_t &spatial = conv.axes[3 - src.ndims + axis];
        spatial.in = spatial.kernel = src.dims[axis];
    }
    plan_t plan = plan_convolution(conv, attributes, machine);
    plan.name = renamed("jit_inner_product", plan);
    if (desc.src.is_any()) desc.src = conv.src;
    if (desc.weights.is_any()) desc.weights = conv.weights;
    desc.bias = conv.bias;
    desc.dst = conv.dst;
    return plan;
}

} // namespace kiln::impl::x64
