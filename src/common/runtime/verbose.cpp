// Reads KILN_VERBOSE and prints.
#include "common/runtime/verbose.hpp"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace kiln::impl {

namespace {

std::atomic<bool> &setting() {
    static std::atomic<bool> enabled = switched_on("KILN_VERBOSE");
    return enabled;
}

} // namespace

bool switched_on(const char *variable) {
    const char *value = std::getenv(variable);
    return value != nullptr && *value != '\0' && std::strcmp(value, "0") != 0;
}

bool verbose_enabled() { return setting().load(std::memory_order_relaxed); }

void enable_verbose(bool enabled) { setting() = enabled; }

void verbose_print(const std::string &line) {
    std::printf("kiln_verbose,%s\n", line.c_str());
    std::fflush(stdout);
}

} // namespace kiln::impl
