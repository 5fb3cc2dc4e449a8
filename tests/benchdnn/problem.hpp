// One problem, in terms that belong to no library: its tensors, geometry and attributes.
#pragma once

#include "buffer.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace benchdnn {

using dim_t = std::int64_t;
using dims_t = std::vector<dim_t>;

enum class type_t { f32, bf16, f16, s32, s8, u8 };

struct format_t {
    std::string tag = "any"; // in letters, as `aBcd16b`; empty when `strides` is given
    dims_t strides;
    dims_t parent, origin; // for a view: the enclosing tensor, and where the view starts in it
    bool operator==(const format_t &) const = default;
};

enum class fill_t { uniform, bell, ends, nonfinite };

// Where the values of a tensor are drawn from. `ends` gives `low` or `high` and nothing between.
// `nonfinite` is `uniform` with most values replaced by -infinity, and a few by NaN.
struct range_t {
    double low = -1, high = 1;
    fill_t fill = fill_t::uniform;
};

// Names are src, wei, bia, dst and their diff_ twins; src1, src2, mean, variance, scale, shift,
// slopes; src.N for sum and concat; scales.X and zero_points.X for a tensor X; and, for post-op N,
// operand.N, condition.N and slope.N.
struct tensor_t {
    std::string name;
    dims_t dims;
    type_t type = type_t::f32;
    format_t format;
    range_t range;
    bool output = false;
    std::optional<type_t> initial; // the type in which an output is also read, by a sum post-op
    std::string alias;             // the input whose buffer this output overwrites
    int mask = 0;                  // scales, zero points and slopes: the dimensions that vary
    bool is_on_host = false;       // a scale or zero point that is passed as a host scalar
    int runtime_mask = 0;          // the dimensions that are withheld until execution
};

struct post_op_t {
    enum kind_t { sum, eltwise, binary, prelu } kind = eltwise;
    std::string algorithm;
    float alpha = 0, beta = 0; // a sum keeps its scale in alpha
    int zero_point = 0;
    std::optional<type_t> type;
};

struct axis_t {
    dim_t in = 1, out = 1, kernel = 1, stride = 1, dilation = 0, left = 0, right = 0;
    dim_t extent() const { return (kernel - 1) * (dilation + 1) + 1; }
};

enum class direction_t { inference, training, backward_data, backward_weights };

// The tensors that come from memory, and not from a cache, in each timed execution.
enum class cold_t { none, weights, all };

constexpr const char *padding_names = "zeros reflect replicate circular";
constexpr const char *causal_names = "none top_left bottom_right"; // attention's algorithms
constexpr const char *accumulation_names = "strict relaxed any s32 f32 f16";

struct problem_t {
    std::string driver, algorithm, name, fpmath = "strict", accumulation = "strict";
    std::string algorithms;        // direct or fast; empty leaves the attribute unset
    float max_weights_growth = 0;  // 0 leaves it unset
    std::string padding = "zeros"; // convolution
    direction_t direction = direction_t::inference;
    std::vector<tensor_t> tensors;
    std::vector<post_op_t> post_ops;

    std::vector<axis_t> axes;   // outermost first
    dim_t groups = 1;           // convolution
    int axis = 1;               // softmax and concat
    float alpha = 0, beta = 0;  // eltwise; a normalization keeps its epsilon in alpha
    std::vector<float> factors; // sum
    bool fused_relu = false;    // batch normalization
    bool is_rms = false;        // layer normalization
    dim_t local_size = 0;       // LRN, with alpha, beta and k
    float k = 0;

    dim_t terms = 1;       // products summed into one output
    double operations = 0; // 0 for primitives that memory bounds
    int threads = 0;       // 0 keeps OpenMP's count
    int shares = 0;        // if not 0, the problem runs as this many calls of execute_share
    guard_t guard = guard_t::after;
    cold_t cold = cold_t::none;
    std::vector<std::string> wanted_implementations, unwanted_implementations; // parts of names
    bool timed = false, user_scratchpad = true, deterministic = false;

    const tensor_t *find(const std::string &tensor) const;
    // The tensor of this name, or else its gradient.
    const tensor_t &at(const std::string &tensor) const;
    tensor_t &at(const std::string &tensor);
    tensor_t &add(const std::string &tensor, const dims_t &dims, type_t type, format_t format);
};

dim_t volume(const dims_t &dims, std::size_t first = 0);
std::size_t size_of(type_t type);
bool is_integer(type_t type);
// All values of an 8-bit type; for the others, a range in which sums stay meaningful.
range_t usual_range(type_t type);

} // namespace benchdnn
