// Drawing, rounding and storing the values of tensors.
#include "values.hpp"

#include "layout.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace benchdnn {
namespace {

// A prime, so that the repeats do not line up with rows or channels.
constexpr dim_t sample_size = 65521;

// Rounds to a multiple of `step`, a power of two, by pushing the lower bits off a double's end.
double round_to_step(double value, double step) {
    const double shift = 0x1.8p52 * step;
    return (value + shift) - shift;
}

double round_narrow(double value, double epsilon, double smallest_normal, double largest) {
    if (!std::isfinite(value)) return value;
    const auto binade = std::bit_cast<double>(std::bit_cast<std::uint64_t>(value) & 0x7ffULL << 52);
    const double rounded = round_to_step(value, std::max(binade, smallest_normal) * epsilon);
    return std::abs(rounded) > largest ? rounded * INFINITY : rounded;
}

// Scaling by 2^-112 lines the exponent of an f16 up with that of an f32, denormals included.
std::uint16_t f16_bits(double value) {
    const auto bits = std::bit_cast<std::uint32_t>(float(value * 0x1p-112));
    return (bits >> 16 & 0x8000) | (bits >> 13 & 0x7fff);
}

double f16_value(std::uint32_t bits) {
    const double sign = bits & 0x8000 ? -1 : 1;
    if ((bits & 0x7c00) == 0x7c00) return bits & 0x3ff ? NAN : sign * INFINITY;
    return sign * std::bit_cast<float>((bits & 0x7fff) << 13) * 0x1p112;
}

template <typename T>
void put(void *buffer, dim_t offset, T value) {
    std::memcpy(static_cast<char *>(buffer) + offset * sizeof(T), &value, sizeof(T));
}

template <typename T>
T get(const void *buffer, dim_t offset) {
    T value;
    std::memcpy(&value, static_cast<const char *>(buffer) + offset * sizeof(T), sizeof(T));
    return value;
}

// From 0 to 1. The bell is a sum of four uniform numbers, scaled to a deviation of 1/8.
double draw_share(fill_t fill, std::uint64_t bits) {
    if (fill == fill_t::ends) return double(bits & 1);
    if (fill != fill_t::bell) return double(dim_t(bits >> 11)) * 0x1p-53;
    dim_t sum = 0;
    for (int shift = 0; shift < 64; shift += 16) sum += dim_t(bits >> shift & 0xffff);
    return 0.5 + (double(sum) * 0x1p-16 - 2) * std::sqrt(3.0) / 8;
}

values_t draw(const tensor_t &tensor, dim_t count) {
    const type_t type = tensor.initial.value_or(tensor.type);
    const auto [low, high, fill] = tensor.range;
    const double margin = is_integer(type) ? 0.499 : 0; // gives the end values their full share
    std::uint64_t seed = volume(tensor.dims);
    for (const char c : tensor.name) seed = mix(seed + c);

    values_t values(count);
    for (double &value : values)
        value = round_to(type,
                         low - margin + (high - low + 2 * margin) * draw_share(fill, mix(++seed)));
    if (fill == fill_t::nonfinite)
        for (double &value : values) // often enough that whole windows are -infinity
            if (const std::uint64_t percent = mix(++seed) % 100; percent < 80)
                value = percent < 2 ? NAN : -INFINITY;
    return values;
}

} // namespace

std::uint64_t mix(std::uint64_t counter) {
    for (int round = 0; round < 3; ++round) {
        counter *= 0x9e3779b97f4a7c15;
        counter ^= counter >> 32;
    }
    return counter;
}

bool is_sampled(const problem_t &problem, const tensor_t &tensor) {
    return problem.timed && volume(tensor.dims) > sample_size && tensor.format.parent.empty();
}

inputs_t draw_inputs(const problem_t &problem) {
    inputs_t inputs;
    for (const auto &tensor : problem.tensors)
        if (!tensor.output || tensor.initial)
            inputs[tensor.name] =
                draw(tensor, is_sampled(problem, tensor) ? sample_size : volume(tensor.dims));
    return inputs;
}

double round_to(type_t type, double value) {
    switch (type) {
    case type_t::f32: return float(value);
    case type_t::bf16: return round_narrow(float(value), 0x1p-7, 0x1p-126, 0x1.fep127);
    case type_t::f16: return round_narrow(float(value), 0x1p-10, 0x1p-14, 65504);
    case type_t::s32: return round_to_step(std::clamp(value, -0x1p31, 0x1p31 - 1), 1);
    case type_t::s8: return round_to_step(std::clamp(value, -128.0, 127.0), 1);
    case type_t::u8: return round_to_step(std::clamp(value, 0.0, 255.0), 1);
    }
    return value;
}

void store(type_t type, const values_t &values, const dims_t &offsets, void *buffer) {
    for (std::size_t i = 0; i < offsets.size(); ++i) {
        const double value = values[i];
        const dim_t at = offsets[i];
        switch (type) {
        case type_t::f32: put(buffer, at, float(value)); break;
        case type_t::bf16:
            put(buffer, at, std::uint16_t(std::bit_cast<std::uint32_t>(float(value)) >> 16));
            break;
        case type_t::f16: put(buffer, at, f16_bits(value)); break;
        case type_t::s32: put(buffer, at, std::int32_t(value)); break;
        case type_t::s8: put(buffer, at, std::int8_t(value)); break;
        case type_t::u8: put(buffer, at, std::uint8_t(value)); break;
        }
    }
}

values_t load(type_t type, const dims_t &offsets, const void *buffer) {
    values_t values(offsets.size());
    for (std::size_t i = 0; i < offsets.size(); ++i) {
        const dim_t at = offsets[i];
        switch (type) {
        case type_t::f32: values[i] = get<float>(buffer, at); break;
        case type_t::bf16:
            values[i] = std::bit_cast<float>(std::uint32_t(get<std::uint16_t>(buffer, at)) << 16);
            break;
        case type_t::f16: values[i] = f16_value(get<std::uint16_t>(buffer, at)); break;
        case type_t::s32: values[i] = get<std::int32_t>(buffer, at); break;
        case type_t::s8: values[i] = get<std::int8_t>(buffer, at); break;
        case type_t::u8: values[i] = get<std::uint8_t>(buffer, at); break;
        }
    }
    return values;
}

values_t gather(const values_t &values, const dims_t &offsets) {
    values_t gathered(offsets.size());
    for (std::size_t i = 0; i < offsets.size(); ++i) gathered[i] = values[offsets[i]];
    return gathered;
}

values_t broadcast(const values_t &values, const dims_t &from, const dims_t &to) {
    if (from == to) return values;
    dims_t strides(from.size());
    for (std::size_t d = 0; d < from.size(); ++d)
        strides[d] = from[d] == 1 ? 0 : volume(from, d + 1);
    return gather(values, offsets_of(to, strides));
}

values_t broadcast(const problem_t &problem, const inputs_t &inputs, const std::string &name,
                   const dims_t &to, double absent) {
    const tensor_t *tensor = problem.find(name);
    return tensor ? broadcast(inputs.at(name), tensor->dims, to) : values_t(volume(to), absent);
}

double largest_magnitude(const values_t &values) {
    double largest = 0;
    for (const double value : values)
        if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
    return largest;
}

} // namespace benchdnn
