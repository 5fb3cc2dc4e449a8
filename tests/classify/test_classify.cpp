// examples/classify on narrow ResNets of random weights, against a naive computation.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <random>

#include <nlohmann/json.hpp>
#include <stb_image_write.h>
#include <sys/wait.h>
#include <unistd.h>

#include "file.hpp"
#include "network.hpp"

namespace classify {
namespace {

using values_t = std::vector<float>;

struct planes_t {
    int channels, side;
    values_t values = values_t(size_t(channels) * side * side);

    float &at(int c, int y, int x) { return values[(c * side + y) * side + x]; }
    float padded(int c, int y, int x) const {
        return std::min(y, x) < 0 || std::max(y, x) >= side ? 0 : values[(c * side + y) * side + x];
    }
};

template <typename value_at_t>
planes_t tabulate(int channels, int side, const value_at_t &value_at) {
    planes_t result{channels, side};
    for (int c = 0; c < channels; ++c)
        for (int y = 0; y < side; ++y)
            for (int x = 0; x < side; ++x) result.at(c, y, x) = float(value_at(c, y, x));
    return result;
}

planes_t relu(planes_t x) {
    for (float &value : x.values) value = std::max(value, 0.F);
    return x;
}

// Draws each layer's parameters as it runs an image through it.
class random_resnet_t {
public:
    static constexpr int classes = 7;
    enum kind_t { basic, bottleneck };

    random_resnet_t(kind_t kind, const image_t &image) {
        const planes_t stem = relu(layer({3, image_side, image}, "conv1", "bn1", 4, 7, 2));
        planes_t x = tabulate(stem.channels, stem.side / 2, [&](int c, int row, int column) {
            float most = 0;
            for (int i = 0; i < 9; ++i)
                most = std::max(most, stem.padded(c, 2 * row + i / 3 - 1, 2 * column + i % 3 - 1));
            return most;
        });
        for (int stage = 1; stage <= 4; ++stage)
            for (int index = 0; index < 2; ++index)
                x = block(kind, x, "layer" + std::to_string(stage) + "." + std::to_string(index),
                          4 * stage, stage > 1 && index == 0 ? 2 : 1);
        const values_t weights = draw("fc.weight", {classes, x.channels}, -1, 1);
        logits = draw("fc.bias", {classes}, -1, 1);
        const int pixels = x.side * x.side;
        for (int n = 0; n < classes; ++n)
            for (int i = 0; i < x.channels * pixels; ++i)
                logits[n] += weights[n * x.channels + i / pixels] * x.values[i] / float(pixels);
    }

    std::string safetensors() const {
        const std::string text = header.dump();
        const uint64_t length = text.size();
        return std::string(reinterpret_cast<const char *>(&length), sizeof(length)) + text + data;
    }

    nlohmann::json header;
    std::string data;
    values_t logits;

private:
    values_t draw(const std::string &name, const std::vector<int> &dims, float low, float high) {
        values_t values(std::accumulate(dims.begin(), dims.end(), 1, std::multiplies()));
        for (float &value : values) value = std::uniform_real_distribution(low, high)(random_);
        const size_t begin = data.size();
        data.append(reinterpret_cast<const char *>(values.data()), values.size() * sizeof(float));
        header[name] = {{"dtype", "F32"}, {"shape", dims}, {"data_offsets", {begin, data.size()}}};
        return values;
    }

    planes_t layer(const planes_t &in, const std::string &name, const std::string &norm,
                   int outputs, int kernel, int stride) {
        const float bound = std::sqrt(3.F / float(in.channels * kernel * kernel));
        const values_t weights =
            draw(name + ".weight", {outputs, in.channels, kernel, kernel}, -bound, bound);
        const values_t scale = draw(norm + ".weight", {outputs}, 0.5F, 1.5F),
                       shift = draw(norm + ".bias", {outputs}, -0.2F, 0.2F),
                       mean = draw(norm + ".running_mean", {outputs}, -0.2F, 0.2F),
                       variance = draw(norm + ".running_var", {outputs}, 0.5F, 1.5F);
        return tabulate(outputs, in.side / stride, [&](int n, int y, int x) {
            const float *weight = &weights[n * in.channels * kernel * kernel];
            double sum = 0;
            for (int c = 0; c < in.channels; ++c)
                for (int dy = -kernel / 2; dy <= kernel / 2; ++dy)
                    for (int dx = -kernel / 2; dx <= kernel / 2; ++dx)
                        sum += *weight++ * in.padded(c, y * stride + dy, x * stride + dx);
            return (sum - mean[n]) / std::sqrt(variance[n] + 1e-5) * scale[n] + shift[n];
        });
    }

    planes_t block(kind_t kind, const planes_t &in, const std::string &name, int width,
                   int stride) {
        const auto step = [&](const planes_t &x, char number, int outputs, int kernel, int by) {
            return layer(x, name + ".conv" + number, name + ".bn" + number, outputs, kernel, by);
        };
        planes_t path =
            relu(kind == basic ? step(in, '1', width, 3, stride) : step(in, '1', width, 1, 1));
        path = step(path, '2', width, 3, kind == basic ? 1 : stride);
        if (kind == bottleneck) path = step(relu(path), '3', 2 * width, 1, 1);
        const planes_t shortcut = path.channels == in.channels
                                      ? in
                                      : layer(in, name + ".downsample.0", name + ".downsample.1",
                                              path.channels, 1, stride);
        std::ranges::transform(path.values, shortcut.values, path.values.begin(), std::plus());
        return relu(path);
    }

    std::mt19937 random_{1};
};

class classify_example : public testing::Test {
protected:
    static constexpr int width = 300, height = 200;

    // Red rises to the right and green downwards, and blue is noise.
    classify_example() {
        std::filesystem::create_directories(folder);
        std::mt19937 random(2);
        for (int y = 0; y < height; ++y)
            for (int x = 0; x < width; ++x)
                scene.insert(scene.end(), {uint8_t(x / 2), uint8_t(y), uint8_t(random())});
        stbi_write_png(png.c_str(), width, height, 3, scene.data(), 0);
        stbi_write_jpg(jpeg.c_str(), width, height, 3, scene.data(), 100);
    }
    ~classify_example() override { std::filesystem::remove_all(folder); }

    std::string write(const std::string &name, const std::string &bytes) const {
        std::ofstream(folder + name, std::ios::binary) << bytes;
        return folder + name;
    }

    // Whether the program ends with this status, having printed this phrase.
    static testing::AssertionResult ends(const std::string &arguments, int status,
                                         const std::string &phrase) {
        FILE *pipe = popen(("'" CLASSIFY_PROGRAM "' 2>&1 " + arguments).c_str(), "r");
        std::string output;
        for (int c = 0; (c = std::fgetc(pipe)) != EOF;) output += char(c);
        const int result = pclose(pipe);
        if (WIFEXITED(result) && WEXITSTATUS(result) == status &&
            output.find(phrase) != output.npos)
            return testing::AssertionSuccess();
        return testing::AssertionFailure() << "wait status " << result << ": " << output;
    }

    std::vector<uint8_t> scene;
    const std::string folder =
        testing::TempDir() + "kiln_classify_" + std::to_string(getpid()) + "/";
    const std::string png = folder + "image.png", jpeg = folder + "image.jpg";
};

TEST_F(classify_example, crops_the_centre_of_an_image_and_normalizes_it) {
    for (const std::string &path : {png, jpeg}) {
        const planes_t image{3, image_side, read_image(path)};
        for (const auto &[y, x] : {std::pair{0, 0}, {10, 223}, {223, 100}}) {
            // The square has a side of 190, and its corner at (5, 55).
            const auto source = [](int i) { return (i + 0.5) * 190 / image_side - 0.5; };
            EXPECT_NEAR((image.padded(0, y, x) * 0.229 + 0.485) * 255, (55 + source(x)) / 2, 2.5);
            EXPECT_NEAR((image.padded(1, y, x) * 0.224 + 0.456) * 255, 5 + source(y), 2.5);
        }
    }
}

// A directory of two entries, the second of which is the orientation.
std::string exif_with(char tag, bool little_endian) {
    using namespace std::string_literals;
    return little_endian
               ? "II*\0\10\0\0\0\2\0\0\1\3\0\1\0\0\0\6\0\0\0\22\1\3\0\1\0\0\0"s + tag + "\0\0\0"s
               : "MM\0*\0\0\0\10\0\2\1\0\0\3\0\0\0\1\0\6\0\0\1\22\0\3\0\0\0\1\0"s + tag + "\0\0"s;
}

// After the JFIF segment, and another of the same marker that is not Exif.
std::string jpeg_with(std::string file, const std::string &exif) {
    using namespace std::string_literals;
    return file.insert(20,
                       "\xff\xe1\0\6XMP \xff\xe1\0"s + char(exif.size() + 8) + "Exif\0\0"s + exif);
}

// After the header. stb does not read checksums.
std::string png_with(std::string file, const std::string &exif) {
    using namespace std::string_literals;
    return file.insert(33, "\0\0\0"s + char(exif.size()) + "eXIf" + exif + "sum!");
}

TEST_F(classify_example, turns_an_image_upright_from_each_exif_orientation) {
    // For each tag, the sides of the scene that the first stored row and column show.
    const char *const sides[] = {"TL", "TR", "BR", "BL", "LT", "RT", "RB", "LB"};
    const image_t upright = read_image(png);
    for (char tag = 1; tag <= 8; ++tag) {
        const std::string_view side = sides[tag - 1];
        const bool on_its_side = side[0] == 'L' || side[0] == 'R';
        const int columns = on_its_side ? height : width, rows = on_its_side ? width : height;
        std::vector<uint8_t> stored;
        for (int i = 0; i < rows * columns; ++i) {
            int x = on_its_side ? i / columns : i % columns,
                y = on_its_side ? i % columns : i / columns;
            if (side.find('R') != side.npos) x = width - 1 - x;
            if (side.find('B') != side.npos) y = height - 1 - y;
            std::copy_n(&scene[(y * width + x) * 3], 3, std::back_inserter(stored));
        }
        stbi_write_png(png.c_str(), columns, rows, 3, stored.data(), 0);
        stbi_write_jpg(jpeg.c_str(), columns, rows, 3, stored.data(), 100);
        const std::string exif = exif_with(tag, tag % 3 == 0);
        EXPECT_TRUE(read_image(write("turned", png_with(read_file(png), exif))) == upright) << +tag;
        const image_t lossy = read_image(write("turned", jpeg_with(read_file(jpeg), exif)));
        EXPECT_TRUE(std::ranges::equal(lossy, upright, [](float a, float b) {
            return std::abs(a - b) < 0.15;
        })) << +tag;
    }
}

TEST_F(classify_example, takes_an_image_with_damaged_exif_data_as_it_is_stored) {
    const image_t stored = read_image(jpeg);
    for (const std::string &exif : {exif_with(9, true), exif_with(6, false).substr(0, 27),
                                    exif_with(6, true).replace(4, 4, 4, '\xff'), std::string()})
        EXPECT_TRUE(read_image(write("bad", jpeg_with(read_file(jpeg), exif))) == stored);
}

TEST_F(classify_example, gives_the_logits_of_a_naive_computation_in_each_precision) {
    const std::array images{read_image(png)};
    for (const auto kind : {random_resnet_t::basic, random_resnet_t::bottleneck}) {
        const random_resnet_t resnet(kind, images[0]);
        const model_t model = read_model(write("model", resnet.safetensors()));
        const auto [low, high] = std::ranges::minmax(resnet.logits);
        for (const auto &[precision, share] :
             {std::pair{"f32", 1e-4}, {"bf16", 0.02}, {"int8", 0.03}}) {
            network_t network = make_network(model, precision, images);
            network.run(read_image(jpeg)); // leaves other values in the buffers
            const std::span logits = network.run(images[0]);
            ASSERT_EQ(logits.size(), resnet.logits.size());
            for (size_t i = 0; i < logits.size(); ++i)
                EXPECT_NEAR(logits[i], resnet.logits[i], share * (high - low)) << precision;
        }
    }
}

TEST_F(classify_example, prints_the_likeliest_label_with_its_probability) {
    const random_resnet_t resnet(random_resnet_t::basic, read_image(png));
    const auto best = std::ranges::max_element(resnet.logits);
    double total = 0;
    for (const float logit : resnet.logits) total += std::exp(logit - *best);
    std::array<char, 16> percent{};
    std::snprintf(percent.data(), percent.size(), "%.1f%%  ", 100 / total);
    const std::string top = std::to_string(best - resnet.logits.begin());
    const std::string files = write("model", resnet.safetensors()) + " " + png;
    EXPECT_TRUE(ends(files + " | head -n 1", 0, percent.data() + ("class " + top)));

    nlohmann::json labels;
    for (int i = 0; i < random_resnet_t::classes; ++i)
        labels["id2label"][std::to_string(i)] = "name " + std::to_string(i);
    write("labels.json", labels.dump());
    EXPECT_TRUE(ends(files + " | head -n 1", 0, percent.data() + ("name " + top)));
    EXPECT_TRUE(ends("--precision=int8 --calibrate=" + jpeg + " " + files, 0, " ms, the median"));
}

TEST_F(classify_example, names_what_is_wrong_with_a_file_or_an_option) {
    const random_resnet_t resnet(random_resnet_t::basic, read_image(png));
    const std::string whole = resnet.safetensors(), model = write("model", whole);
    const auto changed = [&](const auto &change) {
        random_resnet_t copy = resnet;
        change(copy);
        return copy.safetensors();
    };
    const auto with = [&](const char *tensor, const char *field, const nlohmann::json &value) {
        return changed([&](random_resnet_t &r) { r.header[tensor][field] = value; });
    };
    const std::pair<std::string, const char *> models[] = {
        {"", "bad: the file is empty"},
        {read_file(png), "bad: not a safetensors file"},
        {whole.substr(0, 100), "truncated: the header"},
        {whole.substr(0, whole.size() - 1), "truncated: fc.bias"},
        {std::string(whole).replace(9, 1, "?"), "not a safetensors header"},
        {changed([](auto &r) { r.header.erase("conv1.weight"); }), "no tensor conv1.weight"},
        {changed([](auto &r) { r.data.replace(0, 4, 4, '\xff'); }), "holds an infinity or NaN"},
        {with("layer1.0.se.fc1.weight", "dtype", "F32"), "it also has layer1.0.se.fc1.weight"},
        {with("fc.bias", "dtype", "F16"), "only F32"},
        {with("conv1.weight", "shape", {4, 3, 3, 3}), "has the shape [4,3,3,3]"},
        {with("fc.bias", "data_offsets", {28, 0}), "do not fit its shape"}};
    for (const auto &[bytes, phrase] : models)
        EXPECT_TRUE(ends(write("bad", bytes) + " " + png, 1, phrase));

    for (const std::string &image : {read_file(png), read_file(jpeg)})
        EXPECT_TRUE(ends(model + " " + write("bad", image.substr(0, 5000)), 1, "bad: truncated"));
    EXPECT_TRUE(ends(model + " " + model, 1, "neither a JPEG nor a PNG"));
    EXPECT_TRUE(ends(folder + "none " + png, 1, "none: No such file"));
    const std::string files = " " + model + " " + png;
    EXPECT_TRUE(ends("--labels=" + png + files, 1, "id2label"));
    EXPECT_TRUE(ends("--labels=" + write("bad", R"({"id2label":{}})") + files, 1, "has 0 labels"));
    EXPECT_TRUE(ends("--precision=f64" + files, 1, "but is f64"));
    EXPECT_TRUE(ends(model, 2, "usage"));
}

} // namespace
} // namespace classify
