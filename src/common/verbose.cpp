// Reads KILN_VERBOSE and prints.
#include "common/verbose.hpp"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace kiln::impl {

namespace {

std::atomic<bool> &setting() {
    static std::atomic<bool> enabled = [] {
        const char *value = std::getenv("KILN_VERBOSE");
        return value != nullptr && *value != '\0' && std::strcmp(value, "0") != 0;
    }();
    return enabled;
}

} // namespace

bool verbose_enabled() { return setting().load(std::memory_order_relaxed); }

void enable_verbose(bool enabled) { setting() = enabled; }

void verbose_print(const std::string &line) {
    std::printf("kiln_verbose,%s\n", line.c_str());
    std::fflush(stdout);
}

} // namespace kiln::impl
