// Loads and stores of whole and partial vectors in any data type. No byte outside the live lanes
// is touched.
#pragma once

#include <optional>

#include "cpu/x64/jit/jit_generator.hpp"

namespace kiln::impl::x64 {

// The live lanes of a vector: the first `count`. On AVX-512 a partial vector leases an opmask and
// emits the code that sets it.
class lanes_t {
public:
    lanes_t() = default; // all
    lanes_t(jit_generator &g, int count);
    // The register holds 1 to vector_lanes() and must keep its value while this is in use.
    lanes_t(jit_generator &g, const Reg64 &count);

    bool all() const { return count_ == 0 && !count_register_; }

private:
    friend class partial_vector_t;
    int count_ = 0;
    std::optional<Reg64> count_register_;
    std::optional<lease_t<Opmask>> mask_;
};

// The live lanes of the last of the vectors that hold `columns`.
inline lanes_t last_lanes_of(jit_generator &g, int columns) {
    return {g, (columns - 1) % g.vector_lanes() + 1};
}

// Loads leave the other lanes zero. None of them needs a spare vector register; on AVX2, lanes
// that are counted at run time lease two general ones.

// One value of `type` a lane, as f32.
void load_floats(jit_generator &g, const Vmm &to, const RegExp &from, data_type_t type,
                 const lanes_t &lanes = {});
// One value of `type` a lane, as s32; f32 is loaded as it is, bf16 and f16 zero-extended.
void load_integers(jit_generator &g, const Vmm &to, const RegExp &from, data_type_t type,
                   const lanes_t &lanes = {});
// One value of `type` in every lane, as f32 or as s32.
void broadcast_float(jit_generator &g, const Vmm &to, const RegExp &from, data_type_t type);
void broadcast_integer(jit_generator &g, const Vmm &to, const RegExp &from, data_type_t type);

// Stores destroy `from`.

// f32 lanes as `type`, rounded to nearest-even. Integers saturate, and NaN gives their lowest.
void store_floats(jit_generator &g, const RegExp &to, const Vmm &from, data_type_t type,
                  const lanes_t &lanes = {});
// The inverse of load_integers. The values must lie in the range of `type`.
void store_integers(jit_generator &g, const RegExp &to, const Vmm &from, data_type_t type,
                    const lanes_t &lanes = {});

// Values of `size` bytes that already lie packed at the bottom of `from`.
void store_packed(jit_generator &g, const RegExp &to, const Vmm &from, int size,
                  const lanes_t &lanes = {});

// The spare vector registers that store_floats leases.
int store_registers(cpu_isa isa, data_type_t type);

} // namespace kiln::impl::x64
