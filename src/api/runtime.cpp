// The settings of the process.
#include "kiln/runtime.hpp"

#include <atomic>

#include "common/error.hpp"
#include "common/runtime/verbose.hpp"
#include "cpu/x64/jit/kernel_cache.hpp"
#include "cpu/x64/machine/cpu_isa.hpp"

namespace kiln {

using namespace impl;

namespace {

std::atomic<int> primitive_cache_hint = 1024;
std::atomic<cpu_isa_hints> isa_hint = cpu_isa_hints::no_hints;
std::atomic<fpmath_mode> fpmath_hint = fpmath_mode::strict;

} // namespace

status set_max_cpu_isa(cpu_isa isa) {
    x64::set_max_isa(isa);
    return status::success;
}

cpu_isa get_effective_cpu_isa() { return x64::effective_isa(); }

void set_kernel_cache_capacity(size_t bytes) { x64::set_cache_capacity(bytes); }

size_t get_kernel_cache_capacity() { return x64::cache_statistics().capacity; }

void set_primitive_cache_capacity(int capacity) {
    require(capacity >= 0, "the capacity must not be negative, but is ", capacity);
    primitive_cache_hint = capacity;
}

int get_primitive_cache_capacity() { return primitive_cache_hint; }

status set_cpu_isa_hints(cpu_isa_hints isa_hints) {
    isa_hint = isa_hints;
    return status::success;
}

cpu_isa_hints get_cpu_isa_hints() { return isa_hint; }

status set_default_fpmath_mode(fpmath_mode mode) {
    fpmath_hint = mode;
    return status::success;
}

fpmath_mode get_default_fpmath_mode() { return fpmath_hint; }

status set_verbose(int level) {
    if (level < 0) return status::invalid_arguments;
    enable_verbose(level > 0);
    return status::success;
}

const version_t *version() {
    static constexpr version_t current{KILN_VERSION_NUMBERS};
    return &current;
}

} // namespace kiln
