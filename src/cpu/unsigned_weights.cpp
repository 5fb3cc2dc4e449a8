// Plans the signed problem, and runs it on lowered arguments.
#include "cpu/unsigned_weights.hpp"

#include <optional>

#include "common/error.hpp"
#include "common/problem/nested_plan.hpp"
#include "common/runtime/edited_execution.hpp"
#include "common/tensor/layout.hpp"
#include "cpu/implementations.hpp"

namespace kiln::impl {
namespace {

constexpr int32_t unsigned_offset = 128;

// A u8 argument that the inner plan sees as s8.
struct lowered_t {
    int argument;
    tensor_t tensor;
    scratch_t<uint32_t> zero_points;
    // Unless it is packed.
    std::optional<nested_plan_t> reorder{};
    scratch_t<char> values{};
};

struct lowering_conf_t {
    std::vector<lowered_t> arguments;
    nested_plan_t inner{};
};

class lowering_executor_t : public executor_t {
public:
    explicit lowering_executor_t(const lowering_conf_t &conf)
        : arguments_(conf.arguments), inner_(conf.inner) {
        for (const lowered_t &lowered : arguments_) reorders_.emplace_back(lowered.reorder);
    }

    void execute(const execution_t &given) const override {
        // Zero points that the caller lacks take the places that are added here.
        edited_execution_t inner(
            given, {{arg::zero_points(arguments_.front().argument), nullptr, nullptr},
                    {arg::zero_points(arguments_.back().argument), nullptr, nullptr}});
        for (size_t i = 0; i < arguments_.size(); ++i) {
            const lowered_t &lowered = arguments_[i];
            const int id = arg::zero_points(lowered.argument);
            const bool has_own = given.find(id) != nullptr;
            uint32_t *const zero_points = lowered.zero_points.get(given);
            for (dim_t at = 0; at < lowered.zero_points.size(); ++at)
                zero_points[at] = (has_own ? given.value<uint32_t>(id, at) : 0) - unsigned_offset;
            inner.edit(id).data = reinterpret_cast<char *>(zero_points);

            argument_t &argument = inner.edit(lowered.argument);
            if (reorders_[i]) {
                int32_t offset = unsigned_offset;
                const std::array ends{
                    argument_t{arg::src, argument.data, argument.tensor},
                    argument_t{arg::dst, lowered.values.get(given), &lowered.tensor},
                    argument_t{arg::zero_points(arg::src), reinterpret_cast<char *>(&offset),
                               nullptr}};
                reorders_[i]->execute_whole(given, ends);
                argument.data = ends[1].data;
            }
            argument.tensor = &lowered.tensor;
        }
        inner_.execute(given, inner.arguments);
    }

private:
    std::vector<lowered_t> arguments_;
    nested_executor_t inner_;
    std::vector<std::optional<nested_executor_t>> reorders_;
};

// Makes `tensor` the signed one, and gives it zero points.
lowered_t lower(int argument, tensor_t &tensor, attributes_t &attributes,
                scratchpad_t &scratchpad) {
    supported(!has_runtime_sizes(tensor), "u8 weights cannot have run-time sizes");
    const int mask = attributes.zero_point_masks[argument];
    dim_t count = 1;
    for (int axis = 0; axis < tensor.ndims; ++axis)
        if ((mask >> axis & 1) != 0) count *= tensor.dims[axis];
    const tensor_t given = tensor;
    tensor.type = data_type_t::s8;
    lowered_t lowered{argument, tensor, scratchpad.book<uint32_t>(count)};
    if (tensor.layout != layout_t::strided || is_empty(tensor)) return lowered;

    reorder_desc_t ends{given, with_layout_of(tensor, tensor)};
    attributes_t shift;
    shift.zero_point_masks[arg::src] = 0;
    shift.max_threads = attributes.max_threads;
    lowered.reorder.emplace(first_plan(ends, shift), scratchpad);
    lowered.tensor = tensor = ends.dst;
    lowered.values = scratchpad.book<char>(bytes_of(tensor));
    return lowered;
}

plan_t lowering_plan(lowering_conf_t conf, const plan_t &inner, scratchpad_t &scratchpad) {
    conf.inner = {inner, scratchpad};
    return make_plan<lowering_executor_t>(inner.name, scratchpad, std::move(conf), inner.details);
}

} // namespace

template <typename desc_t>
plan_t plan_unsigned_weights(desc_t &desc, const attributes_t &attributes) {
    const tensor_t given = desc.weights;
    attributes_t own = attributes;
    scratchpad_t scratchpad;
    lowered_t weights = lower(arg::weights, desc.weights, own, scratchpad);
    const plan_t inner = first_plan(desc, own);
    weights.tensor = desc.weights;
    if (!given.is_any()) desc.weights = given;
    desc.weights.type = data_type_t::u8;
    // The portable path chooses a plain layout, which then has to be lowered too.
    if (given.is_any() && !desc.weights.is_packed()) return plan_unsigned_weights(desc, attributes);
    return lowering_plan({{weights}}, inner, scratchpad);
}

template plan_t plan_unsigned_weights(conv_desc_t &, const attributes_t &);
template plan_t plan_unsigned_weights(matmul_desc_t &, const attributes_t &);
template plan_t plan_unsigned_weights(inner_product_desc_t &, const attributes_t &);

plan_t plan_unsigned_packing(reorder_desc_t &desc, const attributes_t &attributes) {
    reorder_desc_t ends = desc;
    attributes_t own = attributes;
    scratchpad_t scratchpad;
    lowering_conf_t conf;
    if (is_packed_unsigned(desc.src))
        conf.arguments.push_back(lower(arg::src, ends.src, own, scratchpad));
    if (is_packed_unsigned(desc.dst))
        conf.arguments.push_back(lower(arg::dst, ends.dst, own, scratchpad));
    return lowering_plan(std::move(conf), first_plan(ends, own), scratchpad);
}

} // namespace kiln::impl
