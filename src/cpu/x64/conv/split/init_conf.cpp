// Scores a few ways to cut a layer of split products, in cycles of the busiest thread.
#include <cmath>
#include <numeric>

#include "common/error.hpp"
#include "cpu/x64/conv/split/conf.hpp"
#include "cpu/x64/machine/tuning.hpp"

namespace kiln::impl::x64 {
namespace {

constexpr dim_t block_rows = 2 * max_tile_rows;

dim_t taps_of(const phases_t &phases) { return phases[0].taps * phases[1].taps * phases[2].taps; }

// Single taps are split where they lie. Others are staged with their padding first.
source_conf_t split_source(const forward_problem_t &p) {
    const bool is_padded = p.taps() > 1 || p.phase_count() > 1 || p.meets_padding();
    source_conf_t source{p, data_type_t::f32, p.ic,
                         is_padded ? padding_t::for_tiles : padding_t::skipped};
    if (source.is_staged) source.padding = padding_t::for_tiles;
    return source;
}

struct split_cut_t {
    work_grid_t grid;
    dim_t chunk_planes = 0;
    double cycles = HUGE_VAL;
};

class split_planner_t {
public:
    split_planner_t(const split_conf_t &conf, const machine_t &machine)
        : conf_(conf), p_(conf.problem), tuning_(*machine.tuning),
          taps_(taps_of(largest_phases(p_))), planes_(div_up(p_.ic, round_channels)),
          panels_(conf.weights.packing.panels()),
          rows_(volume(slab_grid_t::cut(p_, 1, {1, 1, 1, 1}).sizes)), machine_(machine) {
        machine_ =
            machine.for_work(double(rows_) / block_rows * double(panels_ * planes_ * p_.taps()) *
                             tuning_.split_round_cycles);
    }

    split_cut_t choose() const {
        split_cut_t best;
        const dim_t threads = machine_.threads;
        for (const dim_t blocks : block_counts())
            for (const dim_t rows : {1024, 512, 256, 128, 64}) {
                const dim_t fewest =
                    std::max(div_up(rows_, rows), conf_.output.needs_box_per_image() ? p_.mb : 1);
                const split_cut_t cut =
                    scored(round_up(fewest, threads / std::gcd(threads, blocks)), blocks);
                if (cut.cycles < best.cycles) best = cut;
            }
        return best;
    }

private:
    std::vector<dim_t> block_counts() const {
        std::vector<dim_t> counts{std::min<dim_t>(panels_, machine_.threads)};
        for (dim_t count = 1; count < counts.front(); ++count)
            if (machine_.threads % count == 0) counts.push_back(count);
        // Partial sums and staged outputs take room for each panel of a block.
        constexpr dim_t few_panels = 16;
        const dim_t small = div_up(panels_, few_panels);
        if (small > 1)
            counts.insert(counts.end(),
                          {small, std::min(round_up(small, machine_.threads), panels_)});
        return counts;
    }

    // The tiles that cover a slab. They run on through the padding between its rows.
    dim_t tiles_of(const extents_t &slab) const {
        const phase_t width = largest_phases(p_)[2];
        const dim_t gap = (width.taps - 1) * width.tap_step / width.in_step,
                    lines = volume(slab) / slab[3];
        return std::min(div_up(lines * (slab[3] + gap) - gap, max_tile_rows),
                        lines * div_up(slab[3], max_tile_rows));
    }

    split_cut_t scored(dim_t slabs, dim_t blocks) const {
        split_cut_t cut;
        work_grid_t &grid = cut.grid;
        extents_t least{1, 1, 1, 1};
        for (int axis = 0; axis < 2; ++axis)
            least[axis + 1] = std::max<dim_t>(2 * (largest_phases(p_)[axis].taps - 1), 1);
        grid.slabs = slab_grid_t::cut(p_, slabs, least);
        grid.panel_blocks = blocks;
        grid.threads = int(std::min<dim_t>(machine_.threads, grid.items()));

        const extents_t slab = grid.slabs.largest();
        const dim_t panels = div_up(panels_, blocks),
                    run_panels = std::min(panels, panels_ / p_.groups);
        const dim_t tiles = tiles_of(slab), places = conf_.source.places(p_, slab);
        const dim_t staged = conf_.source.is_staged ? round_channels * 4 : 0;
        const dim_t plane_bytes =
            places * (triple_bytes + staged) + 2 * taps_ * round_weights_bytes;
        const dim_t sums_bytes = run_panels * tiles * block_sums_bytes / 2;
        const dim_t outputs_bytes = volume(slab) * p_.phase_count() * panels * split_panel_columns *
                                    conf_.output.staged_bytes();
        const auto room = dim_t(double(machine_.l2_bytes) * tuning_.split_l2_share) - outputs_bytes;
        const dim_t chunks =
            planes_ * plane_bytes <= room
                ? 1
                : div_up(planes_, std::max<dim_t>((room - sums_bytes) / plane_bytes, 1));
        cut.chunk_planes = div_up(planes_, chunks);
        const dim_t overflow = std::max<dim_t>(
            cut.chunk_planes * plane_bytes + (chunks > 1 ? sums_bytes : 0) - room, 0);

        // A lone tile loads as many weights as two. Each panel comes in during the one before.
        const double products =
            (double(tiles) + 0.4 * double(tiles % 2)) / 2 * tuning_.split_round_cycles;
        const double reading = round_channels * sums_row_bytes * tuning_.read_cycles;
        const double round = std::max(products, reading) + round_triples * tuning_.triple_cycles;
        const double panel =
            round * double(planes_ * p_.taps()) +
            double(chunks * div_up(tiles, 2) * p_.phase_count()) * tuning_.split_block_cycles;
        // Nothing hides the splitting of a chunk's first panel, and little that of its source.
        const double starts =
            double(planes_ * taps_) * reading + double(chunks) * tuning_.item_cycles;
        const double source = double(places * planes_) *
                              (2 * tuning_.triple_cycles + double(staged) * tuning_.copy_cycles);
        const double item =
            double(panels) * panel +
            double(p_.phase_count() * div_up(panels, run_panels)) * (starts + source) +
            tuning_.item_cycles;
        const double shared_pixels =
            grid.threads > 1 && blocks > 1 ? double(volume(slab)) * tuning_.shared_pixel_cycles : 0;
        cut.cycles =
            double(div_up(grid.items(), grid.threads)) *
                (item * (1 + 2 * double(overflow) / double(machine_.l2_bytes)) + shared_pixels) +
            machine_.waking_cycles(grid.threads);
        return cut;
    }

    const split_conf_t &conf_;
    const forward_problem_t &p_;
    const tuning_t &tuning_;
    dim_t taps_, planes_, panels_, rows_; // the most taps of a phase; and of all phases, one's rows
    machine_t machine_;                   // with the threads that the layer repays
};

void book(split_conf_t &conf, scratchpad_t &scratchpad) {
    const forward_problem_t &p = conf.problem;
    const packing_t &packing = conf.weights.packing;
    const extents_t slab = conf.grid.slabs.largest();
    const dim_t rows = volume(slab), lines = rows / slab[3],
                panels = div_up(packing.panels(), conf.grid.panel_blocks);
    const dim_t planes = div_up(conf.chunk.ic, round_channels),
                rounds = planes * taps_of(largest_phases(p));
    // Lines that lie in step share their tiles, and single taps in place always do.
    const dim_t blocks = div_up(conf.source.is_staged ? lines * div_up(slab[3], max_tile_rows)
                                                      : div_up(rows, max_tile_rows),
                                2);

    extents_t reach = slab; // the last tile reads on past the last output
    reach[innermost_axis(slab)] += max_tile_rows;
    conf.plane_bytes =
        (conf.source.is_staged ? conf.source.places(p, reach) : rows + max_tile_rows) *
        triple_bytes;
    conf.source.book(scratchpad, conf.chunk, slab);
    conf.split_source = scratchpad.book<char>(planes * conf.plane_bytes);
    conf.split_weights = scratchpad.book<char>(2 * rounds * round_weights_bytes);
    if (conf.chunk.ic < p.ic)
        conf.partial_sums = scratchpad.book<char>(std::min(panels, packing.panels_per_run()) *
                                                  blocks * block_sums_bytes);
    conf.finished_sums = scratchpad.book<char>(block_sums_bytes);
    conf.rows = scratchpad.book<split_row_t>(rows);
    conf.blocks = scratchpad.book<split_block_t>(blocks);
    conf.runs = scratchpad.book<split_run_t>(rounds + planes * std::min(lines, block_rows));
    conf.source_offsets = scratchpad.book<dim_t>(rounds);
    conf.weights_offsets = scratchpad.book<dim_t>(rounds);
    conf.output.book(scratchpad, 1, rows * p.phase_count() * panels * split_panel_columns);
}

} // namespace

packing_t split_packing(const forward_problem_t &p) {
    packing_t packing = p.packing();
    packing.element = data_type_t::f32;
    packing.n_block = split_panel_columns;
    packing.k_multiple = round_channels;
    return packing;
}

double split_time_share(const forward_problem_t &p, const machine_t &machine) {
    const tuning_t &tuning = *machine.tuning;
    const auto planes = double(div_up(p.ic, round_channels)),
               columns = double(round_up(p.oc, 16)) / split_panel_columns;
    // The source comes all under the first panel, where its triples take twice as long.
    const double split =
        columns * (planes * tuning.split_round_cycles + tuning.split_block_cycles) +
        planes * block_rows * 2 * tuning.triple_cycles;
    // Two products a cycle, for each of the block's two vectors of columns.
    return split / (columns * (double(p.ic) + tuning.epilogue_steps) * block_rows);
}

split_conf_t init_split_conf(const layer_t &layer, const machine_t &machine,
                             scratchpad_t &scratchpad) {
    split_conf_t conf;
    conf.isa = machine.isa;
    conf.problem = layer.merged_problem();
    conf.weights = {layer.desc.weights, split_packing(conf.problem)};
    conf.output = layer.output(conf.isa, data_type_t::f32);
    conf.source = split_source(conf.problem);

    const split_cut_t cut = split_planner_t(conf, machine).choose();
    conf.grid = cut.grid;
    conf.cycles = cut.cycles;
    conf.chunk = conf.problem;
    conf.chunk.ic = std::min(conf.problem.ic, cut.chunk_planes * round_channels);
    conf.source = split_source(conf.chunk);
    book(conf, scratchpad);
    return conf;
}

std::string describe(const split_conf_t &conf) {
    const extents_t slab = conf.grid.slabs.largest();
    return text("split slabs ", conf.grid.slabs.count(), " of ", slab[0], "x", slab[1], "x",
                slab[2], "x", slab[3], " blocks ", conf.grid.panel_blocks, " chunk ", conf.chunk.ic,
                " threads ", conf.grid.threads, conf.source.is_staged ? " src staged" : "",
                conf.output.is_staged() ? " dst staged" : "");
}

} // namespace kiln::impl::x64
