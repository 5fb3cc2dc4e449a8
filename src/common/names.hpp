// The names of arguments and algorithms, for messages and verbose output.
#pragma once

#include <string>

#include "common/problem/attributes.hpp"

namespace kiln::impl {

// Parts for text(), which build their strings only if a check fails.
struct argument_name_t {
    int id;
};
struct algorithm_name_t {
    algorithm alg;
};
struct direction_name_t {
    prop_kind prop;
};

std::string name_of(argument_name_t argument);
std::string name_of(algorithm_name_t name);
std::string name_of(direction_name_t name);
std::string name_of(post_op_t::kind_t kind);

} // namespace kiln::impl
