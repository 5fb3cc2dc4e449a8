// Reads Fashion-MNIST from its gzipped IDX files.
#pragma once

#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

constexpr int image_side = 28, image_pixels = image_side * image_side, classes = 10;

// The bytes of an IDX file whose items have these sizes.
inline std::vector<uint8_t> read_idx(const std::string &path,
                                     std::initializer_list<uint32_t> item) {
    const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rb"), gzclose);
    if (!file)
        throw std::runtime_error("cannot open " + path + ": " + std::strerror(errno) +
                                 " (Debian's dataset-fashion-mnist installs the data set)");
    // Whether there were that many bytes left.
    const auto try_to_read = [&](uint8_t *to, size_t bytes) {
        const size_t got = gzfread(to, 1, bytes, file.get());
        int status = Z_OK;
        const char *const message = gzerror(file.get(), &status); // it names the file
        if (status != Z_OK) throw std::runtime_error(message);
        return got == bytes;
    };
    const auto read = [&](uint8_t *to, size_t bytes) {
        if (!try_to_read(to, bytes)) throw std::runtime_error(path + " ends early");
    };
    const auto read_number = [&] {
        std::array<uint8_t, 4> b{};
        read(b.data(), b.size());
        return uint32_t(b[0]) << 24 | b[1] << 16 | b[2] << 8 | b[3];
    };
    constexpr uint32_t unsigned_bytes = 0x800;
    if (read_number() != unsigned_bytes + 1 + item.size())
        throw std::runtime_error(path + " is not an IDX file of bytes with " +
                                 std::to_string(1 + item.size()) + " axes");
    size_t bytes = read_number();
    for (const uint32_t size : item) {
        if (read_number() != size) throw std::runtime_error(path + " does not hold 28x28 images");
        bytes *= size;
    }
    // Piece by piece, so that a damaged count cannot ask for more memory than the file fills.
    constexpr size_t piece = 1 << 20;
    std::vector<uint8_t> data;
    for (size_t done = 0; done < bytes; done = data.size()) {
        data.resize(std::min(done + piece, bytes));
        read(&data[done], data.size() - done);
    }
    // zlib verifies the checksum when it meets the end.
    if (uint8_t more = 0; try_to_read(&more, 1))
        throw std::runtime_error(path + " is longer than its header says");
    return data;
}

struct dataset {
    std::vector<uint8_t> pixels, labels;

    // `prefix` is the files' path up to "-images" and "-labels".
    explicit dataset(const std::string &prefix)
        : pixels(read_idx(prefix + "-images-idx3-ubyte.gz", {image_side, image_side})),
          labels(read_idx(prefix + "-labels-idx1-ubyte.gz", {})) {
        if (pixels.size() != labels.size() * image_pixels)
            throw std::runtime_error(prefix + " must have one label for each image");
        for (const uint8_t label : labels)
            if (label >= classes) throw std::runtime_error(prefix + " has a label above 9");
    }

    int size() const { return int(labels.size()); }
    const uint8_t *image(int index) const { return &pixels[size_t(index) * image_pixels]; }
};
