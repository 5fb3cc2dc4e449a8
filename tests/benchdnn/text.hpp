// Reading numbers, lists and names out of flag values. Bad text throws std::invalid_argument.
#pragma once

#include "problem.hpp"

#include <stdexcept>

namespace benchdnn {

using strings_t = std::vector<std::string>;

// Well-formed input that asks for something kiln does not offer: the case is skipped.
struct unsupported_t : std::runtime_error {
    using std::runtime_error::runtime_error;
};

[[noreturn]] void reject(const std::string &expected, const std::string &given);

// Empty text has no parts.
strings_t split(const std::string &text, char separator);
std::string join(const dims_t &values, char separator);
std::string lower_case(std::string text);
// Whether `word` is in a list separated by spaces.
bool among(const std::string &word, const std::string &words);
// The position of `word` in a list separated by spaces.
int choice(const std::string &word, const std::string &words);
// Searches with a POSIX extended regular expression. A leading `!` negates the answer.
bool matches(const std::string &pattern, const std::string &text);

// `text` in lower case, without `prefix` if it starts with that.
std::string short_name(const std::string &text, const std::string &prefix);
std::string upper_case(std::string text);

dim_t to_integer(const std::string &text, dim_t low, dim_t high);
bool to_bool(const std::string &text);
float to_float(const std::string &text);
dims_t to_dims(const std::string &text);
type_t to_type(const std::string &text);

std::string shell_word(const std::string &text);
// Quoted, and kept from being read as a formula by a spreadsheet.
std::string csv_field(const std::string &text);

} // namespace benchdnn
