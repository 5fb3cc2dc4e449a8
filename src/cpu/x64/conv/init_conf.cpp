// From a descriptor to the conf of a dense convolution.
#include "common/error.hpp"
#include "cpu/x64/conv/blocking.hpp"

namespace kiln::impl::x64 {
namespace {

// The cycles of one step for all regions along a row, where `rows` image rows share each region.
double row_cycles(const jit_conv_conf_t &conf, const phase_t &phase, dim_t rows, dim_t least) {
    double cycles = 0;
    for (span_t span{}; span.outputs.end < phase.outputs;) {
        span = span_at(phase, span.outputs.end, phase.outputs, least);
        cycles += double(span.taps.size()) *
                  step_cycles(conf.isa, conf.dot, span.outputs.size() * rows, conf.panel_vectors());
    }
    return cycles;
}

// Under a long kernel each output near the border has taps of its own, and tiles stay nearly empty.
// Then it pays to store the row's padding and let neighbours share their taps. The batch has no say
// in this, since a product with padding is NaN if the weight is infinite.
dim_t choose_least_width(const jit_conv_conf_t &conf) {
    const phase_t height = conf.problem.phase(1, 0), width = conf.problem.phase(2, 0);
    const dim_t tile = tile_rows(conf.isa, conf.dot, conf.panel_vectors());
    if (width.taps <= 3) return 1;
    const dim_t alone = std::min(height.taps - 1, height.outputs),
                together = height.outputs - alone;
    const dim_t shared = std::clamp<dim_t>(together, 1, tile);
    const auto cycles = [&](dim_t least) {
        return double(alone) * row_cycles(conf, width, 1, least) +
               double(together) / double(shared) * row_cycles(conf, width, shared, least);
    };
    constexpr double copy_overhead = 1.1;
    return cycles(tile) * copy_overhead < cycles(1) ? tile : 1;
}

void book(jit_conv_conf_t &conf, scratchpad_t &scratchpad) {
    const forward_problem_t &p = conf.problem;
    const blocking_t &b = conf.blocking;
    const phases_t phases = largest_phases(p);
    const extents_t slab = b.slabs.largest();
    const dim_t rows = volume(slab), panels = div_up(conf.packing().panels(), b.panel_blocks);

    conf.rows = scratchpad.book<row_t>(rows, b.threads);
    conf.regions = scratchpad.book<region_t>(most_regions(phases, slab), b.threads);
    if (conf.source.is_staged)
        conf.source.pbuffer = scratchpad.book<char>(conf.source.slab_bytes(p, slab), b.threads);
    conf.weights.book(scratchpad, b.threads, panels);
    conf.zero_points.book(scratchpad, b.threads, conf.packing(), rows, b.pass_panels);
    const dim_t phase_count = p.phases(0) * p.phases(1) * p.phases(2);
    conf.output.book(scratchpad, b.threads, rows * phase_count * panels * conf.packing().n_block);

    const extents_t whole{phases[0].taps, phases[1].taps, phases[2].taps, conf.tap_steps()};
    const bool by_row = b.chunk != whole || conf.zero_points.has_weights ||
                        (conf.zero_points.any() && conf.least_width > 1);
    const dim_t row_bytes = b.pass_panels * conf.packing().n_block * 4;
    conf.partial_sums = scratchpad.book<char>((by_row ? rows + 1 : 1) * row_bytes, b.threads);
}

} // namespace

jit_conv_conf_t init_conf(conv_desc_t &desc, const attributes_t &attributes,
                          const machine_t &machine, scratchpad_t &scratchpad) {
    jit_conv_conf_t conf;
    conf.isa = machine.isa;
    const forward_problem_t &p = conf.problem = forward_problem(desc);
    conf.dot = dot_for(conf.isa, p.src.type);
    conf.weights = {desc.weights, packing_for(conf.isa, conf.dot, p.weights_type, p.packing())};

    conf.least_width = choose_least_width(conf);
    conf.source = {p,
                   operand_type(conf.dot),
                   conf.tap_steps() * conf.packing().v,
                   {false, false, conf.least_width > 1}};
    conf.zero_points = {attributes, conf.source.shift(p)};
    conf.output = {conf.isa,
                   {written_tensor(desc), p.dst_argument, sum_type(conf.dot), desc.bias},
                   attributes};

    conf.blocking = choose_blocking(conf, machine);
    book(conf, scratchpad);
    return conf;
}

std::string describe(const jit_conv_conf_t &conf) {
    const blocking_t &b = conf.blocking;
    const auto sizes = [](const extents_t &e) {
        return text(e[0], "x", e[1], "x", e[2], "x", e[3]);
    };
    return text(
        "tile ", tile_rows(conf.isa, conf.dot, conf.panel_vectors()), "x", conf.packing().n_block,
        " slabs ", b.slabs.count(), " of ", sizes(b.slabs.largest()), " blocks ", b.panel_blocks,
        " pass ", b.pass_panels, " chunk ", sizes(b.chunk), " threads ", b.threads,
        conf.source.is_staged ? " src staged" : "", conf.least_width > 1 ? " with padding" : "",
        conf.weights.is_staged() ? " weights staged" : "",
        conf.output.is_staged() ? " dst staged" : "");
}

} // namespace kiln::impl::x64
