// Integers and copied bits travel as s32 lanes, all else as f32 lanes.
#include "cpu/x64/copy/copy_generator.hpp"

namespace kiln::impl::x64 {

using enum detail::data_type;

namespace {

int lowest(data_type_t type) {
    return type == u8 ? 0 : type == s8 ? INT8_MIN : type == s16 ? INT16_MIN : INT32_MIN;
}
int highest(data_type_t type) {
    return type == u8 ? UINT8_MAX : type == s8 ? INT8_MAX : type == s16 ? INT16_MAX : INT32_MAX;
}

} // namespace

void apply_term(jit_generator &g, const Vmm &v, int term, const Operand &operand) {
    if (term == src_zero_point) return g.vsubps(v, v, operand);
    if (term == src_scale || term == dst_scale) return g.vmulps(v, v, operand);
    g.vaddps(v, v, operand);
}

bool keeps_bits(const element_conf_t &element) {
    return element.terms == 0 &&
           (element.from == element.to || element.conversion == conversion_t::plus_128 ||
            (is_int8(element.from) && element.to == s16));
}

element_conf_t canonical(element_conf_t element) {
    if (element.from == element.to && element.terms == 0) {
        const int size = size_of(element.from);
        element.from = element.to = size == 4 ? s32 : size == 2 ? s16 : u8;
    }
    const bool rounds_natively = element.to == bf16 && has_bf16(element.isa);
    element.isa = rounds_natively ? cpu_isa::avx512_core_bf16 : base_isa(element.isa);
    return element;
}

copy_generator_t::copy_generator_t(const char *name, const element_conf_t &element)
    : jit_generator(name, element.isa, sizeof(args_t)), element_(element),
      from_size_(size_of(element.from)), to_size_(size_of(element.to)) {
    if (element.terms == 0) return;
    const auto values = lease_argument(offsetof(args_t, terms));
    const auto v = lease_vector();
    for (int term = 0; term < term_count; ++term) {
        if (!has_term(element.terms, term)) continue;
        terms_[term] = reserve_stack(vector_bytes());
        vbroadcastss(v, dword[values + term * sizeof(float)]);
        vmovaps(ptr[terms_[term]], v);
    }
}

void copy_generator_t::quantize(const Vmm &v) {
    for (int term = 0; term < term_count; ++term)
        if (has_term(element_.terms, term)) apply_term(*this, v, term, ptr[terms_[term]]);
}

bool copy_generator_t::through_floats() const {
    return !is_integer(element_.from) || !is_integer(element_.to) || element_.terms != 0;
}

void copy_generator_t::take_plane(const Reg64 &pointer, size_t next, size_t stride) {
    const auto bytes = lease_argument(stride);
    mov(pointer, argument(next));
    add(argument(next), bytes);
}

void copy_generator_t::load(const Vmm &v, const RegExp &from, const lanes_t &lanes) {
    if (!through_floats()) return load_integers(*this, v, from, element_.from, lanes);
    load_floats(*this, v, from, element_.from, lanes);
    quantize(v);
}

void copy_generator_t::broadcast(const Vmm &v, const RegExp &from) {
    if (!through_floats()) return broadcast_integer(*this, v, from, element_.from);
    broadcast_float(*this, v, from, element_.from);
    quantize(v);
}

void copy_generator_t::widen_bytes(const Vmm &v, const Operand &bytes) {
    if (element_.from == s8) return vpmovsxbw(v, bytes);
    vpmovzxbw(v, bytes);
}

void copy_generator_t::store(const RegExp &to, const Vmm &v, const lanes_t &lanes) {
    if (through_floats()) return store_floats(*this, to, v, element_.to, lanes);
    if (element_.conversion == conversion_t::plus_128) {
        vpaddd(v, v, constant_bits(128));
    } else {
        const int low = lowest(element_.to), high = highest(element_.to);
        if (lowest(element_.from) < low) vpmaxsd(v, v, constant_bits(low));
        if (highest(element_.from) > high) vpminsd(v, v, constant_bits(high));
    }
    store_integers(*this, to, v, element_.to, lanes);
}

} // namespace kiln::impl::x64
