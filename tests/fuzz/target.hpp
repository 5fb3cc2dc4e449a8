// What the libFuzzer targets share. Each is one file that includes this.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <string>

// Short traces of allocations, and a small quarantine, make an input several times quicker. To see
// a fault in full, run its input with ASAN_OPTIONS=malloc_context_size=30.
extern "C" const char *__asan_default_options() {
    return "malloc_context_size=2:quarantine_size_mb=16";
}

// Stops the fuzzer, which then saves the input, if there is a complaint.
inline int verdict(const std::string &complaint) {
    if (complaint.empty()) return 0;
    std::fprintf(stderr, "%s\n", complaint.c_str());
    std::abort();
}
