// What a front end sees of the graph. It describes a network once, and then runs it at any sizes:
//
//     network_t network;
//     const value_t x = network.input(type_t::f32);
//     const value_t w = network.borrow(type_t::f32, {weights, weights_dims}, owner);
//     network.output(network.add(op_t::convolution, {x, w}, {.strides = {2}}, "conv1"));
//     const graph_t graph(std::move(network), {});
//
//     const call_t call = graph.prepare(inputs);  // then allocate outputs of call.dims(i)
//     call.run(inputs, outputs, {.count = 4});
//
// Every failure is a kiln::error. Its text names the operator, by the front end's name for it.
#pragma once

#include <memory>
#include <span>

#include "graph/operators.hpp"
#include "kiln/error.hpp"
#include "kiln/threadpool.hpp"

namespace kiln::graph {

// A tensor of the network: an input, a constant or an operator's result.
using value_t = int;
// Stands for an optional operand that is left out. Those at the end may simply be omitted.
constexpr value_t absent = -1;

// The caller's memory. Inputs and constants are only read.
struct buffer_t {
    void *data = nullptr; // the first element
    std::span<const int64_t> dims{};
    std::span<const int64_t> strides{}; // in elements, and not negative; none: row-major
};

struct description_t;

// Operators are added after their operands. Those that no output needs are never run.
class network_t {
public:
    network_t();
    network_t(network_t &&) noexcept;
    network_t &operator=(network_t &&) noexcept;
    ~network_t();

    // The next input. A size that is only known at the call, such as PyTorch's symbolic ones, is an
    // s64 input with no axes.
    value_t input(type_t type);
    // A constant that stays where it is. It must not change while the graph lives, which keeps
    // `owner` for that long.
    value_t borrow(type_t type, const buffer_t &values, std::shared_ptr<const void> owner = {});
    // A constant that is copied now.
    value_t copy(type_t type, const buffer_t &values);
    // Small constants: a list of s64, and one value of any type with no axes.
    value_t integers(const std::vector<int64_t> &values);
    value_t scalar(type_t type, double value);

    // `name` is for reports and errors.
    value_t add(op_t op, std::vector<value_t> operands, attributes_t attributes = {},
                std::string name = {});
    // Makes this value the next output. Any value may be one, even twice.
    void output(value_t value);

    type_t type_of(value_t value) const;

private:
    friend class graph_t;
    std::unique_ptr<description_t> description_;
};

enum class precision_t {
    f32,  // every tensor has the type that the network gives it
    bf16, // products take bf16 for f32, and tensors between them may be held so
};

struct options_t {
    precision_t precision = precision_t::f32;
    kiln::algorithms algorithms = kiln::algorithms::fast;
    // All packed weights together take at most this multiple of the plain ones. At least 1.
    float max_weights_growth = 2.5F;
    // How many sets of input sizes keep their plans. The one that was used longest ago goes first.
    int max_shapes = 32;
    // Without this, each operator runs alone and into memory of its own. Tests compare with that.
    bool fuses = true;
};

struct threads_t {
    int count = 0;                                        // 0: all of the pool's, or of OpenMP's
    threadpool_interop::threadpool_iface *pool = nullptr; // null: OpenMP
};

// One pass over memory, in the order of execution.
struct report_step_t {
    std::string what;               // as in "convolution + batch_norm + relu"
    std::vector<std::string> names; // the front end's names for the operators in it
    std::string implementation;     // as in "jit_winograd:avx2"
    std::string result;             // its type and sizes
    double milliseconds = 0;
};

struct report_t {
    std::vector<report_step_t> steps;
    int64_t arena_bytes = 0; // the tensors between the steps, and their scratch
    int64_t plain_weights_bytes = 0, packed_weights_bytes = 0;
};

class shaped_t;

// The network at one set of input sizes. It is cheap to copy, and keeps what it needs of the graph.
class call_t {
public:
    // The sizes of an output.
    std::span<const int64_t> dims(size_t output) const;

    // `inputs` are laid out as those that were prepared. Outputs may have any strides, but overlap
    // nothing. The first run for some strides and thread count plans, and packs weights; later ones
    // allocate nothing, unless there is a report to fill.
    void run(std::span<const buffer_t> inputs, std::span<const buffer_t> outputs,
             const threads_t &threads = {}, report_t *report = nullptr) const;

private:
    friend class graph_t;
    explicit call_t(std::shared_ptr<const shaped_t> shaped) : shaped_(std::move(shaped)) {}
    std::shared_ptr<const shaped_t> shaped_;
};

// Any number of threads may prepare and run one graph at once.
class graph_t {
public:
    graph_t(network_t network, const options_t &options);
    graph_t(graph_t &&) noexcept;
    graph_t &operator=(graph_t &&) noexcept;
    ~graph_t();

    // Infers all sizes from the inputs' sizes, and from the values of those that reach a # operand.
    // Inputs that it has seen before cost a look-up.
    call_t prepare(std::span<const buffer_t> inputs) const;

private:
    struct state_t;
    std::unique_ptr<state_t> state_;
};

} // namespace kiln::graph
