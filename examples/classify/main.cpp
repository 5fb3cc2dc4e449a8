// Names what a photograph shows, with a pretrained ResNet.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <numeric>
#include <stdexcept>

#include <getopt.h>

#include "network.hpp"

namespace {

using namespace classify;

constexpr const char *usage = R"(usage: classify [OPTIONS] MODEL.safetensors IMAGE

Prints the five likeliest classes of a JPEG or PNG, and the network's latency.
scripts/get-resnet downloads a model and its labels.

  --precision=f32|bf16|int8  the default is f32
  --calibrate=IMAGE          sets int8's ranges; repeat it for more. The default is IMAGE itself
  --labels=FILE              JSON with an id2label table. The default is labels.json beside
                             the model, and without one the classes are numbered
)";

struct options_t {
    std::string model, image, labels, precision = "f32";
    std::vector<std::string> calibration;
};

std::vector<std::string> labels_of(const options_t &options, int64_t classes) {
    if (!options.labels.empty()) return read_labels(options.labels, classes);
    const auto beside = std::filesystem::path(options.model).replace_filename("labels.json");
    if (std::filesystem::exists(beside)) return read_labels(beside, classes);
    std::vector<std::string> numbers(classes);
    for (int64_t i = 0; i < classes; ++i) numbers[i] = "class " + std::to_string(i);
    return numbers;
}

void print_top_five(const std::vector<float> &shares, const std::vector<std::string> &labels) {
    std::vector<size_t> order(shares.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](size_t i) { return shares[i]; });
    order.resize(std::min<size_t>(order.size(), 5));
    for (const size_t i : order) std::printf("%5.1f%%  %s\n", 100 * shares[i], labels[i].c_str());
}

void print_latency(network_t &network, const image_t &image, const std::string &precision) {
    using clock = std::chrono::steady_clock;
    std::vector<double> times;
    for (double total = 0; times.size() < 21 && total < 1000; total += times.back()) {
        const auto start = clock::now();
        network.run(image);
        times.push_back(std::chrono::duration<double, std::milli>(clock::now() - start).count());
    }
    std::ranges::sort(times);
    std::printf("%s: %.2f ms, the median of %zu runs\n", precision.c_str(), times[times.size() / 2],
                times.size());
}

void classify_image(const options_t &options) {
    if (!options.calibration.empty() && options.precision != "int8")
        throw std::invalid_argument("--calibrate needs --precision=int8");
    const model_t model = read_model(options.model);
    const std::vector<std::string> labels = labels_of(options, model.classes());
    const image_t image = read_image(options.image);
    std::vector<image_t> calibration(options.calibration.size());
    std::ranges::transform(options.calibration, calibration.begin(), read_image);
    if (calibration.empty()) calibration.push_back(image);

    network_t network = make_network(model, options.precision, calibration);
    print_top_five(softmax(network.run(image)), labels);
    print_latency(network, image, options.precision);
}

} // namespace

int main(int argc, char **argv) try {
    const option known[] = {{"precision", required_argument, nullptr, 'p'},
                            {"calibrate", required_argument, nullptr, 'c'},
                            {"labels", required_argument, nullptr, 'l'},
                            {"help", no_argument, nullptr, 'h'},
                            {}};
    const auto show_usage = [](int status) {
        std::fputs(usage, status == 0 ? stdout : stderr);
        return status;
    };
    options_t options;
    for (int key = 0; (key = getopt_long(argc, argv, "h", known, nullptr)) != -1;) {
        switch (key) {
        case 'p': options.precision = optarg; break;
        case 'c': options.calibration.emplace_back(optarg); break;
        case 'l': options.labels = optarg; break;
        default: return show_usage(key == 'h' ? 0 : 2);
        }
    }
    if (argc - optind != 2) return show_usage(2);
    options.model = argv[optind];
    options.image = argv[optind + 1];
    classify_image(options);
    return 0;
} catch (const std::exception &failure) {
    std::fprintf(stderr, "classify: %s\n", failure.what());
    return 1;
}
