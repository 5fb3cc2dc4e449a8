// A safetensors file is the length of a JSON header in 8 bytes, that header, and the tensors' data.
#include "model.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include <nlohmann/json.hpp>

#include "file.hpp"

namespace classify {
namespace {

using nlohmann::json;
using dims_t = std::vector<int64_t>;

struct tensor_t {
    dims_t dims;
    std::vector<float> values;
};

class checkpoint_t {
public:
    explicit checkpoint_t(const std::string &path) : path_(path), bytes_(read_file(path)) {
        uint64_t length = 0;
        if (bytes_.size() <= sizeof(length) || bytes_[sizeof(length)] != '{')
            reject(path_, "not a safetensors file");
        std::memcpy(&length, bytes_.data(), sizeof(length));
        data_ = std::string_view(bytes_).substr(sizeof(length));
        if (length > data_.size())
            reject(path_, "truncated: the header needs ", length, " bytes, but has ", data_.size());
        unread_ = json::parse(data_.substr(0, length));
        unread_.erase("__metadata__");
        data_.remove_prefix(length);
    }

    bool has(const std::string &name) const { return unread_.contains(name); }
    void skip(const std::string &name) { unread_.erase(name); }

    // An axis that is 0 in `expected` may have any size.
    tensor_t take(const std::string &name, const dims_t &expected) {
        if (!has(name)) reject(path_, "not a ResNet: it has no tensor ", name);
        const json entry = unread_.at(name);
        skip(name);
        if (entry.at("dtype") != "F32")
            reject(path_, name, " has the type ", entry.at("dtype"), ", and only F32 is read");
        const auto dims = entry.at("shape").get<dims_t>();
        const auto fits = [](int64_t size, int64_t wanted) {
            return size > 0 && (wanted == 0 || size == wanted);
        };
        if (!std::ranges::equal(dims, expected, fits))
            reject(path_, "not a plain ResNet: ", name, " has the shape ", entry.at("shape"));

        const auto [begin, end] = entry.at("data_offsets").get<std::pair<uint64_t, uint64_t>>();
        if (end > data_.size())
            reject(path_, "truncated: ", name, " needs ", end, " bytes of data, but there are ",
                   data_.size());
        double bytes = sizeof(float);
        for (const int64_t size : dims) bytes *= double(size);
        if (bytes != double(end) - double(begin))
            reject(path_, "damaged: the offsets of ", name, " do not fit its shape");
        std::vector<float> values((end - begin) / sizeof(float));
        std::memcpy(values.data(), data_.data() + begin, end - begin);
        if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); }))
            reject(path_, "damaged: ", name, " holds an infinity or NaN");
        return {dims, std::move(values)};
    }

    // A tensor that is left over belongs to a variant, whose results would be silently wrong.
    void finish() const {
        if (!unread_.empty())
            reject(path_, "not a plain ResNet: it also has ", unread_.begin().key());
    }

private:
    std::string path_, bytes_;
    std::string_view data_;
    json unread_;
};

layer_t fold(checkpoint_t &file, const std::string &convolution, const std::string &norm,
             const dims_t &dims, int64_t stride) {
    tensor_t weights = file.take(convolution + ".weight", dims);
    const int64_t outputs = weights.dims[0];
    const auto list = [&](const char *name) { return file.take(norm + name, {outputs}).values; };
    const auto scale = list(".weight"), mean = list(".running_mean"),
               variance = list(".running_var");
    layer_t layer{weights.dims, std::move(weights.values), list(".bias"), stride};
    file.skip(norm + ".num_batches_tracked");

    constexpr double epsilon = 1e-5; // PyTorch's default, which the file does not record
    const size_t filter = layer.weights.size() / outputs;
    for (int64_t output = 0; output < outputs; ++output) {
        const double factor = scale[output] / std::sqrt(variance[output] + epsilon);
        for (size_t i = output * filter; i < (output + 1) * filter; ++i)
            layer.weights[i] = float(layer.weights[i] * factor);
        layer.bias[output] = float(layer.bias[output] - mean[output] * factor);
    }
    return layer;
}

// A basic block is two 3×3 convolutions, and a bottleneck one between two 1×1. The first 3×3 has
// the stride.
block_t read_block(checkpoint_t &file, const std::string &name, int64_t inputs, int64_t stride) {
    const bool is_bottleneck = file.has(name + ".conv3.weight");
    const bool has_shortcut = stride > 1 || file.has(name + ".downsample.0.weight");
    const dims_t kernels = is_bottleneck ? dims_t{1, 3, 1} : dims_t{3, 3};
    block_t block;
    int64_t channels = inputs;
    for (size_t i = 0; i < kernels.size(); ++i) {
        const int64_t outputs = i + 1 == kernels.size() && !has_shortcut ? inputs : 0;
        block.path.push_back(fold(file, name + ".conv" + std::to_string(i + 1),
                                  name + ".bn" + std::to_string(i + 1),
                                  {outputs, channels, kernels[i], kernels[i]},
                                  i == (is_bottleneck ? 1 : 0) ? stride : 1));
        channels = block.path.back().dims[0];
    }
    if (has_shortcut)
        block.shortcut = fold(file, name + ".downsample.0", name + ".downsample.1",
                              {channels, inputs, 1, 1}, stride);
    return block;
}

} // namespace

model_t read_model(const std::string &path) try {
    checkpoint_t file(path);
    model_t model;
    model.stem = fold(file, "conv1", "bn1", {0, 3, 7, 7}, 2);
    int64_t channels = model.stem.dims[0];
    for (int stage = 1; stage <= 4; ++stage)
        for (int index = 0;; ++index) {
            const std::string name = "layer" + std::to_string(stage) + "." + std::to_string(index);
            if (index > 0 && !file.has(name + ".conv1.weight")) break;
            model.blocks.push_back(
                read_block(file, name, channels, stage > 1 && index == 0 ? 2 : 1));
            channels = model.blocks.back().path.back().dims[0];
        }
    tensor_t head = file.take("fc.weight", {0, channels});
    model.head = {head.dims, std::move(head.values), file.take("fc.bias", {head.dims[0]}).values};
    file.finish();
    return model;
} catch (const json::exception &error) {
    reject(path, "not a safetensors header: ", error.what());
}

std::vector<std::string> read_labels(const std::string &path, int64_t classes) try {
    const json table = json::parse(read_file(path)).at("id2label");
    if (int64_t(table.size()) != classes)
        reject(path, "it has ", table.size(), " labels, but the model has ", classes, " classes");
    std::vector<std::string> labels(classes);
    for (int64_t i = 0; i < classes; ++i) table.at(std::to_string(i)).get_to(labels[i]);
    return labels;
} catch (const json::exception &error) {
    reject(path, "not a JSON file with an id2label table: ", error.what());
}

} // namespace classify
