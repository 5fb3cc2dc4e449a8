// Matches the memories that execute() is given with a primitive's signature.
#pragma once

#include "api/dispatch.hpp"

namespace kiln::impl {

using argument_map_t = std::unordered_map<int, memory>;

// Checked arguments. An input that an output would overwrite too early is replaced by a copy.
// So are zero points of a byte, as s32. Making the arguments allocates nothing else, but for a sum
// or concat of very many tensors.
class binding_t {
public:
    binding_t(const choice_t &choice, const argument_map_t &given, int shares);
    binding_t(const binding_t &) = delete;
    binding_t &operator=(const binding_t &) = delete;

    std::span<argument_t> arguments() const { return {first_, count_}; }
    bool writes_anything() const { return writes_anything_; }
    // Aligned; null if the library provides the scratch, or none is needed.
    char *callers_scratch() const { return callers_scratch_; }

private:
    void bind(const tensor_slot_t &slot, const memory_state_t *given);
    void bind(const values_slot_t &slot, const memory_state_t *given);
    void widen_zero_points(const signature_t &signature);
    void separate_buffers(const signature_t &signature, dim_t scratch_bytes, int shares);
    void protect(const signature_t &signature, size_t in, size_t out, int shares);

    std::array<argument_t, 80> few_;
    std::vector<argument_t> many_;
    std::vector<std::vector<char>> copies_;
    argument_t *first_ = few_.data();
    size_t count_ = 0;
    bool writes_anything_ = false;
    char *callers_scratch_ = nullptr;
};

} // namespace kiln::impl
