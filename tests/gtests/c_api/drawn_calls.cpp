// Draws each argument of a C function by its type, so a new function is covered as it is declared.
#include "drawn_calls.hpp"

#include <array>
#include <cmath>
#include <cstring>
#include <deque>
#include <tuple>

#include "kiln/compat/oneapi/dnnl/dnnl_debug.h"
#include "kiln/compat/oneapi/dnnl/dnnl_threadpool.h"

namespace kiln::test {
namespace {

bool mentions(std::string_view name, std::initializer_list<std::string_view> words) {
    for (const std::string_view word : words)
        if (name.find(word) != name.npos) return true;
    return false;
}

// The objects of one type that calls have made.
template <typename handle_t, auto destroy>
struct made_t {
    std::vector<handle_t> all;
    made_t() = default;
    made_t(const made_t &) = delete;
    ~made_t() {
        for (const handle_t handle : all) destroy(handle);
    }
};

class caller_t {
    std::span<const uint8_t> bytes_;
    size_t next_ = 0;
    std::deque<std::array<int64_t, 1024>> rooms_; // as long as the longest list that is read
    std::array<int64_t, 4> buffer_{};
    made_t<dnnl_engine_t, dnnl_engine_destroy> engines_;
    made_t<dnnl_stream_t, dnnl_stream_destroy> streams_;
    made_t<dnnl_memory_desc_t, dnnl_memory_desc_destroy> descs_;
    made_t<dnnl_memory_t, dnnl_memory_destroy> memories_;
    made_t<dnnl_post_ops_t, dnnl_post_ops_destroy> chains_;
    made_t<dnnl_primitive_attr_t, dnnl_primitive_attr_destroy> attrs_;
    made_t<dnnl_primitive_desc_t, dnnl_primitive_desc_destroy> pds_;
    made_t<dnnl_primitive_t, dnnl_primitive_destroy> primitives_;

    auto &of(dnnl_engine_t) { return engines_.all; }
    auto &of(const_dnnl_stream_t) { return streams_.all; }
    auto &of(const_dnnl_memory_desc_t) { return descs_.all; }
    auto &of(const_dnnl_memory_t) { return memories_.all; }
    auto &of(const_dnnl_post_ops_t) { return chains_.all; }
    auto &of(const_dnnl_primitive_attr_t) { return attrs_.all; }
    auto &of(const_dnnl_primitive_desc_t) { return pds_.all; }
    auto &of(const_dnnl_primitive_t) { return primitives_.all; }

public:
    explicit caller_t(std::span<const uint8_t> bytes) : bytes_(bytes) {
        dnnl_engine_create(&of(dnnl_engine_t()).emplace_back(), dnnl_cpu, 0);
        const dnnl_dims_t dims{2, 2, 2};
        dnnl_memory_desc_create_with_tag(&of(dnnl_memory_desc_t()).emplace_back(), 3, dims,
                                         dnnl_f32, dnnl_acb);
        dnnl_primitive_attr_create(&of(dnnl_primitive_attr_t()).emplace_back());
        dnnl_post_ops_create(&of(dnnl_post_ops_t()).emplace_back());
    }

    bool has_bytes() const { return next_ < bytes_.size(); }
    size_t below(size_t end) { return has_bytes() ? bytes_[next_++] % end : 0; }

    template <typename result_t, typename... parameters_t>
    void call(std::string_view name, result_t (*function)(parameters_t...)) {
        rooms_.clear();
        // Braces make the draws run from left to right.
        const std::tuple<parameters_t...> arguments{draw(parameters_t())...};
        const result_t result = std::apply(function, arguments);
        if constexpr (std::is_same_v<result_t, dnnl_status_t>) {
            if (result != dnnl_success) return judge(name, result);
            if constexpr (requires { of(*std::get<0>(arguments)); })
                if (mentions(name, {"create", "clone", "reshape", "permute"}))
                    of(*std::get<0>(arguments)).push_back(*std::get<0>(arguments));
            calls.described += int(mentions(name, {"primitive_desc_create"}));
        } else if constexpr (std::is_same_v<result_t, const char *>) {
            if (result == nullptr) calls.complaint = std::string(name) + " gave no string";
        }
    }

    calls_t calls;

private:
    void judge(std::string_view name, dnnl_status_t status) {
        ++calls.refused;
        const char *message = dnnl_get_last_error_message();
        if (status == dnnl_runtime_error || *message == '\0')
            calls.complaint = std::string(name) + " failed with '" + message + "'";
    }

    int64_t number() {
        constexpr std::array<int64_t, 16> usual{1, 0,  2,  3,  1,    0,     2,       1,
                                                4, 17, 33, 96, 0x20, 0x1ff, 0x1fff0, 0x30000};
        if (below(8) != 7) return usual[below(usual.size())];
        constexpr std::array<int64_t, 4> absurd{-1, INT32_MAX, INT64_MAX, INT64_MIN};
        return below(4) == 3 ? absurd[below(absurd.size())] : int64_t(below(256) + 256 * below(4));
    }

    // The argument says only the type.
    template <typename value_t>
    value_t draw(value_t none) {
        if constexpr (std::is_same_v<value_t, float>) {
            return std::array{1.F, 0.F, 0.5F, -3.F, 1e30F, NAN}[below(6)];
        } else if constexpr (!std::is_pointer_v<value_t>) {
            return value_t(number());
        } else if constexpr (requires { of(none); }) {
            const auto &all = of(none);
            return all.empty() || below(32) == 31 ? none : all[all.size() - 1 - below(all.size())];
        } else {
            return below(32) == 31 ? none : room_for(none);
        }
    }

    // Room for a result, or a list whose first entries are drawn and whose others are zero.
    template <typename entry_t>
    entry_t *room_for(entry_t *) {
        // Memories keep the buffers that they are given, so those outlast the call.
        if constexpr (std::is_void_v<entry_t>) return buffer_.data();
        void *const room = rooms_.emplace_back().data();
        if constexpr (std::is_const_v<entry_t> && !std::is_void_v<entry_t> &&
                      !std::is_class_v<entry_t>)
            for (size_t i = 0, count = 1 + below(5); i < count; ++i)
                static_cast<std::remove_const_t<entry_t> *>(room)[i] =
                    draw(std::remove_const_t<entry_t>());
        return static_cast<entry_t *>(room);
    }
};

template <typename result_t, typename... parameters_t>
bool takes_null(result_t (*function)(parameters_t...)) {
    if constexpr (std::is_same_v<result_t, dnnl_status_t> &&
                  (std::is_pointer_v<parameters_t> || ...))
        return function(parameters_t()...) != dnnl_invalid_arguments;
    return false;
}

struct function_t {
    std::string_view name;
    void (*call)(caller_t &caller);
    bool (*takes_null)();
};

#define KILN_VISIT(name)                                                                           \
    {#name, [](caller_t &caller) { caller.call(#name, name); }, [] { return takes_null(name); }},
constexpr function_t all_functions[] = {
#include "c_functions.inc"
};

// The others trust the size of a buffer, free what is still in use, or change later inputs.
bool is_drawn(const function_t &function) {
    return !mentions(function.name, {"execute", "gemm", "get_host_scalar", "set_host_scalar",
                                     "destroy", "dnnl_set_", "set_max_concurrency"});
}

} // namespace

calls_t try_drawn_calls(std::span<const uint8_t> bytes) {
    static const std::vector<function_t> drawn = [] {
        std::vector<function_t> some;
        for (const function_t &function : all_functions)
            if (is_drawn(function)) some.push_back(function);
        return some;
    }();
    caller_t caller(bytes);
    while (caller.has_bytes() && caller.calls.complaint.empty())
        drawn[caller.below(drawn.size())].call(caller);
    return caller.calls;
}

std::string functions_that_take_null() {
    std::string names;
    for (const function_t &function : all_functions)
        if (function.takes_null()) (names += function.name) += " ";
    return names;
}

} // namespace kiln::test
