// Cameras store pixels as the sensor read them, and say in an Exif tag how to turn them upright.
#pragma once

#include <string_view>

namespace classify {

// Pixel (x, y) of the upright image is stored at (x, y), or at (y, x) if it is `transposed`. The
// stored column and row then count from the far edge if they are reversed.
struct orientation_t {
    bool transposed = false, columns_reversed = false, rows_reversed = false;
};

// Of a JPEG or PNG file. Without a valid tag the image is upright, as viewers take it to be.
orientation_t orientation_of(std::string_view file);

} // namespace classify
