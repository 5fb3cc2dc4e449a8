// Buffers between guard pages.
#include "buffer.hpp"

#include <algorithm>
#include <cpuid.h>
#include <cstring>
#include <new>
#include <sys/mman.h>

namespace benchdnn {
namespace {

constexpr std::size_t page = 4096;
// Wide enough that a stray row, and not only a stray vector, lands in it.
constexpr std::size_t moat = 256 * page;

constexpr std::size_t line = 64;

bool has_clflushopt() {
    unsigned a = 0, b = 0, c = 0, d = 0;
    return __get_cpuid_count(7, 0, &a, &b, &c, &d) && (b & bit_CLFLUSHOPT);
}

} // namespace

buffer_t::buffer_t(std::size_t bytes, guard_t guard, unsigned char poison)
    : size_(bytes), usable_((bytes / page + (guard == guard_t::none ? 2 : 1)) * page),
      poison_(poison) {
    void *mapping =
        mmap(nullptr, usable_ + 2 * moat, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) throw std::bad_alloc();
    first_ = static_cast<unsigned char *>(mapping) + moat;
    if (mprotect(first_, usable_, PROT_READ | PROT_WRITE) != 0) {
        munmap(mapping, usable_ + 2 * moat);
        throw std::bad_alloc();
    }
    const std::size_t offsets[] = {usable_ - bytes, 0, 1, 64};
    data_ = first_ + offsets[int(guard)];
    std::memset(first_, poison, usable_);
}

buffer_t::~buffer_t() { munmap(first_ - moat, usable_ + 2 * moat); }

void buffer_t::make_read_only() {
    if (mprotect(first_, usable_, PROT_READ) != 0) throw std::bad_alloc();
}

// The whole team takes part, so that no thread falls asleep before the execution that is timed.
void buffer_t::evict() const {
    static const bool overlaps = has_clflushopt(); // clflush waits for each line
#pragma omp parallel
    {
#pragma omp for nowait
        for (std::size_t at = 0; at < usable_; at += line) {
            if (overlaps)
                asm volatile("clflushopt %0" : : "m"(first_[at]));
            else
                asm volatile("clflush %0" : : "m"(first_[at]));
        }
        asm volatile("mfence" : : : "memory");
    }
}

bool buffer_t::margins_are_intact() const {
    const auto intact = [&](unsigned char byte) { return byte == poison_; };
    return std::all_of(first_, data_, intact) &&
           std::all_of(data_ + size_, first_ + usable_, intact);
}

} // namespace benchdnn
