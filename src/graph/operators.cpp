// The names and the operands of the operators.
#include "common/names.hpp"
#include "graph/description.hpp"

namespace kiln::graph {

op_traits_t traits_of(op_t op) {
    switch (op) {
    case op_t::convolution: return {"convolution", "ttT"};
    case op_t::deconvolution: return {"deconvolution", "ttT"};
    case op_t::matmul: return {"matmul", "tt"};
    case op_t::integer_matmul: return {"integer_matmul", "ttTT"};
    case op_t::attention: return {"attention", "tttT"};
    case op_t::eltwise: return {"eltwise", "t"};
    case op_t::erf: return {"erf", "t"};
    case op_t::floor: return {"floor", "t"};
    case op_t::ceil: return {"ceil", "t"};
    case op_t::sin: return {"sin", "t"};
    case op_t::cos: return {"cos", "t"};
    case op_t::binary: return {"binary", "tt"};
    case op_t::power: return {"power", "tt"};
    case op_t::floor_divide: return {"floor_divide", "tt"};
    case op_t::remainder: return {"remainder", "tt"};
    case op_t::select: return {"select", "ttt"};
    case op_t::prelu: return {"prelu", "tt"};
    case op_t::cast: return {"cast", "t"};
    case op_t::batch_norm: return {"batch_norm", "tTTtt"};
    case op_t::layer_norm: return {"layer_norm", "tTT"};
    case op_t::rms_norm: return {"rms_norm", "tTT"};
    case op_t::group_norm: return {"group_norm", "tTT"};
    case op_t::softmax: return {"softmax", "t"};
    case op_t::reduce: return {"reduce", "t"};
    case op_t::pooling: return {"pooling", "t"};
    case op_t::adaptive_pooling: return {"adaptive_pooling", "ts"};
    case op_t::resize: return {"resize", "tSS"};
    case op_t::pad: return {"pad", "tsT"};
    case op_t::concat: return {"concat", "t+"};
    case op_t::gather: return {"gather", "tt"};
    case op_t::reshape: return {"reshape", "ts"};
    case op_t::flatten: return {"flatten", "t"};
    case op_t::squeeze: return {"squeeze", "t"};
    case op_t::unsqueeze: return {"unsqueeze", "t"};
    case op_t::transpose: return {"transpose", "t"};
    case op_t::slice: return {"slice", "tssS"};
    case op_t::expand: return {"expand", "ts"};
    case op_t::shape: return {"shape", "t"};
    case op_t::range: return {"range", "sss"};
    case op_t::quantize: return {"quantize", "ttT"};
    case op_t::dequantize: return {"dequantize", "ttT"};
    case op_t::dynamic_scale: return {"dynamic_scale", "t"};
    case op_t::dynamic_zero_point: return {"dynamic_zero_point", "t"};
    }
    impl::fail(status::invalid_arguments, text("there is no operator ", int(op)));
}

std::string name_of(op_t op) { return traits_of(op).name; }

std::string label_of(op_t op, const attributes_t &attributes) {
    if (op != op_t::eltwise && op != op_t::binary) return name_of(op);
    const std::string name = impl::name_of(impl::algorithm_name_t{attributes.algorithm});
    return name.substr(name.find('_') + 1);
}

void blame(const described_t &culprit, const error &cause) {
    const std::string name = culprit.name.empty() ? "" : text(" '", culprit.name, "'");
    impl::fail(cause.status, text(name_of(culprit.op), name, ": ", cause.what()));
}

} // namespace kiln::graph
