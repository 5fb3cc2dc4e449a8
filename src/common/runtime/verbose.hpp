// The lines that KILN_VERBOSE asks for.
#pragma once

#include <string>

namespace kiln::impl {

// Whether an environment variable is set, and neither empty nor 0.
bool switched_on(const char *variable);

bool verbose_enabled();
void enable_verbose(bool enabled); // overrides the variable
void verbose_print(const std::string &line);

} // namespace kiln::impl
