// The process-wide cache of generated kernels, bounded in bytes.
#pragma once

#include <memory>
#include <string_view>
#include <type_traits>

#include "cpu/x64/jit/executable_code.hpp"

namespace kiln::impl::x64 {

using code_ptr_t = std::shared_ptr<const executable_code_t>;

// A generated function of one argument struct. It keeps its code alive after an eviction.
template <typename args_t>
class kernel_t {
public:
    kernel_t() = default;
    explicit kernel_t(code_ptr_t code) : code_(std::move(code)) {}

    void operator()(const args_t &args) const { code_->call(&args); }
    explicit operator bool() const { return code_ != nullptr; }

private:
    code_ptr_t code_;
};

using generate_t = code_ptr_t (*)(const void *conf);

// The code that `generate` makes of `conf`. It runs outside the lock, on a miss only.
code_ptr_t fetch_code(generate_t generate, std::string_view conf);

// A kernel is a function of its conf alone, and the conf's bytes are the key. So a conf holds no
// float, pointer or padding, and no size that a caller may vary.
template <typename generator_t, typename conf_t>
kernel_t<typename generator_t::args_t> fetch_kernel(const conf_t &conf) {
    static_assert(std::has_unique_object_representations_v<conf_t>);
    const generate_t generate = [](const void *bytes) {
        generator_t generator(*static_cast<const conf_t *>(bytes));
        generator.generate();
        return generator.finish();
    };
    return kernel_t<typename generator_t::args_t>(
        fetch_code(generate, {reinterpret_cast<const char *>(&conf), sizeof conf}));
}

struct cache_statistics_t {
    size_t capacity, bytes, kernels;
    size_t generated; // since the process began
};

void set_cache_capacity(size_t bytes);
cache_statistics_t cache_statistics();

} // namespace kiln::impl::x64
