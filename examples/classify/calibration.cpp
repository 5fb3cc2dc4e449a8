// Chooses each activation's range. A few outliers would stretch the full range and leave few steps
// for all other values, so the range is the one with the least squared error.
#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "network.hpp"

namespace classify {
namespace {

constexpr float highest_code = 255;

class histogram_t {
public:
    // The first pass over the images finds the range, which always holds zero.
    void widen(std::span<const float> values) {
        const auto [low, high] = std::ranges::minmax(values);
        low_ = std::min(low_, low);
        high_ = std::max(high_, high);
    }

    // The second counts. Zero is exact in any range, and most outputs of a ReLU are zero.
    void count(std::span<const float> values) {
        for (const float value : values)
            if (std::abs(value) > 0) ++counts_[std::lround((value - low_) / width())];
    }

    quantization_t fit() const {
        quantization_t best = clipped(1);
        for (int percent = 98; percent >= 10; percent -= 2) {
            const quantization_t candidate = clipped(float(percent) / 100);
            if (error(candidate) < error(best)) best = candidate;
        }
        return best;
    }

private:
    float width() const { return (high_ - low_) / float(counts_.size() - 1); }

    quantization_t clipped(float share) const {
        const float scale = (high_ - low_) / highest_code;
        return {share * scale, int32_t(std::lround(-low_ / scale))};
    }

    // Rounding adds noise of scale² / 12 within the range, and values outside move to its ends.
    double error(quantization_t q) const {
        double sum = 0;
        for (size_t bin = 0; bin < counts_.size(); ++bin) {
            const float code = (low_ + float(bin) * width()) / q.scale + float(q.zero_point);
            const double excess = code - std::clamp(code, 0.F, highest_code);
            sum += double(counts_[bin]) * (excess * excess + 1.0 / 12);
        }
        return sum * q.scale * q.scale;
    }

    float low_ = 0, high_ = 1e-6F;
    std::vector<int64_t> counts_ = std::vector<int64_t>(1024);
};

} // namespace

std::vector<quantization_t> calibrate(const model_t &model, std::span<const image_t> images) {
    network_t network(model, kiln::memory::data_type::f32);
    std::vector<histogram_t> histograms;
    for (const auto pass : {&histogram_t::widen, &histogram_t::count})
        for (const image_t &image : images)
            network.run(image, [&](size_t step, const kiln::memory &output) {
                const std::span values(output.map_data<const float>(),
                                       output.get_desc().get_size() / sizeof(float));
                if (!std::ranges::all_of(values, [](float v) { return std::isfinite(v); }))
                    throw std::runtime_error("the model gives an infinity or NaN");
                if (step == histograms.size()) histograms.emplace_back();
                (histograms[step].*pass)(values);
            });
    std::vector<quantization_t> result(histograms.size());
    std::ranges::transform(histograms, result.begin(), &histogram_t::fit);
    return result;
}

} // namespace classify
