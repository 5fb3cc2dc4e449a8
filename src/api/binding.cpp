// The checks of execute()'s arguments.
#include "api/binding.hpp"

#include <cstring>

#include "common/runtime/verbose.hpp"
#include "common/tensor/convert.hpp"
#include "common/tensor/overlap.hpp"

namespace kiln::impl {
namespace {

const memory_state_t *find(const argument_map_t &given, int id) {
    const auto found = given.find(id);
    return found != given.end() ? found->second.get(true) : nullptr;
}

char *first_element(int id, const memory_state_t *given) {
    require(given != nullptr, "the arguments lack ", argument_name_t{id}, " (key ", id, ")");
    const tensor_t &tensor = *given->desc.get();
    if (given->data != nullptr) return given->data + tensor.offset0 * size_of(tensor.type);
    require(is_empty(tensor), "the memory of ", argument_name_t{id}, " has no buffer");
    return nullptr;
}

// Plain tensors that differ only in axes of size 1, such as a bias of C and one of 1 x C.
bool same_when_squeezed(const tensor_t &a, const tensor_t &b) {
    if (!a.is_plain() || !b.is_plain() || a.type != b.type || a.offset0 != b.offset0) return false;
    for (int i = 0, j = 0;; ++i, ++j) {
        while (i < a.ndims && a.dims[i] == 1) ++i;
        while (j < b.ndims && b.dims[j] == 1) ++j;
        if (i == a.ndims || j == b.ndims) return i == a.ndims && j == b.ndims;
        if (a.dims[i] != b.dims[j] || a.strides[i] != b.strides[j]) return false;
    }
}

// Whether `given` is `pattern` with its run-time sizes and strides filled in.
bool fills_in(const tensor_t &given, const tensor_t &pattern) {
    if (!given.is_plain() || given.type != pattern.type || given.ndims != pattern.ndims)
        return false;
    const auto fits = [](dim_t value, dim_t wanted) {
        return wanted == runtime_dim || value == wanted;
    };
    for (int axis = 0; axis < given.ndims; ++axis)
        if (!fits(given.dims[axis], pattern.dims[axis]) ||
            (given.dims[axis] > 1 && !fits(given.strides[axis], pattern.strides[axis])))
            return false;
    return true;
}

bool is_dense_list(const tensor_t &tensor) {
    if (!tensor.is_plain()) return false;
    dim_t last = 0;
    for (int axis = 0; axis < tensor.ndims; ++axis)
        last += (tensor.dims[axis] - 1) * tensor.strides[axis];
    return last + 1 == tensor.elements();
}

// Whether `input` steps along its axes as `output` does.
bool same_steps(const tensor_t &input, const tensor_t &output) {
    if (input.is_packed() || output.is_packed() || size_of(input.type) != size_of(output.type))
        return false;
    for (int axis = 0; axis < input.ndims; ++axis)
        if (input.dims[axis] > 1 && (block_of(input, axis) != block_of(output, axis) ||
                                     input.strides[axis] != output.strides[axis]))
            return false;
    return true;
}

// Whether elements with the same index lie at the same offset.
bool same_places(const tensor_t &input, const tensor_t &output) {
    if (!same_steps(input, output) || input.inner_blocks != output.inner_blocks) return false;
    for (int block = 0; block < input.inner_blocks; ++block)
        if (input.inner_sizes[block] != output.inner_sizes[block] ||
            input.inner_axes[block] != output.inner_axes[block])
            return false;
    return true;
}

char *checked_scratch(const memory_state_t *given, dim_t bytes) {
    char *const data = first_element(arg::scratchpad, given);
    const tensor_t &tensor = *given->desc.get();
    const dim_t has = bytes_of(tensor) - tensor.offset0 * size_of(tensor.type);
    require(has >= bytes, "the scratchpad needs ", bytes, " bytes, but has ", has);
    return data + (-reinterpret_cast<uintptr_t>(data) & 63);
}

} // namespace

binding_t::binding_t(const choice_t &choice, const argument_map_t &given, int shares) {
    const signature_t &signature = choice.signature;
    if (const size_t slots = signature.tensors.size() + signature.values.size();
        slots > few_.size()) {
        with_kiln_errors([&] { many_.resize(slots); });
        first_ = many_.data();
    }
    for (const tensor_slot_t &slot : signature.tensors) bind(slot, find(given, slot.id));
    if (choice.request->check_sizes != nullptr) choice.request->check_sizes({arguments()});
    if (!writes_anything_) return;
    for (const values_slot_t &slot : signature.values) bind(slot, find(given, slot.id));
    if (const dim_t bytes = choice.callers_scratch_bytes(); bytes > 0)
        callers_scratch_ = checked_scratch(find(given, arg::scratchpad), bytes);
    separate_buffers(signature, choice.plan.scratchpad.bytes(), shares);
    widen_zero_points(signature);
    // An empty tensor needs no buffer, but drivers work out addresses that they then never use.
    alignas(64) static char nowhere;
    for (argument_t &argument : arguments())
        if (argument.data == nullptr) argument.data = &nowhere;
}

void binding_t::bind(const tensor_slot_t &slot, const memory_state_t *given) {
    argument_t &bound = first_[count_++] = {slot.id, nullptr, &slot.tensor};
    const bool is_open = has_runtime_sizes(slot.tensor);
    if (!is_open && is_empty(slot.tensor)) return;

    bound.data = first_element(slot.id, given);
    const tensor_t &tensor = *given->desc.get();
    const bool matches =
        is_open ? fills_in(tensor, slot.tensor)
                : same_tensor(tensor, slot.tensor) || same_when_squeezed(tensor, slot.tensor);
    require(matches, argument_name_t{slot.id}, " must be ", slot.tensor, ", but is ", tensor);
    if (is_open) bound.tensor = &tensor;
    if (slot.role == role_t::output) writes_anything_ |= bound.data != nullptr && !is_empty(tensor);
}

void binding_t::bind(const values_slot_t &slot, const memory_state_t *given) {
    dim_t count = 1;
    if (slot.mask != 0) {
        const tensor_t &of = execution_t{arguments()}.tensor(slot.of);
        for (int axis = 0; axis < of.ndims; ++axis)
            if ((slot.mask >> axis & 1) != 0) count *= of.dims[axis];
    }
    char *const data = first_element(slot.id, given);
    const tensor_t &tensor = *given->desc.get();
    require(count == 0 ||
                (tensor.type == slot.type && is_dense_list(tensor) && tensor.elements() >= count),
            argument_name_t{slot.id}, " must be ", count, " dense ", slot.type, " values for mask ",
            slot.mask, ", but are ", tensor);
    if (tensor.elements() > count && verbose_enabled())
        verbose_print(text("unused,", argument_name_t{slot.id}, ",mask ", slot.mask, " takes ",
                           count, " of the ", tensor.elements(), " values that were given"));
    first_[count_++] = {slot.id, data, &tensor};
}

void binding_t::widen_zero_points(const signature_t &signature) {
    for (size_t i = 0; i < signature.values.size(); ++i) {
        if (!is_int8(signature.values[i].type)) continue;
        argument_t &values = first_[signature.tensors.size() + i];
        const dim_t count =
            values.tensor->type == signature.values[i].type ? values.tensor->elements() : 0;
        char *const wide = with_kiln_errors([&] { return copies_.emplace_back(4 * count).data(); });
        for (dim_t at = 0; at < count; ++at) {
            const int32_t value = load_integer(values.data + at, values.tensor->type);
            std::memcpy(wide + 4 * at, &value, sizeof value);
        }
        values.data = wide;
    }
}

void binding_t::separate_buffers(const signature_t &signature, dim_t scratch_bytes, int shares) {
    const auto is_output = [&](size_t index) {
        return index < signature.tensors.size() && signature.tensors[index].role == role_t::output;
    };
    const auto footprint = [&](size_t index) {
        return footprint_t(first_[index].data, *first_[index].tensor);
    };
    if (callers_scratch_ != nullptr) {
        const footprint_t scratch(callers_scratch_, scratch_bytes);
        for (size_t other = 0; other < count_; ++other)
            require(!scratch.may_overlap(footprint(other)),
                    "the scratchpad needs a buffer of its own, but overlaps ",
                    argument_name_t{first_[other].id});
    }
    for (size_t out = 0; out < count_; ++out) {
        if (!is_output(out)) continue;
        const footprint_t written = footprint(out);
        for (size_t other = 0; other < count_; ++other) {
            if (other == out || !written.may_overlap(footprint(other))) continue;
            require(!is_output(other), argument_name_t{first_[out].id}, " and ",
                    argument_name_t{first_[other].id}, " are both written, but they overlap");
            protect(signature, other, out, shares);
        }
    }
}

// `in` and `out` overlap. That is safe if each element is read only for the result in its place.
void binding_t::protect(const signature_t &signature, size_t in, size_t out, int shares) {
    argument_t &input = first_[in];
    const argument_t &output = first_[out];
    const tensor_t &from = *input.tensor, &to = *output.tensor;
    const argument_name_t input_name{input.id}, output_name{output.id};
    if (in < signature.tensors.size()) {
        const tensor_slot_t &slot = signature.tensors[in];
        const bool may_share = signature.works_in_place || slot.role == role_t::post_op_operand;
        require(input.data != output.data || (may_share && same_steps(from, to)), input_name,
                " and ", output_name, " have the same buffer, but this ",
                may_share ? "needs them to have the same layout" : "cannot work in place");
        const bool fills_its_place = signature.concatenates ? slot.place >= 0 : same_dims(from, to);
        if (may_share && fills_its_place && same_places(from, to) &&
            input.data == output.data + slot.place * size_of(to.type))
            return;
    }
    // Another share may already have written over it.
    require(shares == 1, input_name, " overlaps ", output_name,
            ", which needs the copy that execute makes and execute_share cannot");
    const dim_t bytes = footprint_t(input.data, from).bytes();
    if (verbose_enabled())
        verbose_print(text("copied,", input_name, ",", bytes, " bytes that overlap ", output_name));
    input.data = with_kiln_errors(
        [&] { return copies_.emplace_back(input.data, input.data + bytes).data(); });
}

} // namespace kiln::impl
