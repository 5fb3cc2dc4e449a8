// For LD_PRELOAD: makes an unmodified program see a processor with AMX, by answering its CPUID
// instructions and its requests for the tile state. Prints the counts when the program exits.
#include <asm/prctl.h>
#include <cpuid.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cinttypes>
#include <cstdarg>
#include <cstdio>
#include <utility>

#include "emulator/counters.hpp"
#include "emulator/tiles.hpp"
#include "emulator/trap.hpp"

namespace kiln::emulator {
namespace {

using arguments_t = std::array<long, 6>;

// Returns minus the error number on failure.
long system_call(long number, const arguments_t &arguments) {
    register long r10 asm("r10") = arguments[3];
    register long r8 asm("r8") = arguments[4];
    register long r9 asm("r9") = arguments[5];
    asm volatile("syscall"
                 : "+a"(number)
                 : "D"(arguments[0]), "S"(arguments[1]), "d"(arguments[2]), "r"(r10), "r"(r8),
                   "r"(r9)
                 : "rcx", "r11", "memory");
    return number;
}

// These act on the calling thread, and new threads inherit the setting.
bool trap_cpuid() { return system_call(SYS_arch_prctl, {ARCH_SET_CPUID, 0}) == 0; }
void allow_cpuid() { system_call(SYS_arch_prctl, {ARCH_SET_CPUID, 1}); }

struct cpuid_t {
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
};

cpuid_t host_cpuid(unsigned leaf, unsigned subleaf) {
    cpuid_t answer;
    __get_cpuid_count(leaf, subleaf, &answer.eax, &answer.ebx, &answer.ecx, &answer.edx);
    return answer;
}

constexpr unsigned amx_bf16 = 1 << 22, avx512_fp16 = 1 << 23, amx_tile = 1 << 24;
constexpr unsigned amx_int8 = 1 << 25, avx512_vnni = 1 << 11, avx_vnni = 1 << 4;
constexpr unsigned avx512_bf16 = 1 << 5, avx512_bw = 1 << 30;
constexpr unsigned palette_leaf = 0x1d, multiplier_leaf = 0x1e;

cpuid_t pretended_cpuid(unsigned leaf, unsigned subleaf) {
    // One palette: 8 tiles of 16 rows of 64 bytes.
    if (leaf == palette_leaf && subleaf == 0) return {.eax = 1};
    if (leaf == palette_leaf && subleaf == 1) return {1024 << 16 | 8192, 8 << 16 | 64, 16, 0};
    if (leaf == multiplier_leaf && subleaf == 0) return {.ebx = 64 << 8 | 16};

    cpuid_t answer = host_cpuid(leaf, subleaf);
    if (leaf == 0 && answer.eax < multiplier_leaf) answer.eax = multiplier_leaf;
    if (leaf == 7 && subleaf == 0) {
        if (answer.eax == 0) answer.eax = 1;
        answer.ecx |= avx512_vnni;
        // FP16 is not emulated, but oneDNN uses AMX only where it is shown.
        answer.edx |= amx_bf16 | amx_tile | amx_int8 | avx512_fp16;
    }
    if (leaf == 7 && subleaf == 1) answer.eax |= avx_vnni | avx512_bf16;
    return answer;
}

void on_segmentation_fault(int signal, siginfo_t *info, void *saved) {
    context_t context(saved);
    const uint8_t *code = context.code();
    if (info->si_code != SI_KERNEL || code[0] != 0x0f || code[1] != 0xa2) return pass_on(signal);

    greg_t *registers = static_cast<ucontext_t *>(saved)->uc_mcontext.gregs;
    allow_cpuid();
    const cpuid_t answer = pretended_cpuid(registers[REG_RAX], registers[REG_RCX]);
    trap_cpuid();
    registers[REG_RAX] = answer.eax;
    registers[REG_RBX] = answer.ebx;
    registers[REG_RCX] = answer.ecx;
    registers[REG_RDX] = answer.edx;
    context.advance(2);
}

long pretended_system_call(long number, const arguments_t &arguments) {
    constexpr int get_permission = 0x1022, request_permission = 0x1023;
    constexpr int tile_configuration = 17, tile_data = 18;
    const int request = number == SYS_arch_prctl ? int(arguments[0]) : 0;
    if (request == request_permission && int(arguments[1]) == tile_data) {
        set_tile_permission(true);
        return 0;
    }
    if (request == get_permission) {
        constexpr uint64_t up_to_avx512 = 0xe7;
        *reinterpret_cast<uint64_t *>(arguments[1]) =
            up_to_avx512 | 1 << tile_configuration | uint64_t(has_tile_permission()) << tile_data;
        return 0;
    }
    return system_call(number, arguments);
}

// Test runners take this status as a skip.
[[noreturn]] void give_up(const char *reason) {
    std::fprintf(stderr, "kiln emulator: cannot be preloaded here: %s\n", reason);
    _exit(77);
}

[[gnu::constructor]] void start() {
    const cpuid_t features = host_cpuid(7, 0);
    if ((features.ebx & avx512_bw) == 0) give_up("the host lacks AVX-512");

    set_tile_permission(false);
    install_trap_handler();
    // Real tiles trap as well, since the request for them never reaches Linux.
    if ((features.edx & amx_tile) != 0) return;
    handle_signal(SIGSEGV, on_segmentation_fault);
    if (!trap_cpuid()) give_up("the host cannot trap CPUID (no cpuid_fault in /proc/cpuinfo)");
}

[[gnu::destructor]] void print_counts() {
    const counters_t counts = counters();
    std::fprintf(stderr,
                 "kiln emulator: multiplies:%" PRId64 " loads:%" PRId64 " stores:%" PRId64
                 " configurations:%" PRId64 " releases:%" PRId64 " misses:%" PRId64 "\n",
                 counts.tile_multiplies, counts.tile_loads, counts.tile_stores,
                 counts.tile_configurations, counts.tile_releases, counts.load_misses);
}

} // namespace
} // namespace kiln::emulator

// A program's own handlers for SIGILL and SIGSEGV wait behind the emulator's.
extern "C" [[gnu::visibility("default")]] sighandler_t signal(int number,
                                                              sighandler_t handler) noexcept {
    struct sigaction action = {}, previous = {};
    action.sa_handler = handler;
    action.sa_flags = SA_RESTART;
    if (number == SIGILL || number == SIGSEGV)
        if (auto &fallback = kiln::emulator::fallback(number))
            return std::exchange(*fallback, action).sa_handler;
    return sigaction(number, &action, &previous) == 0 ? previous.sa_handler : SIG_ERR;
}

// Stands in for libc's function, which also passes on six arguments whatever it was given.
extern "C" [[gnu::visibility("default")]] long syscall(long number, ...) noexcept {
    kiln::emulator::arguments_t arguments;
    va_list list;
    va_start(list, number);
    for (long &argument : arguments) argument = va_arg(list, long);
    va_end(list);
    const long result = kiln::emulator::pretended_system_call(number, arguments);
    constexpr long largest_error = 4095;
    if (result >= 0 || result < -largest_error) return result;
    errno = int(-result);
    return -1;
}
