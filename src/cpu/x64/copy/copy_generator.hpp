// What the copy kernels share: the loop over planes, and the way of an element through a lane.
#pragma once

#include "cpu/x64/copy/copy_kernels.hpp"
#include "cpu/x64/jit/vector_io.hpp"

namespace kiln::impl::x64 {

class copy_generator_t : public jit_generator {
public:
    using args_t = copy_args_t;

protected:
    copy_generator_t(const char *name, const element_conf_t &element);

    // Runs body(from, to) at the start of each plane. The body may change the two registers.
    template <typename body_t>
    void for_each_plane(const body_t &body) {
        const auto from = lease_gpr(), to = lease_gpr();
        loop(argument(offsetof(args_t, planes)), [&] {
            take_plane(from, offsetof(args_t, from), offsetof(args_t, from_plane));
            take_plane(to, offsetof(args_t, to), offsetof(args_t, to_plane));
            body(from, to);
        });
    }

    // One element a lane. The store destroys the vector.
    void load(const Vmm &v, const RegExp &from, const lanes_t &lanes = {});
    void broadcast(const Vmm &v, const RegExp &from);
    void store(const RegExp &to, const Vmm &v, const lanes_t &lanes = {});
    // From 8 bits to 16.
    void widen_bytes(const Vmm &v, const Operand &bytes);

    const element_conf_t element_;
    const int from_size_, to_size_;

private:
    bool through_floats() const;
    void take_plane(const Reg64 &pointer, size_t next, size_t stride);
    void quantize(const Vmm &v);

    std::array<RegExp, term_count> terms_; // a vector of each
};

// One step of the formula in quantization.hpp. The sum's operand is its whole product.
void apply_term(jit_generator &g, const Vmm &v, int term, const Operand &operand);

// Whether an element is at most widened or has its sign flipped, so that it needs no whole lane.
bool keeps_bits(const element_conf_t &element);

// The conf without what cannot change the code, so that more copies share a kernel.
element_conf_t canonical(element_conf_t element);

} // namespace kiln::impl::x64
