// The one check of the pinned programs.
#pragma once

#include <cstdio>
#include <cstdlib>

inline void expect(bool holds, const char *file = __builtin_FILE(), int line = __builtin_LINE()) {
    if (holds) return;
    std::fprintf(stderr, "%s:%d: this held in release 0.1\n", file, line);
    std::exit(1);
}
