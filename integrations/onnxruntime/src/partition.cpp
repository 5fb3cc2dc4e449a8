// The model runs in turns: the other providers have the even ones, and kiln the odd ones. The
// others' nodes run as early as they can, and kiln's as late, which makes few regions and keeps
// weights and their dequantization beside the layers that read them.
#include "partition.hpp"

#include <map>
#include <set>
#include <unordered_map>

#include "translation.hpp"

namespace kiln::onnx {
namespace {

// The graph reads an input's values when it plans only if there are no more than these.
constexpr int64_t most_size_elements = 64;

struct place_t {
    Ort::ConstNode node;
    std::string op{};
    std::vector<place_t *> producers{}, consumers{};
    std::string refusal{}; // empty while kiln takes it
    bool multiplies = false;
    bool is_constant = false;
    // Whether the graph can compute it when it plans, from sizes and from a few numbers.
    bool follows_from_sizes = false;
    int turn = 0;

    bool is_taken() const { return refusal.empty(); }
};

bool is_short(Ort::ConstValueInfo value) {
    const auto dims = dims_of(value);
    if (!dims) return false;
    int64_t elements = 1;
    for (const int64_t size : *dims) {
        if (size < 0 || size > most_size_elements) return false;
        if ((elements *= size) > most_size_elements) return false;
    }
    return true;
}

class partitioner_t {
public:
    explicit partitioner_t(Ort::ConstGraph model) : is_nested_(model.GetParentNode() != nullptr) {
        for (const Ort::ConstNode &node : model.GetNodes())
            places_.push_back({.node = node, .op = node.GetOperatorType()});
        for (place_t &place : places_) {
            link(place);
            try_to_take(place);
        }
        leave_what_only_others_read();
        take_turns();
        leave_regions_without_gain();
    }

    partition_t result() const {
        partition_t parts;
        std::map<int, std::vector<const OrtNode *>> regions;
        for (const place_t &place : places_)
            if (place.is_taken())
                regions[place.turn].push_back(place.node);
            else
                parts.left.emplace_back(place.node, place.refusal);
        for (auto &[turn, nodes] : regions) parts.regions.push_back(std::move(nodes));
        return parts;
    }

private:
    place_t *producer_of(Ort::ConstValueInfo value) const {
        const auto found = producers_.find(value.GetName());
        return found != producers_.end() ? found->second : nullptr;
    }

    // ONNX Runtime lists the nodes with producers before their consumers.
    void link(place_t &place) {
        place.is_constant = true;
        for (const auto &inputs : {place.node.GetInputs(), place.node.GetImplicitInputs()})
            for (const Ort::ConstValueInfo &input : inputs) {
                if (input == nullptr || input.IsConstantInitializer()) continue;
                place_t *const producer = producer_of(input);
                place.is_constant &= producer != nullptr && producer->is_constant;
                if (producer == nullptr) continue;
                place.producers.push_back(producer);
                producer->consumers.push_back(&place);
            }
        for (const Ort::ConstValueInfo &output : place.node.GetOutputs())
            if (output != nullptr) producers_[output.GetName()] = &place;
    }

    void try_to_take(place_t &place) {
        if (!place.node.GetEpName().empty()) {
            place.refusal = "another provider has it";
            return;
        }
        try {
            builder_t trial(builder_t::purpose_t::trial);
            const translated_t translated = translate(place.node, trial);
            place.multiplies = translated.multiplies;
            // A region knows all its sizes before it runs, so one that data decide is an input.
            for (const Ort::ConstValueInfo &sizes : translated.sizes)
                if (place_t *from = producer_of(sizes);
                    from != nullptr && from->is_taken() && !from->follows_from_sizes)
                    from->refusal = "it computes sizes from data";
            place.follows_from_sizes = follows_from_sizes(place);
        } catch (const kiln::error &refusal) {
            place.refusal = refusal.what();
        }
    }

    bool follows_from_sizes(const place_t &place) const {
        if (place.op == "Shape") return true;
        const Ort::ConstValueInfo output = place.node.GetOutputs()[0];
        // Exporters use a list of ones as long as a shape, to spell `expand`.
        const bool may_be_long = place.op == "Range" || place.op == "Expand" ||
                                 (place.op == "ConstantOfShape" && rank_of(output) != 1);
        if (may_be_long && !is_short(output)) return false;
        return std::ranges::all_of(place.node.GetInputs(), [&](Ort::ConstValueInfo input) {
            if (input == nullptr || input.IsConstantInitializer()) return true;
            const place_t *from = producer_of(input);
            return from != nullptr && from->is_taken() ? from->follows_from_sizes : is_short(input);
        });
    }

    // The CPU provider packs constant weights once, and fuses DequantizeLinear into its consumer.
    void leave_what_only_others_read() {
        for (auto place = places_.rbegin(); place != places_.rend(); ++place) {
            const bool prepares = place->is_constant || place->op == "DequantizeLinear";
            if (place->is_taken() && prepares && !place->consumers.empty() &&
                std::ranges::none_of(place->consumers, &place_t::is_taken))
                place->refusal = "it prepares an operand of another provider's node";
        }
    }

    void take_turns() {
        int last = 1;
        for (place_t &place : places_) {
            for (const place_t *from : place.producers)
                place.turn = std::max(place.turn, from->turn);
            if ((place.turn % 2 == 1) != place.is_taken()) place.turn++;
            if (place.is_taken()) last = std::max(last, place.turn);
        }
        for (auto place = places_.rbegin(); place != places_.rend(); ++place) {
            if (!place->is_taken()) continue;
            place->turn = last;
            for (const place_t *to : place->consumers)
                place->turn = std::min(place->turn, to->is_taken() ? to->turn : to->turn - 1);
        }
        // A tensor's sizes are cheaper to pass on than the tensor.
        for (place_t &place : places_)
            if (place.op == "Shape" && place.is_taken() && !place.producers.empty() &&
                place.producers[0]->is_taken())
                place.turn = place.producers[0]->turn;
    }

    // Entering and leaving a region costs copies, which only its products pay for. A model that is
    // taken whole has no such borders.
    void leave_regions_without_gain() {
        if (!is_nested_ && std::ranges::all_of(places_, &place_t::is_taken)) return;
        std::set<int> gaining;
        for (const place_t &place : places_)
            if (place.is_taken() && place.multiplies) gaining.insert(place.turn);
        for (place_t &place : places_)
            if (place.is_taken() && !gaining.contains(place.turn))
                place.refusal = "its region would have no convolution or matrix product";
    }

    bool is_nested_;
    std::vector<place_t> places_;
    std::unordered_map<std::string, place_t *> producers_;
};

} // namespace

partition_t partition(Ort::ConstGraph model) { return partitioner_t(model).result(); }

} // namespace kiln::onnx
