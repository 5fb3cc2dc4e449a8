// Decodes and resizes with stb.
#include "image.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>

#include <stb_image.h>
#if __has_include(<stb_image_resize2.h>)
#include <stb_image_resize2.h>
#else
#include <stb_image_resize.h>
#endif

#include "file.hpp"
#include "orientation.hpp"

namespace classify {
namespace {

constexpr int colours = 3, pixels = image_side * image_side;

// stb takes what is missing of a JPEG for zeros, so this notes whether it asks for more than there
// is.
struct source_t {
    std::string_view left;
    bool ran_out = false;

    static source_t &of(void *source) { return *static_cast<source_t *>(source); }
    static void skip(void *source, int count) {
        of(source).left.remove_prefix(std::min<size_t>(count, of(source).left.size()));
    }
    static int read(void *source, char *to, int most) {
        const auto count = int(of(source).left.copy(to, most));
        of(source).ran_out |= count == 0 && most > 0;
        skip(source, count);
        return count;
    }
    static int is_at_end(void *source) { return int(of(source).left.empty()); }
};

std::vector<stbi_uc> upright_centre(const stbi_uc *stored, int width, int height, int side,
                                    orientation_t orientation) {
    const auto [transposed, columns_reversed, rows_reversed] = orientation;
    std::vector<stbi_uc> square(size_t(side) * side * colours);
    stbi_uc *next = square.data();
    for (int y = 0; y < side; ++y)
        for (int x = 0; x < side; ++x) {
            int column = (width - side) / 2 + (transposed ? y : x);
            int row = (height - side) / 2 + (transposed ? x : y);
            if (columns_reversed) column = width - 1 - column;
            if (rows_reversed) row = height - 1 - row;
            next = std::copy_n(stored + (size_t(row) * width + column) * colours, colours, next);
        }
    return square;
}

std::vector<stbi_uc> resized(const stbi_uc *square, int side) {
    const int row_bytes = side * colours;
    std::vector<stbi_uc> result(pixels * colours);
#if __has_include(<stb_image_resize2.h>)
    const bool done = stbir_resize(square, side, side, row_bytes, result.data(), image_side,
                                   image_side, 0, STBIR_RGB, STBIR_TYPE_UINT8, STBIR_EDGE_CLAMP,
                                   STBIR_FILTER_CATMULLROM) != nullptr;
#else
    const bool done = stbir_resize_uint8_generic(
                          square, side, side, row_bytes, result.data(), image_side, image_side, 0,
                          colours, STBIR_ALPHA_CHANNEL_NONE, 0, STBIR_EDGE_CLAMP,
                          STBIR_FILTER_CATMULLROM, STBIR_COLORSPACE_LINEAR, nullptr) != 0;
#endif
    if (!done) throw std::bad_alloc();
    return result;
}

} // namespace

image_t read_image(const std::string &path) {
    const std::string bytes = read_file(path);
    if (!bytes.starts_with("\xff\xd8") && !bytes.starts_with("\x89PNG"))
        reject(path, "neither a JPEG nor a PNG");
    const stbi_io_callbacks callbacks{source_t::read, source_t::skip, source_t::is_at_end};
    source_t source{bytes};
    int width = 0, height = 0;
    const std::unique_ptr<stbi_uc, void (*)(void *)> decoded(
        stbi_load_from_callbacks(&callbacks, &source, &width, &height, nullptr, colours),
        stbi_image_free);
    if (source.ran_out) reject(path, "truncated: the file ends before the image does");
    if (!decoded) {
        const char *reason = stbi_failure_reason();
        reject(path, "truncated or damaged: ", reason != nullptr ? reason : "it cannot be decoded");
    }

    constexpr double crop = 0.95;
    const auto side = int(std::lround(crop * std::min(width, height)));
    const auto centre = upright_centre(decoded.get(), width, height, side, orientation_of(bytes));
    const auto square = resized(centre.data(), side);

    constexpr std::array mean{0.485F, 0.456F, 0.406F}, deviation{0.229F, 0.224F, 0.225F};
    image_t image(colours * pixels);
    for (int c = 0; c < colours; ++c)
        for (int i = 0; i < pixels; ++i)
            image[c * pixels + i] = (float(square[i * colours + c]) / 255 - mean[c]) / deviation[c];
    return image;
}

} // namespace classify
