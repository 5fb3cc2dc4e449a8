// Fills and checks the guards of scratchpads, and calls kernels with marked registers.
#include "audit/audit.hpp"

#include <xmmintrin.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "common/error.hpp"
#include "common/runtime/audit.hpp"
#include "common/runtime/scratchpad.hpp"

// Exchanges rbx, rbp, r12 to r15 with registers[0..5] around the call, and returns RFLAGS.
extern "C" uint64_t kiln_call_with_registers(const void *arguments,
                                             kiln::impl::kernel_entry_t kernel,
                                             uint64_t *registers);
asm(R"(
    .pushsection .text
    .macro kiln_exchange_registers
    .set kiln_slot, 0
    .irp name, rbx, rbp, r12, r13, r14, r15
    mov kiln_slot(%rdx), %rcx
    mov %\name, kiln_slot(%rdx)
    mov %rcx, %\name
    .set kiln_slot, kiln_slot + 8
    .endr
    .endm
    .type kiln_call_with_registers, @function
kiln_call_with_registers:
    push %rdx
    kiln_exchange_registers
    call *%rsi
    pop %rdx
    kiln_exchange_registers
    pushfq
    pop %rax
    cld
    ret
    .size kiln_call_with_registers, . - kiln_call_with_registers
    .popsection
)");

namespace kiln::audit {
namespace {

using namespace impl;

constexpr dim_t guard_bytes = 256;
constexpr char guard_value = '\xfd', nan_value = '\xff';

void fill_scratch(const scratchpad_t &scratchpad, char *scratch) {
    if (scratch == nullptr) return;
    std::memset(scratch, nan_value, scratchpad.bytes());
    for (const dim_t guard : scratchpad.guards())
        std::memset(scratch + guard, guard_value, guard_bytes);
}

void check_guards(const scratchpad_t &scratchpad, const char *scratch) {
    for (const dim_t guard : scratchpad.guards())
        if (std::count(scratch + guard, scratch + guard + guard_bytes, guard_value) != guard_bytes)
            fail(status::runtime_error, text("the guard at byte ", guard, " of ",
                                             scratchpad.bytes(), " of scratch was overwritten"));
}

void call_kernel(const void *arguments, kernel_entry_t kernel) {
    constexpr std::array names = {"rbx", "rbp", "r12", "r13", "r14", "r15"};
    constexpr uint64_t mark = 0x5afe5afe5afe5a00, direction_flag = 0x400;
    constexpr unsigned control_bits = 0xffc0;

    std::array<uint64_t, names.size()> registers{};
    for (size_t i = 0; i < names.size(); ++i) registers[i] = mark + i;
    const unsigned mode = _mm_getcsr();
    const uint64_t flags = kiln_call_with_registers(arguments, kernel, registers.data());

    const char *changed = nullptr;
    for (size_t i = 0; i < names.size(); ++i)
        if (registers[i] != mark + i) changed = names[i];
    if ((flags & direction_flag) != 0) changed = "the direction flag";
    if (((_mm_getcsr() ^ mode) & control_bits) != 0) changed = "MXCSR";
    if (changed == nullptr) return;
    _mm_setcsr(mode);
    fail(status::runtime_error, text("a kernel changed ", changed));
}

} // namespace

void enable() {
    static constexpr auditor_t checks{guard_bytes, fill_scratch, check_guards, call_kernel};
    auditor = &checks;
}

} // namespace kiln::audit
