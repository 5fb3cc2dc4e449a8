// From a photograph to the network's input.
#pragma once

#include <string>
#include <vector>

namespace classify {

constexpr int image_side = 224;

// Red, green and blue planes of image_side² values each.
using image_t = std::vector<float>;

// The centre of a JPEG or PNG, turned upright, then resized and normalized as in timm's evaluation
// of its ResNets.
image_t read_image(const std::string &path);

} // namespace classify
