#include "graph/net/elements.hpp"

#include <cmath>
#include <cstring>

#include "common/tensor/convert.hpp"

namespace kiln::graph {
namespace {

template <typename to_t, typename from_t>
to_t converted(from_t number) {
    if constexpr (std::is_integral_v<to_t> && std::is_floating_point_v<from_t>) {
        constexpr from_t limit = 0x1p63;
        if (std::isnan(number) || number < -limit) return to_t(INT64_MIN);
        return to_t(number >= limit ? INT64_MAX : int64_t(number));
    } else {
        return to_t(number);
    }
}

// Calls visit with a value of the C++ type that the elements have. False if there is none.
template <typename visit_t>
bool with_element_type(type_t type, const visit_t &visit) {
    switch (type) {
    case type_t::f32: visit(float{}); return true;
    case type_t::s64: visit(int64_t{}); return true;
    case type_t::s32: visit(int32_t{}); return true;
    case type_t::s8: visit(int8_t{}); return true;
    case type_t::u8: visit(uint8_t{}); return true;
    default: return false;
    }
}

template <int bytes>
void copy_strided(const char *from, dim_t from_stride, char *to, dim_t to_stride, dim_t count) {
    for (dim_t i = 0; i < count; ++i)
        std::memcpy(to + i * to_stride * bytes, from + i * from_stride * bytes, bytes);
}

} // namespace

nest_t::nest_t(const dims_t &dims, const std::vector<dims_t> &strides_of_tensors)
    : elements_(elements_of(dims)) {
    const dims_t order = order_of({.dims = dims, .strides = strides_of_tensors[0]});
    for (size_t i = order.size(); i-- > 0;) {
        loop_t loop{dims[order[i]]};
        if (loop.size == 1) continue;
        bool goes_on = !loops_.empty();
        for (size_t tensor = 0; tensor < strides_of_tensors.size(); ++tensor) {
            loop.strides[tensor] = strides_of_tensors[tensor][order[i]];
            goes_on = goes_on &&
                      loop.strides[tensor] == loops_.back().size * loops_.back().strides[tensor];
        }
        if (goes_on)
            loops_.back().size *= loop.size;
        else
            loops_.push_back(loop);
    }
    if (loops_.empty()) loops_.emplace_back();
}

template <typename number_t>
void load(type_t type, const char *from, dim_t stride, std::span<number_t> numbers) {
    const dim_t step = stride * size_of(type), count = std::ssize(numbers);
    const bool is_native = with_element_type(type, [&](auto element) {
        for (dim_t i = 0; i < count; ++i) {
            std::memcpy(&element, from + i * step, sizeof element);
            numbers[i] = converted<number_t>(element);
        }
    });
    for (dim_t i = 0; i < count && !is_native; ++i)
        numbers[i] = converted<number_t>(impl::load_float(from + i * step, type));
}

template <typename number_t>
void store(type_t type, char *to, dim_t stride, std::span<const number_t> numbers) {
    const dim_t step = stride * size_of(type), count = std::ssize(numbers);
    const bool is_native = with_element_type(type, [&](auto element) {
        for (dim_t i = 0; i < count; ++i) {
            element = converted<decltype(element)>(numbers[i]);
            std::memcpy(to + i * step, &element, sizeof element);
        }
    });
    for (dim_t i = 0; i < count && !is_native; ++i)
        impl::store_float(to + i * step, type, float(numbers[i]));
}

template void load(type_t, const char *, dim_t, std::span<double>);
template void load(type_t, const char *, dim_t, std::span<dim_t>);
template void store(type_t, char *, dim_t, std::span<const double>);
template void store(type_t, char *, dim_t, std::span<const dim_t>);

void copy_elements(int bytes, const char *from, dim_t from_stride, char *to, dim_t to_stride,
                   dim_t count) {
    if (from_stride == 1 && to_stride == 1) {
        std::memcpy(to, from, count * bytes);
        return;
    }
    switch (bytes) {
    case 1: return copy_strided<1>(from, from_stride, to, to_stride, count);
    case 2: return copy_strided<2>(from, from_stride, to, to_stride, count);
    case 4: return copy_strided<4>(from, from_stride, to, to_stride, count);
    default: return copy_strided<8>(from, from_stride, to, to_stride, count);
    }
}

} // namespace kiln::graph
