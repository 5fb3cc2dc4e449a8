// Splits the text of a batch file into words.
#pragma once

#include "case.hpp"

namespace benchdnn {

// Without comments, and with the words that a backslash continues joined.
std::vector<token_t> tokenize(const std::string &text, const std::string &file);

} // namespace benchdnn
