// Pages of generated code, which are never writable and executable together.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "common/runtime/audit.hpp"

namespace kiln::impl::x64 {

// Whether the system lets this process make memory executable.
bool can_generate_code();

class executable_code_t {
public:
    // Maps a copy of position-independent `bytes`. `name` labels dumps and perf maps.
    executable_code_t(std::span<const uint8_t> bytes, size_t entry, const std::string &name);
    executable_code_t(const executable_code_t &) = delete;
    executable_code_t &operator=(const executable_code_t &) = delete;
    ~executable_code_t();

    void call(const void *arguments) const { callee_(arguments, entry_); }
    size_t mapped_bytes() const { return mapped_bytes_; }

private:
    void *pages_;
    size_t mapped_bytes_;
    kernel_entry_t entry_;
    // An auditor's function, or else the entry itself, which ignores a second argument.
    void (*callee_)(const void *arguments, kernel_entry_t entry);
};

} // namespace kiln::impl::x64
