// What every function of the C API does at its edge: it checks pointers, sees C's handles as C++
// objects, and turns exceptions into statuses.
#pragma once

#include "api/dispatch.hpp"
#include "api/failure.hpp"
#include "kiln/compat/oneapi/dnnl/dnnl_debug.h"
#include "kiln/compat/oneapi/dnnl/dnnl_threadpool.h"
#include "kiln/compat/oneapi/dnnl/kiln_conversions.hpp"

namespace kiln::impl {

// What dnnl_threadpool_interop_set_max_concurrency set, or 0.
inline thread_local int max_concurrency = 0;

// For the functions that return no status.
template <typename value_t, typename work_t>
value_t value_or(value_t value, const work_t &work) noexcept {
    status_of([&] { value = work(); });
    return value;
}

[[noreturn]] void refuse_null(const char *name);

template <typename value_t>
value_t &given(value_t *pointer, const char *name) {
    if (pointer == nullptr) refuse_null(name);
    return *pointer;
}

// Hands the caller an object of its own, which destroyed() frees.
template <typename state_t, typename from_t>
void give(state_t **result, from_t &&from) {
    state_t *&place = given(result, "the pointer for the result");
    place = new state_t(std::forward<from_t>(from));
}

void destroy(const choice_t *choice);

template <typename state_t>
status destroyed(const state_t *state) {
    destroy(state);
    return status::success;
}

// Writes the answer to a query.
template <typename value_t>
void answer(void *result, value_t value) {
    given(static_cast<value_t *>(result), "result") = value;
}

template <typename value_t>
std::vector<value_t> list_of(const value_t *values, int count, const char *name,
                             int most = max_ndims) {
    require(count >= 0 && count <= most, name, " must have 0 to ", most, " entries, but has ",
            count);
    if (count == 0) return {};
    return {&given(values, name), values + count};
}

// An enumerator of those that C and C++ both number from 0 to `last`.
template <typename enum_t>
enum_t up_to(enum_t last, int value, const char *name) {
    require(value >= 0 && value <= int(last), name, " must be from 0 to ", int(last), ", but is ",
            value);
    return enum_t(value);
}

// A C++ object that refers to the caller's, for the length of a call.
template <typename handle_t, typename state_t>
handle_t borrowed(const state_t *state, const char *name) {
    using pointer_t = decltype(std::declval<handle_t>().get());
    return handle_t(const_cast<pointer_t>(&given(state, name)), true);
}

engine engine_of(dnnl_engine_t state);
memory::desc desc_of(const_dnnl_memory_desc_t tensor, const char *name);
// Null stands for the zero descriptor.
memory::desc optional_desc(const_dnnl_memory_desc_t tensor);

data_type_t from_c(dnnl_data_type_t type);
// query::undef for one that C++ asks through a method of its own.
query from_c(dnnl_query_t what);
std::string_view spelling_of(dnnl_format_tag_t tag);

} // namespace kiln::impl
