// Reads KILN_VERBOSE and prints.
#include "common/verbose.hpp"

#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace kiln::impl {

bool verbose_enabled() {
    static const bool enabled = [] {
        const char *value = std::getenv("KILN_VERBOSE");
        return value != nullptr && *value != '\0' && std::strcmp(value, "0") != 0;
    }();
    return enabled;
}

void verbose_print(const std::string &line) {
    std::printf("kiln_verbose,%s\n", line.c_str());
    std::fflush(stdout);
}

} // namespace kiln::impl
