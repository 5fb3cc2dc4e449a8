// Works out a constant, as a program of one operation.
#include <algorithm>

#include "graph/fusion/fusion.hpp"
#include "graph/program/portable.hpp"
#include "graph/program/program.hpp"

namespace kiln::graph {
namespace {

constexpr dim_t most_portable_elements = 4096;

void run_portably(const operation_t &operation, const std::vector<constant_ptr> &operands,
                  const layout_t &layout, char *result) {
    std::vector<array_ptr> arrays;
    std::vector<layout_t> layouts;
    std::vector<impl::argument_t> arguments;
    for (const constant_ptr &operand : operands) {
        const array_t &array = *arrays.emplace_back(operand->values());

        layouts.push_back(array.layout);
        arguments.push_back({0, const_cast<char *>(array.first()), nullptr});
    }
    arguments.push_back({0, result, nullptr});
    const impl::float_mode_t mode;
    make_portable(operation, layouts, layout)->execute({arguments});
}

void run_as_program(const operation_t &operation, const std::vector<constant_ptr> &operands,
                    const layout_t &layout, char *result) {
    constant_pool_t pool;
    net_t net(pool);
    std::vector<node_t *> nodes;
    nodes.reserve(operands.size());
    for (const constant_ptr &operand : operands)
        nodes.push_back(operand ? net.constant(operand) : nullptr);
    net.output(net.add_unfolded(operation, std::move(nodes)));
    make_runnable(net);
    const program_t program(plan(net, {{}, {layout}}, {}), 1);
    const buffer_t output{result};
    program.run({}, {&output, 1}, allocate(program.arena_bytes()).get(), {}, nullptr);
}

} // namespace

array_t evaluate(const operation_t &operation, const std::vector<constant_ptr> &operands) {
    const std::shared_ptr<char> block = allocate(operation.elements() * size_of(operation.type));
    // Transposed weights are scaled and converted in the order that they have.
    const array_ptr first = operands[0]->values();
    const bool follows = first->layout.dims == operation.dims && !repeats(first->layout);
    const layout_t layout = dense(operation.type, operation.dims,
                                  follows ? order_of(first->layout) : row_major(operation.rank()));
    const bool is_small = std::ranges::all_of(operands, [&](const constant_ptr &operand) {
        return operand && operand->operation().elements() <= most_portable_elements;
    });
    if (is_small && has_portable_form(operation.op) &&
        operation.elements() <= most_portable_elements)
        run_portably(operation, operands, layout, block.get());
    else
        run_as_program(operation, operands, layout, block.get());
    return {layout, block.get(), block};
}

} // namespace kiln::graph
