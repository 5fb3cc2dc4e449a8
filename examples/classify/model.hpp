// A ResNet's parameters, read from a safetensors file with the names of timm and torchvision.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace classify {

// A convolution with its batch norm folded in, or the fully connected layer.
struct layer_t {
    std::vector<int64_t> dims; // outputs, inputs and, for a convolution, the kernel's two sides
    std::vector<float> weights, bias;
    int64_t stride = 1;
};

// relu(path(x) + shortcut(x)), with a ReLU between the layers of the path.
struct block_t {
    std::vector<layer_t> path;
    std::optional<layer_t> shortcut; // none: the identity
};

struct model_t {
    layer_t stem;
    std::vector<block_t> blocks;
    layer_t head;

    int64_t classes() const { return head.dims[0]; }
};

// The file decides the depth, the widths and the kind of block.
model_t read_model(const std::string &path);

// The `id2label` table of a Hugging Face config.json.
std::vector<std::string> read_labels(const std::string &path, int64_t classes);

} // namespace classify
