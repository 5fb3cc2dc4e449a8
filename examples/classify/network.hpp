// A ResNet as a list of kiln primitives, with its weights packed and its buffers in place.
#pragma once

#include <functional>
#include <span>
#include <unordered_map>

#include <kiln/kiln.hpp>

#include "image.hpp"
#include "model.hpp"

namespace classify {

// A u8 value q stands for scale * (q - zero_point).
struct quantization_t {
    float scale = 1;
    int32_t zero_point = 0;
};

struct step_t {
    kiln::primitive primitive;
    std::unordered_map<int, kiln::memory> arguments;
};

class network_t {
public:
    // `type` is that of the activations: f32, bf16 or u8. Only u8 needs the calibration, which has
    // an entry for the output of each step.
    network_t(const model_t &model, kiln::memory::data_type type,
              std::span<const quantization_t> calibration = {});

    // The logits, which last until the next run. `observe` sees each step's output.
    using observer_t = std::function<void(size_t step, const kiln::memory &output)>;
    std::span<const float> run(std::span<const float> image, const observer_t &observe = {});

private:
    kiln::stream stream_;
    std::vector<kiln::memory> buffers_;
    std::vector<step_t> steps_;
};

// Runs the images in f32, and fits a quantization to the output of each step.
std::vector<quantization_t> calibrate(const model_t &model, std::span<const image_t> images);

// `precision` is f32, bf16 or int8. Only int8 reads the images.
network_t make_network(const model_t &model, const std::string &precision,
                       std::span<const image_t> calibration_images);

std::vector<float> softmax(std::span<const float> logits);

} // namespace classify
