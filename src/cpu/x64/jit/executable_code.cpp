// Maps generated code, and reports it under KILN_JIT_DUMP and KILN_JIT_PROFILE.
#include "cpu/x64/jit/executable_code.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <new>

#include "common/arithmetic.hpp"
#include "common/error.hpp"
#include "common/runtime/verbose.hpp"

namespace kiln::impl::x64 {
namespace {

constexpr size_t page_bytes = 4096;

// A sandbox may close after the first kernels were made, and never opens again.
std::atomic<bool> system_refuses = false;

// Null if the system forbids executable memory.
void *map_executable(std::span<const uint8_t> bytes, size_t mapped_bytes) {
    void *pages = mmap(nullptr, mapped_bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (pages == MAP_FAILED) throw std::bad_alloc();
    std::memcpy(pages, bytes.data(), bytes.size());
    if (mprotect(pages, mapped_bytes, PROT_READ | PROT_EXEC) == 0) return pages;
    const bool out_of_memory = errno == ENOMEM;
    munmap(pages, mapped_bytes);
    if (out_of_memory) throw std::bad_alloc();
    system_refuses = true;
    return nullptr;
}

// Diagnostics never fail a primitive: a file that cannot be written is reported and skipped.
void write_file(const std::string &path, int mode, const void *data, size_t bytes) {
    const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC | mode, 0644);
    if (file < 0 || write(file, data, bytes) != ssize_t(bytes))
        std::perror(text("kiln cannot write ", path).c_str());
    if (file >= 0) close(file);
}

void report(const void *pages, std::span<const uint8_t> bytes, const std::string &name) {
    static const bool dump = switched_on("KILN_JIT_DUMP");
    static const bool profile = switched_on("KILN_JIT_PROFILE");
    static std::atomic<int> kernels = 0;
    if (!dump && !profile) return;

    const std::string label = text("kiln_", name, ".", kernels++);
    if (dump) write_file(label + ".bin", O_TRUNC, bytes.data(), bytes.size());
    if (profile) {
        char range[40];
        std::snprintf(range, sizeof range, "%zx %zx ", reinterpret_cast<size_t>(pages),
                      bytes.size());
        const std::string line = range + label + "\n";
        write_file(text("/tmp/perf-", getpid(), ".map"), O_APPEND, line.data(), line.size());
    }
}

} // namespace

bool can_generate_code() {
    static const bool allowed = [] {
        const uint8_t ret = 0xc3;
        void *page = map_executable({&ret, 1}, page_bytes);
        if (page != nullptr) munmap(page, page_bytes);
        return page != nullptr;
    }();
    return allowed && !system_refuses;
}

executable_code_t::executable_code_t(std::span<const uint8_t> bytes, size_t entry,
                                     const std::string &name)
    : mapped_bytes_(round_up(dim_t(bytes.size()), page_bytes)) {
    pages_ = map_executable(bytes, mapped_bytes_);
    supported(pages_ != nullptr, "the system refuses executable memory");
    void *const start = static_cast<uint8_t *>(pages_) + entry;
    entry_ = reinterpret_cast<kernel_entry_t>(start);
    callee_ =
        auditor != nullptr ? auditor->call_kernel : reinterpret_cast<decltype(callee_)>(start);
    try {
        report(pages_, bytes, name);
    } catch (...) {
        munmap(pages_, mapped_bytes_);
        throw;
    }
}

executable_code_t::~executable_code_t() { munmap(pages_, mapped_bytes_); }

} // namespace kiln::impl::x64
