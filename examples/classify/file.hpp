// Reads whole files, and words what is wrong with them.
#pragma once

#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>

namespace classify {

template <typename... parts_t>
[[noreturn]] void reject(const std::string &path, const parts_t &...cause) {
    std::ostringstream message;
    ((message << path << ": ") << ... << cause);
    throw std::runtime_error(message.str());
}

inline std::string read_file(const std::string &path) {
    std::error_code error;
    const auto size = std::filesystem::file_size(path, error);
    if (error) reject(path, error.message());
    if (size == 0) reject(path, "the file is empty");
    std::string bytes(size, '\0');
    if (!std::ifstream(path, std::ios::binary).read(bytes.data(), std::streamsize(size)))
        reject(path, "the file cannot be read");
    return bytes;
}

} // namespace classify
