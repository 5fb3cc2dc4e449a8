// What an algorithm of convolution gives the driver. A stage is one algorithm, planned for one
// layer. It starts no threads and looks up no argument: the driver hands each thread its operands.
#pragma once

#include <functional>
#include <memory>

#include "common/runtime/claims.hpp"
#include "cpu/x64/conv/slab.hpp"
#include "cpu/x64/conv/weights.hpp"
#include "cpu/x64/copy/stager.hpp"
#include "cpu/x64/injectors/output.hpp"
#include "cpu/x64/machine/machine.hpp"

namespace kiln::impl::x64 {

// A convolution, deconvolution or the backward-data of either, as the algorithms see it.
struct layer_t {
    forward_problem_t problem;
    const conv_desc_t &desc; // only its weights may still be `any`
    const attributes_t &attributes;

    // Where every tensor has its image rows one after another, a 1×1 convolution becomes one long
    // row, which can be cut anywhere.
    forward_problem_t merged_problem() const;

    // The way to dst from sums of this type.
    output_conf_t output(cpu_isa isa, data_type_t sums) const {
        return {isa, {written_tensor(desc), problem.dst_argument, sums, desc.bias}, attributes};
    }
};

// What one thread of one execution works on.
struct stage_operands_t {
    located_view_t src;
    const int32_t *src_zero_points, *weights_zero_points; // null if none; maybe not aligned
    weights_reader_t &weights;
    output_t::writer_t &dst;
    char *scratch; // this thread's own, for the bookings in stage_plan_t::scratchpad
};

// The part of each algorithm's conf that the driver reads.
struct stage_conf_t {
    cpu_isa isa = cpu_isa::avx2; // of the kernels
    forward_problem_t problem;
    weights_conf_t weights;
    output_conf_t output;
    work_grid_t grid;
};

// Holds the kernels. It is immutable, and its conf outlives it.
class stage_t {
public:
    explicit stage_t(const stage_conf_t &conf)
        : conf(conf), packer(conf.weights.make_packer(conf.isa)), output(conf.output) {}
    stage_t(const stage_t &) = delete;
    stage_t &operator=(const stage_t &) = delete;
    virtual ~stage_t() = default;

    // Computes the units of the grid that this thread can claim.
    virtual void run(claims_t &claims, const stage_operands_t &operands) const = 0;
    // The values of the weights may suit another stage, which gives the same results.
    virtual const stage_t &for_weights(const char * /*weights*/) const { return *this; }

    const stage_conf_t &conf;
    const weights_packer_t packer;
    const output_t output;
};

struct stage_plan_t {
    const char *family = ""; // the implementation's name, before the ISA
    std::shared_ptr<const stage_conf_t> conf;
    int threads = 1;         // the most that the stage, or one that it hands over to, uses
    scratchpad_t scratchpad; // of one thread
    std::function<std::string()> details;
    std::function<std::unique_ptr<stage_t>()> instantiate;
};

// The plan of a stage that is constructed from its conf, and has a describe(conf).
template <typename derived_t, typename conf_t>
stage_plan_t make_stage_plan(const char *family, conf_t given, const scratchpad_t &scratchpad) {
    const auto conf = std::make_shared<const conf_t>(std::move(given));
    return {.family = family,
            .conf = conf,
            .threads = conf->grid.threads,
            .scratchpad = scratchpad,
            .details = [conf] { return describe(*conf); },
            .instantiate = [conf] { return std::make_unique<derived_t>(*conf); }};
}

struct estimate_t {
    double cycles = 0;
    dim_t variant = 0; // the algorithm's own name for the form of it that takes those cycles
};

// An entry of the list in algorithms.cpp. Its functions are pure.
struct conv_algorithm_t {
    enum class kind_t {
        direct,   // takes every product of the definition
        winograd, // is fast, and also what `convolution_winograd` asks for
        fast,     // takes fewer products, and so rounds differently
    };
    kind_t kind;
    // Why it cannot take the layer, or null. Exceptions are too slow for so common an answer.
    const char *(*refusal)(const layer_t &, const machine_t &);
    // The layer has one image, and the machine one thread and nominal caches: batch, team and
    // reported sizes have no say in the algorithm.
    estimate_t (*estimate)(const layer_t &, const machine_t &);
    // A direct algorithm always gets variant 0. It may still decline through supported().
    stage_plan_t (*plan)(const layer_t &, const machine_t &, dim_t variant);
    // Leave to use the tiles has a cost for the process, so it is asked only once this is chosen.
    bool needs_tiles = false;
};

// Whether weights in this packing stay within the cap on their growth.
bool fits_growth(const layer_t &layer, const packing_t &packing);

// What packed weights of this size add to an estimate, since they come from memory.
double cold_weights_cycles(const machine_t &machine, dim_t bytes);

} // namespace kiln::impl::x64
