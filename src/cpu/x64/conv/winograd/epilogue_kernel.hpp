// The epilogue alone, for sums that lie in a buffer.
#pragma once

#include "cpu/x64/injectors/epilogue.hpp"

namespace kiln::impl::x64::winograd {

struct finish_conf_t {
    cpu_isa isa;
    int columns, pixel_bytes;
    epilogue_conf_t epilogue;
};

struct finish_args_t {
    const char *sums;
    dim_t pixels;         // at least 1
    const dim_t *offsets; // the epilogue's, of each pixel
    const epilogue_values_t *values;
    dim_t column;
};

kernel_t<finish_args_t> fetch_finish(const finish_conf_t &conf);

} // namespace kiln::impl::x64::winograd
