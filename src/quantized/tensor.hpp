// Descriptors and memories for the quantized layer, and the checks of what callers give it.
#pragma once

#include "quantized/shape.hpp"

namespace kiln::impl::quantized {

const engine &cpu_engine();

memory::desc dense_desc(const memory::dims &dims, memory::data_type type, api::layout layout);

// `name` is how messages speak of the tensor.
void check_quantization(const char *name, const api::tensor &tensor, memory::data_type type);
void check_dims(const char *name, const memory::desc &desc, const memory::dims &expected);
void check_quantization(const api::weight_quantization &quantization, memory::dim channels);
void check_bias(const api::bias &bias, memory::dim channels);

} // namespace kiln::impl::quantized
