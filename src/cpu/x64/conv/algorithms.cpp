// The first direct algorithm that takes a layer is the one to beat, so its packing serves every
// image size. Fast algorithms come before it where they are allowed and estimate fewer cycles.
#include "cpu/x64/conv/algorithms.hpp"

#include <span>
#include <vector>

#include "common/error.hpp"
#include "cpu/x64/conv/direct/stage.hpp"
#include "cpu/x64/conv/narrow/stage.hpp"
#include "cpu/x64/conv/planar/stage.hpp"
#include "cpu/x64/conv/split/stage.hpp"
#include "cpu/x64/conv/winograd/stage.hpp"
#include "cpu/x64/machine/tuning.hpp"

namespace kiln::impl::x64 {
namespace {

using algorithm_kind_t = conv_algorithm_t::kind_t;

// Of the direct ones, the most special comes first.
constexpr std::array all_algorithms{
    &winograd_algorithm, &paired_algorithm, &split_algorithm,
    &planar_algorithm,   &narrow_algorithm, &dense_algorithm,
};

bool asks_for_winograd(const layer_t &layer) {
    return layer.desc.alg == algorithm::convolution_winograd ||
           layer.desc.alg == algorithm::deconvolution_winograd;
}

// Packed weights show that a fast algorithm was allowed when they were packed. Those of Winograd
// are an exception, since a descriptor names that algorithm.
bool allows(const conv_algorithm_t &fast, const layer_t &layer) {
    const algorithms choice = layer.attributes.algorithms;
    if (choice != algorithms::undef) return choice == algorithms::fast;
    return layer.desc.alg == algorithm::convolution_auto ||
           (fast.kind == algorithm_kind_t::fast && layer.desc.weights.is_packed());
}

const char *refusal_of(const conv_algorithm_t &algorithm, const layer_t &layer,
                       const machine_t &machine) {
    if (asks_for_winograd(layer)) {
        if (algorithm.kind != algorithm_kind_t::winograd) return "Winograd was asked for";
    } else if (algorithm.kind != algorithm_kind_t::direct && !allows(algorithm, layer)) {
        return "the direct algorithm was asked for";
    }
    return algorithm.refusal(layer, machine);
}

struct offer_t {
    const conv_algorithm_t *algorithm;
    estimate_t estimate{};

    bool is_direct() const { return algorithm->kind == algorithm_kind_t::direct; }
};

// Sorts the fast offers, and drops those that do not beat the direct one. Weights that are already
// packed for a fast algorithm settle the matter.
void rank(std::vector<offer_t> &fast, const offer_t *direct, layer_t layer, machine_t machine) {
    layer.problem.mb = 1;
    machine = machine.with_nominal_caches();
    machine.threads = 1;
    for (offer_t &offer : fast) offer.estimate = offer.algorithm->estimate(layer, machine);
    std::ranges::stable_sort(fast, {}, [](const offer_t &offer) { return offer.estimate.cycles; });
    if (direct == nullptr || layer.desc.weights.is_packed()) return;
    const double to_beat = direct->algorithm->estimate(layer, machine).cycles;
    std::erase_if(fast, [&](const offer_t &offer) { return offer.estimate.cycles >= to_beat; });
}

} // namespace

algorithm_choice_t choose_algorithm(const layer_t &layer, const machine_t &machine, int place) {
    std::vector<offer_t> fast, direct;
    std::array<const char *, all_algorithms.size()> refusals{};
    for (size_t i = 0; i < all_algorithms.size(); ++i) {
        const offer_t offer{all_algorithms[i]};
        refusals[i] = refusal_of(*offer.algorithm, layer, machine);
        if (refusals[i] == nullptr) (offer.is_direct() ? direct : fast).push_back(offer);
    }
    if (!fast.empty()) rank(fast, direct.empty() ? nullptr : direct.data(), layer, machine);

    const auto index = size_t(place);
    const auto needs_tiles = [](const offer_t &offer) { return offer.algorithm->needs_tiles; };
    if (std::ranges::any_of(std::span(fast).first(std::min(index + 1, fast.size())), needs_tiles) &&
        !tiles_permitted())
        std::erase_if(fast, needs_tiles);
    if (index < fast.size()) return {fast[index].algorithm, fast[index].estimate.variant};
    if (index - fast.size() < direct.size()) return {direct[index - fast.size()].algorithm, 0};
    supported(place == 0, "no further algorithm takes it");
    std::string reasons;
    for (const char *refusal : refusals)
        if (reasons.find(refusal) == std::string::npos)
            reasons += text(reasons.empty() ? "" : "; ", refusal);
    fail(status::unimplemented, reasons);
}

bool fits_growth(const layer_t &layer, const packing_t &packing) {
    const tensor_t &weights = layer.desc.weights;
    return double(packing.bytes()) <= double(layer.attributes.max_weights_growth) *
                                          double(weights.elements() * size_of(weights.type));
}

double cold_weights_cycles(const machine_t &machine, dim_t bytes) {
    return double(std::max<dim_t>(bytes - machine.last_cache_bytes(), 0)) *
           machine.tuning->memory_cycles;
}

} // namespace kiln::impl::x64
