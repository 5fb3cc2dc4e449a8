// Scalar reading, rounding and writing of every element type, and guarded memory to hold them.
#pragma once

#include <sys/mman.h>

#include <bit>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <random>
#include <vector>

#include "common/arithmetic.hpp"
#include "native_isas.hpp"

namespace kiln::impl::x64 {

template <typename value_t>
value_t read_as(const char *from) {
    value_t value;
    std::memcpy(&value, from, sizeof value);
    return value;
}

inline double read_element(data_type_t type, const char *from) {
    using enum detail::data_type;
    if (type == f32) return read_as<float>(from);
    if (type == s32) return read_as<int32_t>(from);
    if (type == s16) return read_as<int16_t>(from);
    if (type == s8) return read_as<int8_t>(from);
    if (type == u8) return read_as<uint8_t>(from);
    const uint32_t bits = read_as<uint16_t>(from);
    if (type == bf16) return std::bit_cast<float>(bits << 16);
    const int exponent = int(bits >> 10 & 31), fraction = int(bits & 1023);
    const double size =
        std::ldexp(fraction + (exponent > 0 ? 1024 : 0), std::max(exponent, 1) - 25);
    return bits >> 15 != 0 ? -size : size;
}

// Nearest-even and saturating. f16 takes zero and the sizes of its normal numbers only.
inline void write_element(data_type_t type, char *to, double value) {
    using enum detail::data_type;
    const auto integer = [&](double low, double high) {
        return uint32_t(int32_t(std::nearbyint(std::clamp(value, low, high))));
    };
    const auto rounded = [&](int digits) {
        int exponent = 0;
        const double fraction = std::frexp(value, &exponent);
        return float(std::ldexp(std::nearbyint(std::ldexp(fraction, digits)), exponent - digits));
    };
    auto bits = std::bit_cast<uint32_t>(float(value));
    if (type == s32) bits = integer(INT32_MIN, INT32_MAX);
    if (type == s16) bits = integer(INT16_MIN, INT16_MAX);
    if (type == s8) bits = integer(INT8_MIN, INT8_MAX);
    if (type == u8) bits = integer(0, UINT8_MAX);
    if (type == bf16) bits = std::bit_cast<uint32_t>(rounded(8)) >> 16;
    if (type == f16)
        bits = bits >> 31 << 15 | std::bit_cast<uint32_t>(std::abs(rounded(11)) * 0x1p-112F) >> 13;
    std::memcpy(to, &bits, size_of(type));
}

class random_t {
public:
    dim_t between(dim_t low, dim_t high) { return low + dim_t(engine_() % (high - low + 1)); }
    bool one_in(dim_t n) { return between(1, n) == 1; }
    template <typename value_t>
    value_t one_of(std::initializer_list<value_t> values) {
        return values.begin()[between(0, dim_t(values.size()) - 1)];
    }
    std::mt19937_64 &engine() { return engine_; }

private:
    std::mt19937_64 engine_{1};
};

// Random elements, some of them ties and some beyond 8 bits, that end at an unreadable page.
class elements_t {
public:
    elements_t(data_type_t type, dim_t count, random_t &random)
        : bytes_(count * size_of(type)), mapped_(round_up(bytes_, page) + page),
          pages_(static_cast<char *>(
              mmap(nullptr, mapped_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
        // QEMU faults on the masked-off lanes of vmaskmovps, as no CPU does.
        if (std::getenv("KILN_UNGUARDED_TESTS") == nullptr)
            mprotect(pages_ + mapped_ - page, page, PROT_NONE);
        const dim_t low = type == data_type_t::u8 ? 0 : is_int8(type) ? -2048 : -5000;
        const dim_t high = type == data_type_t::u8 ? 4080 : -low;
        for (dim_t i = 0; i < count; ++i)
            write_element(type, data() + i * size_of(type), double(random.between(low, high)) / 16);
    }
    elements_t(const elements_t &) = delete;
    elements_t &operator=(const elements_t &) = delete;
    ~elements_t() { munmap(pages_, mapped_); }

    char *data() const { return pages_ + mapped_ - page - bytes_; }
    std::vector<char> bytes() const { return {data(), data() + bytes_}; }

private:
    static constexpr dim_t page = 4096;
    dim_t bytes_, mapped_;
    char *pages_;
};

} // namespace kiln::impl::x64
