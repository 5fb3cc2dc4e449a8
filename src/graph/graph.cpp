// From a call to its program: the two caches, and the checks of a call's buffers.
//
//   prepare   inputs' sizes            -> sizing -> fusion               -> a net
//   run       strides, thread count    -> placement -> weights' budget   -> a program
#include <algorithm>
#include <cstring>

#include "graph/fusion/fusion.hpp"
#include "graph/net/sizing.hpp"
#include "graph/program/program.hpp"
#include "graph/program/weights.hpp"
#include "graph/recent.hpp"

namespace kiln::graph {

// What all calls of a graph share.
struct core_t {
    core_t(description_t described, const options_t &options)
        : network(std::move(described)), options(options), weights(options.max_weights_growth),
          programs(options.max_shapes) {}

    const description_t network;
    const options_t options;

    // Held while making a net or a program. That work stays on the calling thread, so it never
    // waits for a worker that is itself waiting here.
    std::mutex planning;
    constant_pool_t constants;
    weights_store_t weights;

    recent_t<program_t> programs;
    arena_pool_t arenas;
};

namespace {

void require_buffer(const char *kind, size_t index, const buffer_t &buffer) {
    require_valid_sizes(buffer.dims);
    require(buffer.strides.empty() || buffer.strides.size() == buffer.dims.size(), kind, index,
            " of ", sizes_name_t{buffer.dims}, " has ", buffer.strides.size(), " strides");
    require(buffer.data != nullptr || elements_of(buffer.dims) == 0, kind, index, " has no buffer");
}

void require_inputs(const description_t &network, std::span<const buffer_t> inputs) {
    require(inputs.size() == network.inputs.size(), "the network has ", network.inputs.size(),
            " inputs, but was given ", inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i) {
        require_buffer("input ", i, inputs[i]);
        supported(!network.values[network.inputs[i]].decides_sizes ||
                      elements_of(inputs[i].dims) <= max_deciding_elements,
                  "the values of input ", i, " decide sizes, so it may have at most ",
                  max_deciding_elements, " elements, but it is ", sizes_name_t{inputs[i].dims});
    }
}

// The bits of element `index`, counted in row-major order.
int64_t bits_at(const buffer_t &buffer, int bytes, dim_t index) {
    dim_t offset = buffer.strides.empty() ? index : 0;
    for (size_t axis = buffer.strides.size(); axis-- > 0; index /= buffer.dims[axis])
        offset += index % buffer.dims[axis] * buffer.strides[axis];
    int64_t bits = 0;
    std::memcpy(&bits, static_cast<const char *>(buffer.data) + offset * bytes, bytes);
    return bits;
}

// All that sizing reads of the inputs.
auto sizes_key(const description_t &network, std::span<const buffer_t> inputs) {
    return [&network, inputs](const auto &add) {
        for (size_t i = 0; i < inputs.size(); ++i) {
            add(std::ssize(inputs[i].dims));
            for (const dim_t size : inputs[i].dims) add(size);
            const described_t &input = network.values[network.inputs[i]];
            for (dim_t at = 0; input.decides_sizes && at < elements_of(inputs[i].dims); ++at)
                add(bits_at(inputs[i], size_of(input.type), at));
        }
    };
}

int threads_of(const threads_t &threads) {
    require(threads.count >= 0, "the thread count must not be negative, but is ", threads.count);
    if (threads.count > 0) return threads.count;
    return threads.pool != nullptr ? std::max(threads.pool->get_num_threads(), 1)
                                   : impl::openmp_threads();
}

impl::team_t team_of(threadpool_interop::threadpool_iface *pool, int count) {
    if (pool == nullptr) return {nullptr, impl::in_openmp_region() ? 1 : count};
    return {pool, pool->get_in_parallel() ? 1 : std::clamp(pool->get_num_threads(), 1, count)};
}

// Finds a value, or else makes it while no other thread plans.
template <typename value_t, typename key_t, typename make_t>
std::shared_ptr<const value_t> cached(core_t &core, recent_t<value_t> &cache, const key_t &key,
                                      const make_t &make) {
    if (auto found = cache.find(key)) return found;
    const std::lock_guard lock(core.planning);
    if (auto found = cache.find(key)) return found;
    return impl::with_kiln_errors([&] {
        try {
            std::shared_ptr<const value_t> made = make();
            cache.insert(key, made);
            return made;
        } catch (const node_error_t &cause) {
            blame(core.network.values[cause.origin], cause);
        }
    });
}

} // namespace

class shaped_t {
public:
    shaped_t(std::shared_ptr<core_t> core, std::span<const buffer_t> inputs)
        : core_(std::move(core)), net_(core_->constants) {
        sizes_key(core_->network, inputs)([&](int64_t number) { key_.push_back(number); });
        size_network(core_->network, inputs, net_);
        fuse(net_, core_->options);
    }

    const dims_t &dims(size_t output) const {
        require(output < net_.outputs().size(), "the network has no output ", output);
        return net_.outputs()[output]->dims;
    }

    void run(std::span<const buffer_t> inputs, std::span<const buffer_t> outputs,
             const threads_t &threads, report_t *report) const {
        check(inputs, outputs);
        const int count = threads_of(threads);
        const auto key = [&](const auto &add) {
            add(count);
            for (const int64_t number : key_) add(number);
            for (const std::span<const buffer_t> buffers : {inputs, outputs})
                for (const buffer_t &buffer : buffers) {
                    add(std::ssize(buffer.strides));
                    for (const dim_t stride : buffer.strides) add(stride);
                }
        };
        const std::shared_ptr<const program_t> program = cached(
            *core_, core_->programs, key, [&] { return make_program(inputs, outputs, count); });
        const auto arena = impl::with_kiln_errors([&] {
            if (report != nullptr) *report = program->report(core_->network);
            return arena_pool_t::lease_t(core_->arenas, program->arena_bytes());
        });
        program->run(inputs, outputs, arena.data(), team_of(threads.pool, count), report);
    }

private:
    void check(std::span<const buffer_t> inputs, std::span<const buffer_t> outputs) const {
        require_inputs(core_->network, inputs);
        size_t at = 0;
        sizes_key(core_->network, inputs)([&](int64_t number) {
            require(at < key_.size() && key_[at++] == number,
                    "the inputs have other sizes than those that were prepared");
        });
        require(outputs.size() == net_.outputs().size(), "the network has ", net_.outputs().size(),
                " outputs, but was given ", outputs.size());
        for (size_t i = 0; i < outputs.size(); ++i) {
            require_buffer("output ", i, outputs[i]);
            require(std::ranges::equal(outputs[i].dims, dims(i)), "output ", i, " must be ",
                    sizes_name_t{dims(i)}, ", but is ", sizes_name_t{outputs[i].dims});
        }
    }

    std::shared_ptr<const program_t> make_program(std::span<const buffer_t> inputs,
                                                  std::span<const buffer_t> outputs,
                                                  int threads) const {
        const description_t &network = core_->network;
        interface_t interface;
        for (size_t i = 0; i < inputs.size(); ++i)
            interface.inputs.push_back(
                layout_of(network.values[network.inputs[i]].type, inputs[i]));
        for (size_t i = 0; i < outputs.size(); ++i) {
            interface.outputs.push_back(layout_of(net_.outputs()[i]->type, outputs[i]));
            require(elements_of(dims(i)) == 0 || !repeats(interface.outputs.back()), "output ", i,
                    " is written, so no stride may be 0");
        }
        plan_t drafted = plan(net_, interface,
                              {.threads = threads,
                               .algorithms = core_->options.algorithms,
                               .packs_weights = true,
                               .shares_places = core_->options.fuses});
        if (core_->weights.settle(drafted.drafts)) core_->programs.clear();
        return std::make_shared<const program_t>(std::move(drafted), threads);
    }

    std::shared_ptr<core_t> core_;
    net_t net_;
    std::vector<int64_t> key_;
};

struct graph_t::state_t {
    state_t(description_t network, const options_t &options)
        : core(std::make_shared<core_t>(std::move(network), options)), nets(options.max_shapes) {}

    std::shared_ptr<core_t> core;
    recent_t<shaped_t> nets;
};

std::span<const int64_t> call_t::dims(size_t output) const { return shaped_->dims(output); }

void call_t::run(std::span<const buffer_t> inputs, std::span<const buffer_t> outputs,
                 const threads_t &threads, report_t *report) const {
    shaped_->run(inputs, outputs, threads, report);
}

graph_t::graph_t(network_t network, const options_t &options) {
    require(options.max_weights_growth >= 1, "max_weights_growth must be at least 1, but is ",
            options.max_weights_growth);
    require(options.max_shapes >= 1, "max_shapes must be at least 1, but is ", options.max_shapes);
    network.description_->mark_uses();
    state_ = impl::with_kiln_errors(
        [&] { return std::make_unique<state_t>(std::move(*network.description_), options); });
}

graph_t::graph_t(graph_t &&) noexcept = default;
graph_t &graph_t::operator=(graph_t &&) noexcept = default;
graph_t::~graph_t() = default;

call_t graph_t::prepare(std::span<const buffer_t> inputs) const {
    core_t &core = *state_->core;
    require_inputs(core.network, inputs);
    return call_t(cached(core, state_->nets, sizes_key(core.network, inputs),
                         [&] { return std::make_shared<const shaped_t>(state_->core, inputs); }));
}

} // namespace kiln::graph
