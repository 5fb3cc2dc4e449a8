// Descriptors made of keys and numbers, such as `g2mb1ic4ih7oc16oh7kh3ph1n"name"`.
#pragma once

#include "case.hpp"

namespace benchdnn {

class descriptor_t {
public:
    // `keys` lists those that the driver takes, separated by spaces.
    descriptor_t(const std::string &text, const std::string &keys);

    bool has(const std::string &key) const { return numbers_.contains(key); }
    dim_t get(const std::string &key) const;
    dim_t get(const std::string &key, dim_t fallback) const;
    // For each spatial axis, outermost first, the letter whose keys describe it: `h` alone
    // stands for a square and `d` alone for a cube.
    std::string axis_letters() const;
    // Sliding windows, with what was left out worked out. A deconvolution's is `transposed`.
    std::vector<axis_t> windows(bool transposed) const;

    std::string name;

private:
    std::map<std::string, dim_t> numbers_;
};

extern const char *const window_keys;

// The name after `n` or `_n`, without its quotes.
std::string unquoted(const std::string &name);
// The batch size: --mb if given, else the descriptor's.
dim_t parse_batch(reader_t &reader, const descriptor_t &descriptor);
// `leading`, then one field of each axis.
dims_t with_axes(dims_t leading, const std::vector<axis_t> &axes, dim_t axis_t::*field);

// An awkward window over an input of up to `largest`.
axis_t draw_axis(sweep_t &sweep, dim_t largest);
// Sets `out` from the other fields, lengthening the input if the window would not fit.
void fit_output(axis_t &axis);
std::string describe(const std::vector<axis_t> &axes);

} // namespace benchdnn
