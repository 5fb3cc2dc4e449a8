// Trains a small all-convolutional network on Fashion-MNIST, quantizes it to int8, and prints the
// test accuracy of both.
//
//     train_and_quantize [steps [folder of the data set]]
#include <array>
#include <charconv>
#include <chrono>
#include <cstdio>
#include <numeric>

#include "dataset.hpp"
#include "network.hpp"

namespace {

constexpr int batch = 100, default_steps = 1200, calibration_batches = 10, progress_lines = 12;
constexpr float peak_rate = 4e-3F, pixel_scale = 1.F / 255;

// Channels, kernel, stride, padding. The image shrinks from 28 to 14, 14, 7, 4 and 1.
constexpr layer_shape shapes[] = {
    {32, 5, 2, 2}, {32, 3, 1, 1}, {64, 3, 2, 1}, {64, 3, 2, 1}, {classes, 4, 1, 0, false}};

memory image_batch(const kiln::engine &engine, type of) {
    return {{{batch, 1, image_side, image_side}, of, tag::nhwc}, engine};
}

// The share of the test images that `classify`, given the first of a batch, scores highest in their
// own class.
template <typename classify_t>
double accuracy(const dataset &test, const classify_t &classify) {
    int right = 0, seen = 0;
    for (; seen + batch <= test.size(); seen += batch) {
        const std::span<const float> scores = classify(seen);
        for (int i = 0; i < batch; ++i) {
            const auto own = scores.subspan(size_t(i) * classes, classes);
            right += std::ranges::max_element(own) - own.begin() == test.labels[seen + i];
        }
    }
    return double(right) / seen;
}

// Softmax cross-entropy of one image, and its share of the batch's gradient.
float loss_of(const float *scores, int label, float *gradient) {
    const float top = *std::max_element(scores, scores + classes);
    float total = 0;
    for (int c = 0; c < classes; ++c) total += gradient[c] = std::exp(scores[c] - top);
    for (int c = 0; c < classes; ++c)
        gradient[c] = (gradient[c] / total - float(c == label)) / batch;
    return std::log(total) + top - scores[label];
}

class network {
public:
    std::vector<layer> layers;

    network(kiln::stream &stream, std::mt19937 &random) : stream_(stream) {
        memory src = image_batch(stream.get_engine(), type::f32), diff_src;
        for (const layer_shape &shape : shapes) {
            const layer &added = layers.emplace_back(shape, src, diff_src, random);
            src = added.dst;
            diff_src = added.diff_dst;
        }
    }

    std::span<const float> classify(const dataset &data, std::span<const int> images) {
        float *to = values(layers.front().src).data();
        for (const int image : images)
            to = std::transform(data.image(image), data.image(image) + image_pixels, to,
                                [](uint8_t pixel) { return float(pixel) * pixel_scale; });
        for (layer &each : layers) each.forward(stream_);
        return values(layers.back().dst);
    }

    std::span<const float> classify(const dataset &data, int first) {
        std::array<int, batch> images{};
        std::iota(images.begin(), images.end(), first);
        return classify(data, images);
    }

    // One step of Adam, counted from 1. Returns the mean loss.
    float learn(const dataset &data, std::span<const int> images, float rate, int step) {
        const std::span<const float> scores = classify(data, images);
        const std::span<float> gradient = values(layers.back().diff_dst);
        float loss = 0;
        for (size_t i = 0; i < batch; ++i)
            loss += loss_of(&scores[i * classes], data.labels[images[i]], &gradient[i * classes]);
        for (auto each = layers.rbegin(); each != layers.rend(); ++each) {
            each->backward(stream_);
            each->weights.update(rate, step);
            each->bias.update(rate, step);
        }
        return loss / batch;
    }

private:
    kiln::stream &stream_;
};

void train(network &net, const dataset &data, int steps, std::mt19937 &random) {
    const auto start = std::chrono::steady_clock::now();
    std::vector<int> order(data.size());
    std::iota(order.begin(), order.end(), 0);
    const int steps_per_epoch = data.size() / batch;
    float loss = 0;
    for (int step = 0, reported = 0; step < steps;) {
        if (step % steps_per_epoch == 0) std::ranges::shuffle(order, random);
        const auto images = std::span(order).subspan(size_t(step % steps_per_epoch) * batch, batch);
        // The rate rises for the first tenth of the steps, and then falls to zero.
        const float done = (float(step) + 0.5F) / float(steps);
        const float rate = peak_rate * std::min(done / 0.1F, (1 - done) / 0.9F);
        loss += net.learn(data, images, rate, ++step);
        if (step - reported < steps / progress_lines && step < steps) continue;
        const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
        std::printf("step %5d of %d   loss %.3f   %5.1f s\n", step, steps,
                    loss / float(step - reported), elapsed.count());
        std::fflush(stdout);
        loss = 0;
        reported = step;
    }
}

// Each activation's scale comes from the largest value that some training images give it.
std::vector<quantized_layer> quantize(kiln::stream &stream, network &net, const dataset &data,
                                      memory src) {
    std::vector<float> largest(net.layers.size(), 1e-12F);
    for (int first = 0; first < calibration_batches * batch && first + batch <= data.size();
         first += batch) {
        net.classify(data, first);
        for (size_t i = 0; i < largest.size(); ++i)
            largest[i] = std::max(largest[i], std::ranges::max(values(net.layers[i].dst)));
    }
    std::vector<quantized_layer> layers;
    float src_scale = pixel_scale;
    for (size_t i = 0; i < largest.size(); ++i) {
        const float dst_scale = net.layers[i].shape.has_relu ? largest[i] / 255 : 1;
        src = layers.emplace_back(stream, net.layers[i], src, src_scale, dst_scale).dst;
        src_scale = dst_scale;
    }
    return layers;
}

int parse_steps(std::string_view text) {
    int steps = 0;
    const char *const end = text.data() + text.size();
    if (std::from_chars(text.data(), end, steps).ptr != end || steps < 1)
        throw std::runtime_error("steps must be a positive number, not '" + std::string(text) +
                                 "'");
    return steps;
}

void run(int steps, const std::string &folder) {
    const dataset training(folder + "/train"), test(folder + "/t10k");
    if (std::min(training.size(), test.size()) < batch)
        throw std::runtime_error(folder + " must have at least " + std::to_string(batch) +
                                 " images in each set");
    const kiln::engine engine(kiln::engine::kind::cpu, 0);
    kiln::stream stream(engine);
    std::mt19937 random(1);

    network net(stream, random);
    train(net, training, steps, random);
    const double in_f32 = accuracy(test, [&](int first) { return net.classify(test, first); });
    std::printf("f32 test accuracy:  %.2f%%\n", 100 * in_f32);

    const memory images = image_batch(engine, type::u8);
    const std::vector<quantized_layer> layers = quantize(stream, net, training, images);
    const double in_int8 = accuracy(test, [&](int first) {
        std::copy_n(test.image(first), batch * image_pixels, values<uint8_t>(images).begin());
        for (const quantized_layer &each : layers) each.forward(stream);
        return values(layers.back().dst);
    });
    std::printf("int8 test accuracy: %.2f%%\n", 100 * in_int8);
}

} // namespace

int main(int argc, char **argv) {
    try {
        if (argc > 3)
            throw std::runtime_error("expected at most the steps and the folder of the data set");
        run(argc > 1 ? parse_steps(argv[1]) : default_steps,
            argc > 2 ? argv[2] : "/usr/share/datasets/fashion-mnist");
    } catch (const std::exception &error) {
        std::fprintf(stderr, "train_and_quantize: %s\n", error.what());
        return 1;
    }
}
