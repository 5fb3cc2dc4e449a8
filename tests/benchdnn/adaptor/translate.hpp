// A problem in the terms of dnnl.hpp.
#pragma once

#include "../problem.hpp"

#include <dnnl.hpp>

namespace benchdnn {

int argument_id(const std::string &tensor);
dnnl::memory::desc to_desc(const dims_t &dims, type_t type, const format_t &format);
dnnl::memory::desc to_desc(const tensor_t &tensor);
dnnl::algorithm to_algorithm(const std::string &name);
dnnl::primitive_attr to_attributes(const problem_t &problem);

struct created_t {
    dnnl::primitive_desc_base descriptor;
    dnnl::primitive primitive;
};
created_t create_primitive(const dnnl::engine &engine, const problem_t &problem);

} // namespace benchdnn
