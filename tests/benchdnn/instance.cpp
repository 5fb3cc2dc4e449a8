// Lays tensors out in guarded buffers, and reads them back.
#include "instance.hpp"

#include <algorithm>
#include <cstring>
#include <omp.h>

namespace benchdnn {
namespace {

// NaN in every floating-point type; among integers, a value that saturation does not give.
unsigned char poison_for(type_t type) { return is_integer(type) ? 0xa5 : 0xff; }

dims_t in_order(dim_t count) { return offsets_of({count}, {1}); }

void repeat(type_t type, const values_t &values, const buffer_t &buffer) {
    store(type, values, in_order(dim_t(values.size())), buffer.data());
    const std::size_t period = values.size() * size_of(type);
    for (std::size_t at = period; at < buffer.size(); at += period)
        std::memcpy(buffer.data() + at, buffer.data(), std::min(period, buffer.size() - at));
}

} // namespace

double seconds_now() { return omp_get_wtime(); }

instance_t::instance_t(const library_t &library, problem_t problem) : problem_(std::move(problem)) {
    static const int default_threads = omp_get_max_threads();
    omp_set_num_threads(problem_.threads ? problem_.threads : default_threads);
    const double start = seconds_now();
    primitive_ = library.create(problem_);
    creation_seconds_ = seconds_now() - start;
}

std::optional<layout_t> instance_t::known_layout(const tensor_t &tensor) const {
    if (tensor.format.tag != "any") return layout_of(tensor.dims, tensor.format);
    for (const char *tag : {"axb", "abx"})
        if (const format_t format = to_format(tag, tensor.dims);
            primitive_->has_format(tensor.name, format))
            return layout_of(tensor.dims, format);
    return std::nullopt;
}

instance_t::slot_t instance_t::allocate(const tensor_t &tensor) const {
    slot_t slot;
    if (!is_sampled(problem_, tensor)) slot.layout = known_layout(tensor);
    if (!tensor.alias.empty()) {
        slot.buffer = slots_.at(tensor.alias).buffer;
        return slot;
    }
    const std::size_t bytes =
        slot.layout ? slot.layout->size * size_of(tensor.type) : primitive_->bytes(tensor.name);
    slot.buffer = std::make_shared<buffer_t>(bytes, problem_.guard, poison_for(tensor.type));
    return slot;
}

void instance_t::write(const tensor_t &tensor, const values_t &values) {
    const slot_t &slot = slots_.at(tensor.name);
    const type_t type = tensor.initial.value_or(tensor.type);
    if (slot.layout) {
        if (is_blocked(tensor.format)) std::memset(slot.buffer->data(), 0, slot.buffer->size());
        store(type, values, slot.layout->offsets, slot.buffer->data());
    } else if (is_sampled(problem_, tensor) &&
               (tensor.name != "wei" || tensor.format.tag != "any")) {
        repeat(type, values, *slot.buffer);
    } else {
        const buffer_t plain(volume(tensor.dims) * size_of(type), problem_.guard, 0);
        repeat(type, values, plain);
        primitive_->pack(tensor.name, plain.data());
    }
}

void instance_t::load_inputs(const inputs_t &inputs) {
    for (const tensor_t &tensor : problem_.tensors) {
        buffer_t &buffer = *(slots_[tensor.name] = allocate(tensor)).buffer;
        primitive_->bind(tensor.name, buffer.data());
        if (inputs.contains(tensor.name)) write(tensor, inputs.at(tensor.name));
        const bool overwritten =
            std::any_of(problem_.tensors.begin(), problem_.tensors.end(),
                        [&](const tensor_t &other) { return other.alias == tensor.name; });
        if (!tensor.output && !overwritten) buffer.make_read_only();
    }
    for (const char *name : {"scratchpad", "workspace"})
        if (const std::size_t bytes = primitive_->bytes(name)) {
            slots_[name].buffer = std::make_shared<buffer_t>(bytes, problem_.guard, 0xff);
            primitive_->bind(name, slots_[name].buffer->data());
        }
}

void instance_t::share(const std::string &name, const instance_t &owner,
                       const std::string &owner_name) {
    slots_.at(name).buffer = owner.slots_.at(owner_name).buffer;
    primitive_->bind(name, slots_.at(name).buffer->data());
}

void instance_t::execute() {
    if (!problem_.shares) return primitive_->execute();
    for (int share = problem_.shares; share-- > 0;) execute_share(share, problem_.shares);
}

void instance_t::cool() const {
    if (problem_.cold == cold_t::none) return;
    for (const tensor_t &tensor : problem_.tensors)
        if (problem_.cold == cold_t::all || tensor.name == "wei")
            slots_.at(tensor.name).buffer->evict();
}

values_t instance_t::read(const tensor_t &output) {
    const slot_t &slot = slots_.at(output.name);
    if (slot.layout) return load(output.type, slot.layout->offsets, slot.buffer->data());
    const buffer_t plain(volume(output.dims) * size_of(output.type), problem_.guard,
                         poison_for(output.type));
    primitive_->unpack(output.name, plain.data());
    return load(output.type, in_order(volume(output.dims)), plain.data());
}

std::string instance_t::stray_writes() const {
    for (const auto &[name, slot] : slots_) {
        if (!slot.buffer->margins_are_intact()) return "bytes outside " + name + " were written";
        if (!slot.layout || !problem_.at(name).output) continue;
        const auto &[offsets, size] = *slot.layout;
        if (dim_t(offsets.size()) == size) continue;

        const tensor_t &tensor = problem_.at(name);
        const bool padded = is_blocked(tensor.format);
        const std::size_t width = size_of(tensor.type);
        std::vector<char> is_element(size);
        for (const dim_t offset : offsets) is_element[offset] = true;
        for (std::size_t i = 0; i < slot.buffer->size(); ++i)
            if (!is_element[i / width] &&
                slot.buffer->data()[i] != (padded ? 0 : poison_for(tensor.type)))
                return name +
                       (padded ? " has padding that is not zero"
                               : " was written between its elements") +
                       ", at offset " + std::to_string(i / width);
    }
    return "";
}

} // namespace benchdnn
