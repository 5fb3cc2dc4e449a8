// Pages of generated code, which are never writable and executable together.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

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

    void call(const void *arguments) const { entry_(arguments); }
    size_t mapped_bytes() const { return mapped_bytes_; }

private:
    void *pages_;
    size_t mapped_bytes_;
    void (*entry_)(const void *);
};

} // namespace kiln::impl::x64
