// Finds the Exif data of a file, and the orientation in it. stb reads no metadata.
#include "orientation.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

namespace classify {
namespace {

using namespace std::string_view_literals;

// As much of the range as there is.
std::string_view slice(std::string_view bytes, size_t at, size_t size) {
    return bytes.substr(std::min(at, bytes.size()), size);
}

enum class byte_order_t { big, little };

size_t number_in(std::string_view bytes, byte_order_t order = byte_order_t::big) {
    size_t number = 0;
    for (size_t i = 0; i < bytes.size(); ++i)
        number =
            number << 8 | uint8_t(bytes[order == byte_order_t::big ? i : bytes.size() - 1 - i]);
    return number;
}

// A segment is 0xff, a marker, and a length of two bytes that counts itself.
std::string_view exif_of_jpeg(std::string_view file) {
    constexpr char start_of_scan = '\xda', application_1 = '\xe1';
    constexpr auto label = "Exif\0\0"sv;
    for (size_t at = 2; at + 4 <= file.size() && file[at] == '\xff';) {
        const char marker = file[at + 1];
        if (marker == start_of_scan) break;
        if (marker == '\xff') { // a fill byte
            ++at;
            continue;
        }
        const std::string_view segment = slice(file, at + 2, number_in(slice(file, at + 2, 2)));
        if (marker == application_1 && slice(segment, 2, label.size()) == label)
            return segment.substr(2 + label.size());
        at += 2 + segment.size();
    }
    return {};
}

// A chunk is a length, a type, the data and a checksum; all but the data have four bytes.
std::string_view exif_of_png(std::string_view file) {
    for (size_t at = 8; at + 8 <= file.size();) {
        const size_t length = number_in(slice(file, at, 4));
        if (slice(file, at + 4, 4) == "eXIf") return slice(file, at + 8, length);
        at += 12 + length;
    }
    return {};
}

// Exif data is a TIFF file: the byte order, 42, and the offset of a directory. That is a count, and
// entries of twelve bytes: a tag, a type, a count and the value.
size_t orientation_tag_in(std::string_view exif) {
    constexpr size_t orientation = 0x112, entry_size = 12;
    const auto order = exif.starts_with("II") ? byte_order_t::little : byte_order_t::big;
    const auto number = [&](size_t at, size_t size) {
        return number_in(slice(exif, at, size), order);
    };
    const size_t directory = number(4, 4), entries = number(directory, 2);
    for (size_t i = 0; i < entries; ++i)
        if (const size_t entry = directory + 2 + i * entry_size; number(entry, 2) == orientation)
            return number(entry + 8, 2);
    return 1;
}

} // namespace

orientation_t orientation_of(std::string_view file) {
    const size_t tag =
        orientation_tag_in(file.starts_with("\x89PNG") ? exif_of_png(file) : exif_of_jpeg(file));
    const auto is_among = [&](std::array<size_t, 4> tags) {
        return std::ranges::count(tags, tag) > 0;
    };
    return {.transposed = is_among({5, 6, 7, 8}),
            .columns_reversed = is_among({2, 3, 7, 8}),
            .rows_reversed = is_among({3, 4, 6, 7})};
}

} // namespace classify
