// Runs the reorders, and hands their results to the inner plan in place of the arguments.
#include "cpu/x64/reorder/plain_copies.hpp"

#include "common/error.hpp"
#include "common/runtime/edited_execution.hpp"
#include "cpu/x64/reorder/jit_reorder.hpp"

namespace kiln::impl::x64 {
namespace {

struct copying_conf_t {
    std::vector<plain_copies_t::copy_t> copies;
    nested_plan_t inner;
};

class copying_executor_t : public executor_t {
public:
    explicit copying_executor_t(const copying_conf_t &conf)
        : copies_(conf.copies), inner_(conf.inner) {
        for (const auto &copy : copies_) reorders_.emplace_back(copy.reorder);
    }

    void execute(const execution_t &given) const override {
        edited_execution_t inner(given);
        for (size_t i = 0; i < reorders_.size(); ++i) {
            const auto &copy = copies_[i];
            argument_t &input = inner.edit(copy.argument);
            const std::array ends{argument_t{arg::src, input.data, input.tensor},
                                  argument_t{arg::dst, copy.values.get(given), &copy.tensor}};
            reorders_[i].execute_whole(given, ends);
            input = {copy.argument, ends[1].data, &copy.tensor};
        }
        inner_.execute(given, inner.arguments);
    }

private:
    std::vector<plain_copies_t::copy_t> copies_;
    nested_executor_t inner_;
    std::vector<nested_executor_t> reorders_;
};

} // namespace

void plain_copies_t::add(int argument, tensor_t &tensor) {
    reorder_desc_t ends{tensor, tensor.as_row_major()};
    attributes_t attributes;
    attributes.max_threads = threads_;
    const plan_t reorder = nested_reorder(isa_, ends, attributes);
    tensor = ends.dst;
    copies_.push_back({argument,
                       tensor,
                       scratchpad_.book<char>(tensor.elements() * size_of(tensor.type)),
                       {reorder, scratchpad_}});
}

plan_t plain_copies_t::before(plan_t inner) const {
    if (copies_.empty()) return inner;
    scratchpad_t scratchpad = scratchpad_;
    const copying_conf_t conf{copies_, {inner, scratchpad}};
    return make_plan<copying_executor_t>(inner.name, scratchpad, conf, [details = inner.details] {
        return (details ? details() + " " : "") + "on a plain copy of an input";
    });
}

plan_t jit_reorder_of_unpacked(reorder_desc_t &desc, const attributes_t &attributes) {
    supported(desc.src.is_packed(), "src is not packed");
    reorder_desc_t plain = desc;
    plain_copies_t copies(isa_for_generated_code(), attributes.max_threads);
    copies.add(arg::src, plain.src);
    return copies.before(jit_reorder(plain, attributes));
}

plan_t with_unpacked_weights(candidate_t<conv_desc_t> direct, conv_desc_t &desc,
                             const attributes_t &attributes) {
    const tensor_t packed = desc.weights;
    supported(packed.is_packed(), "the weights are not packed");
    supported(packed.packing.winograd.rows == 0 || desc.alg == algorithm::convolution_auto,
              "the weights are packed for Winograd");
    plain_copies_t copies(isa_for_generated_code(), attributes.max_threads);
    copies.add(arg::weights, desc.weights);
    plan_t plan = copies.before(direct(desc, attributes));
    desc.weights = packed;
    return plan;
}

} // namespace kiln::impl::x64
