// Scores a few ways to cut the work, in cycles of the busiest thread.
#include "cpu/x64/conv/direct/blocking.hpp"

#include <cmath>
#include <numeric>

#include "cpu/x64/machine/tuning.hpp"

namespace kiln::impl::x64 {
namespace {

class planner_t {
public:
    planner_t(const jit_conv_conf_t &conf, const machine_t &machine)
        : conf_(conf), p_(conf.problem), packing_(conf.packing()), tuning_(*machine.tuning),
          phases_(largest_phases(p_)), phase_count_(p_.phase_count()), machine_(machine),
          product_share_(product_share()) {
        const work_grid_t whole = grid(1, 1);
        machine_ = machine.for_work(score({.slabs = {whole.slabs.sizes}}));
    }

    std::pair<work_grid_t, double> choose_grid() const {
        std::pair<work_grid_t, double> best{{}, HUGE_VAL};
        const dim_t least_items =
            machine_.threads > 1 ? machine_.threads * tuning_.thread_items : 1;
        for (const dim_t blocks : block_counts()) {
            // The fewest slabs that fit, then counts that share out evenly.
            const dim_t spread_over = tuning_.thread_items > 1 ? div_up(least_items, blocks) : 1;
            const dim_t fewest = std::max(fewest_slabs(blocks), spread_over);
            const dim_t unit = machine_.threads / std::gcd(dim_t(machine_.threads), blocks);
            const dim_t even = round_up(fewest, unit);
            for (const dim_t slabs : {fewest, even, even + unit, 4 * even}) {
                const work_grid_t candidate = grid(slabs, blocks);
                if (const double cycles = score(candidate); cycles < best.second)
                    best = {candidate, cycles};
            }
        }
        return best;
    }

    blocking_t blocking_of(const work_grid_t &grid) const {
        blocking_t best{.source_lead_bytes = tuning_.source_lead_bytes,
                        .outputs_lead_bytes = tuning_.outputs_lead_bytes};
        if (conf_.uses_tiles()) return for_tiles(grid, best);
        if (conf_.weights.in_place()) return in_place(grid, best);
        best.chunk = chunk();
        if (packing_.has_pairs) {
            const dim_t rows = tile_rows(conf_.isa, conf_.dot, conf_.panel_vectors());
            best.readied_tiles =
                std::max<dim_t>(machine_.l1_bytes / 2 / (rows * conf_.source.recoded_bytes), 1);
        }
        best.prefetches_slabs =
            needs_slabs_ahead() && packing_.bytes() <= cache_share() * grid.panel_blocks;
        best.prefetches_outputs = waits_for_stores();
        best.pass_panels = std::clamp<dim_t>(pass_bytes(grid) / packing_.panel_bytes(), 1,
                                             packing_.panels_per_run());
        return best;
    }

private:
    // What the slab and the weights may each take of L2.
    dim_t cache_share() const { return dim_t(double(machine_.l2_bytes) * tuning_.l2_share); }

    // A group's few bytes of each pixel, and a copy's burst, come slowly from memory. Such a slab
    // is fetched whole, with all its groups, during the products of the one before.
    bool needs_slabs_ahead() const {
        return !conf_.uses_tiles() && (p_.groups > 1 || conf_.source.is_copied()) &&
               p_.src.is_channels_last() && machine_.overflows_l2(p_.src_bytes());
    }

    // The source of a block comes from L2 once for each pass, so a pass has as many panels as stay
    // in L1, or else in L2 while those of the next pass are fetched.
    blocking_t for_tiles(const work_grid_t &grid, blocking_t b) const {
        const dim_t panels = std::min(div_up(packing_.panels(), grid.panel_blocks),
                                      packing_.panels_per_run() * conf_.source.groups);
        const dim_t room = conf_.streams_weights()
                               ? cache_share() / 2
                               : dim_t(double(machine_.l1_bytes) * tuning_.l1_share);
        b.pass_panels =
            div_up(panels, div_up(panels, std::max<dim_t>(room / packing_.panel_bytes(), 1)));
        b.refetches_weights = packing_.bytes() > 2 * cache_share() * grid.panel_blocks;
        const bool streams = machine_.overflows_l2(p_.src_bytes() + p_.dst_bytes());
        b.prefetches_slabs = streams && grid.slabs.count() > 1 && p_.src.is_channels_last();
        b.prefetches_outputs = streams && !conf_.output.is_staged();
        return b;
    }

    // Weights in place are read in the order of their addresses: whole columns, or else a few rows
    // at a time through many panels. One tile runs fastest on few streams, and more tiles on
    // chunks that are long enough to repay moving their sums.
    blocking_t in_place(const work_grid_t &grid, blocking_t b) const {
        const dim_t rows = volume(grid.slabs.largest());
        dim_t steps = conf_.tap_steps();
        if (conf_.weights.order == weights_order_t::row_major) {
            constexpr dim_t page = 4096;
            const bool is_one_tile = rows <= tile_rows(conf_.isa, conf_.dot, conf_.panel_vectors());
            const dim_t pages = (is_one_tile ? 1 : 4) * vector_lanes(conf_.isa);
            steps = std::min(steps, pages * page / std::clamp<dim_t>(conf_.weights.ldb, 64, page));
        }
        b.chunk = {1, 1, 1, steps};
        const dim_t panel_bytes = steps * packing_.step_bytes() + rows * packing_.n_block * 4;
        const dim_t panels = div_up(packing_.panels(), grid.panel_blocks);
        b.pass_panels = div_up(panels, div_up(panels * panel_bytes, machine_.l2_bytes / 4));
        return b;
    }

    std::vector<dim_t> block_counts() const {
        const dim_t panels = packing_.panels();
        const dim_t cached =
            div_up(panels, std::max<dim_t>(cache_share() / packing_.panel_bytes(), 1));
        // Staged weights are held a block at a time, so their blocks must be small.
        const dim_t fewest = conf_.weights.is_staged() ? cached : 1;
        std::vector<dim_t> counts{fewest, cached,
                                  std::min(round_up(cached, machine_.threads), panels)};
        for (dim_t count = 2; count <= std::min<dim_t>(machine_.threads, panels); ++count)
            if (machine_.threads % count == 0 && count > fewest) counts.push_back(count);
        if (panels < machine_.threads) counts.push_back(panels);
        std::sort(counts.begin(), counts.end());
        counts.erase(std::unique(counts.begin(), counts.end()), counts.end());
        return counts;
    }

    work_grid_t grid(dim_t slabs, dim_t blocks) const {
        // A slab that is staged should be well larger than the inputs that it shares. With few
        // channels the copy costs less than cutting the rows, which makes neighbours differ.
        const dim_t times_shared = p_.ic <= 4 && !conf_.uses_tiles() ? 1 : 2;
        extents_t least{1, 1, 1, 1};
        for (int axis = 0; axis < 2 && conf_.source.is_staged; ++axis)
            least[axis + 1] = std::max<dim_t>(times_shared * (phases_[axis].taps - 1), 1);
        // A short padded row is a register tile or two, which a cut would leave half empty.
        if (conf_.least_width > 1) least[3] = 4 * conf_.least_width;
        if (conf_.output.needs_box_per_image()) slabs = std::max(slabs, p_.mb);
        work_grid_t result;
        // A thread that took over an item would pack its weights again.
        result.evens_out = !conf_.weights.is_staged();
        result.slabs = slab_grid_t::cut(p_, slabs, least);
        result.panel_blocks = blocks;
        result.threads = int(std::min<dim_t>(machine_.threads, result.items()));
        return result;
    }

    dim_t fewest_slabs(dim_t blocks) const {
        const dim_t columns = div_up(packing_.panels(), blocks) * packing_.n_block;
        const dim_t row_bytes = phase_count_ * columns * conf_.output.staged_bytes();
        const dim_t panel_row_bytes = dim_t(packing_.n_block) * 4;
        const dim_t groups = needs_slabs_ahead() ? p_.groups : div_up(conf_.source.groups, blocks);
        const dim_t all_rows = volume(grid(1, blocks).slabs.sizes);
        // The row table stays a fraction of L1. Tiles go through theirs only once for all panels.
        const dim_t most_slab_rows = conf_.uses_tiles() ? 2048 : 1024;
        for (dim_t slabs = div_up(all_rows, most_slab_rows);; slabs += div_up(slabs, 4)) {
            const extents_t slab = grid(slabs, blocks).slabs.largest();
            const dim_t rows = volume(slab);
            const double bytes = double(conf_.source.slab_bytes(p_, slab)) * double(groups) +
                                 double(rows) * double(row_bytes + panel_row_bytes);
            // Below a few tiles, the weights cost more than the slab saves.
            const dim_t few = packing_.bytes() > machine_.l2_bytes ? 128 : 24;
            if (rows <= few || (rows <= most_slab_rows && bytes <= double(cache_share())))
                return slabs;
        }
    }

    // The rows that the tiles of a slab multiply, for each that is an output.
    double tile_overhead(const extents_t &slab) const {
        if (!conf_.uses_tiles()) return 1;
        const bool has_gaps = !packing_.folded_taps && !conf_.source.spreads_taps && slab[3] > 1;
        const dim_t gap = has_gaps
                              ? (phases_[2].taps - 1) * phases_[2].tap_step / phases_[2].in_step -
                                    shared_padding(phases_[2], slab[3])
                              : 0;
        return tiled_rows(volume(slab) / slab[3], slab[3], gap) / double(volume(slab));
    }

    // The cycles that the products take, beside those of one instruction for every tap and step.
    double product_share() const {
        if (conf_.uses_tiles()) return 1;
        double share = product_instructions(conf_.isa, conf_.dot);
        if (is_paired(conf_.dot)) share /= machine_.pair_speedup();
        // Packed weights mostly let the kernel on quads run, which multiplies four bytes at a time.
        if (conf_.dot == dot_t::maddwd && conf_.weights.has_quads()) share *= 0.85;
        // Few columns share a vector among several steps.
        share /= std::max(vector_lanes(conf_.isa) / packing_.n_block, 1);
        if (packing_.folded_taps) return share;
        // Taps that meet padding are skipped.
        for (const axis_t &a : p_.axes) {
            const auto taps =
                double(std::max<dim_t>(p_.transposed ? a.in : a.out, 1)) * double(a.kernel);
            const auto padded =
                double(std::max<dim_t>(a.pad, 0) * (3 - std::min<dim_t>(a.stride, 2)));
            share *= std::max(1 - padded / taps, 1 / double(a.kernel));
        }
        return share;
    }

    double product_cycles(double rows, double panels) const {
        if (conf_.uses_tiles()) {
            // A multiply takes a cycle a row, and the epilogue runs beside it.
            constexpr dim_t epilogue_cycles = 4;
            const dim_t cycles =
                std::max(conf_.tile_layout().rounds(), phase_count_ * epilogue_cycles);
            return rows * panels * double(cycles * conf_.panel_vectors());
        }
        const auto whole_rows = dim_t(std::ceil(rows));
        const double step = step_cycles(conf_.isa, conf_.dot, whole_rows, conf_.panel_vectors()) *
                            rows / double(whole_rows);
        return step * panels *
               (product_share_ * double(packing_.tap_rows() * conf_.tap_steps()) +
                double(phase_count_) * tuning_.epilogue_steps);
    }

    double source_cycles(const extents_t &slab, dim_t panels) const {
        const dim_t groups =
            needs_slabs_ahead() ? p_.groups : div_up(panels, packing_.panels_per_run());
        const double bytes = double(conf_.source.slab_bytes(p_, slab)) * double(groups);
        // The bytes of a recoded source count twice: as they are read, and as they are written.
        return bytes *
               (conf_.source.is_copied()
                    ? tuning_.copy_cycles * double(conf_.source.shares_phases ? 1 : phase_count_)
                    : tuning_.read_cycles);
    }

    // A block that stays in L2 is read once by each thread, and others by every item.
    double weights_cycles(const work_grid_t &b, dim_t panels, dim_t items) const {
        const dim_t bytes = panels * packing_.panel_bytes();
        const dim_t blocks = div_up(items, b.slabs.count());
        const dim_t packed = conf_.weights.is_staged() ? blocks : 0;
        const dim_t read = bytes <= cache_share() ? blocks : items;
        return double(bytes) *
               (double(read) * tuning_.read_cycles + double(packed) * tuning_.pack_cycles);
    }

    // Cores fetch beyond what they write, so threads that share a pixel take lines from each other.
    double contention_cycles(const work_grid_t &b, double rows) const {
        if (b.threads == 1 || b.panel_blocks == 1) return 0;
        // A store that waits for a neighbour's line holds up the tiles' stores, and the multiplies.
        const bool stalls_tiles =
            conf_.uses_tiles() && p_.groups * p_.oc * size_of(p_.dst.type) < 256 * b.panel_blocks;
        return rows * tuning_.shared_pixel_cycles * (stalls_tiles ? 6 : 1);
    }

    double score(const work_grid_t &b) const {
        const dim_t items = div_up(b.items(), b.threads);
        const extents_t slab = b.slabs.largest();
        const dim_t panels = div_up(packing_.panels(), b.panel_blocks);
        const double mean_rows = double(volume(b.slabs.sizes)) / double(b.slabs.count());
        // A thread's items run through a few blocks, which may all be of the larger kind.
        const dim_t blocks = div_up(items, b.slabs.count());
        const double all_panels =
            double(packing_.groups * div_up(packing_.n, vector_lanes(conf_.isa))) /
            double(conf_.panel_vectors());
        const double mean_panels =
            std::min(std::ceil(double(packing_.panels()) * double(blocks) / double(b.panel_blocks)),
                     all_panels) /
            double(blocks);
        // Sizes alternate, so a thread's share passes the mean by one large item's excess at most.
        const double products =
            double(items - 1) * product_cycles(mean_rows, mean_panels) +
            product_cycles(double(volume(slab)), std::min(double(panels), all_panels));
        return products * tile_overhead(slab) +
               double(items) * (source_cycles(slab, panels) + tuning_.item_cycles) +
               weights_cycles(b, panels, items) +
               contention_cycles(b, mean_rows * double(div_up(items, blocks))) +
               machine_.waking_cycles(b.threads);
    }

    // The processor does not fetch ahead of a tile's rows, unless they lie in one short run. Bytes
    // are stored too seldom to matter.
    bool waits_for_stores() const {
        const dim_t size = size_of(p_.dst.type);
        return !conf_.output.is_staged() && size > 1 && p_.groups * p_.oc * size > 64 &&
               machine_.overflows_l2(p_.dst_bytes());
    }

    // Floats that stream through the caches are best met once, with the weights in L2. That is not
    // for threads that share the pixels, which would then contend for the lines between them.
    dim_t pass_bytes(const work_grid_t &b) const {
        const bool streams = !is_int8(p_.src.type) && b.panel_blocks == 1 &&
                             machine_.overflows_l2(std::max(p_.src_bytes(), p_.dst_bytes()));
        return streams ? cache_share() : dim_t(double(machine_.l1_bytes) * tuning_.l1_share);
    }

    // A chunk's weights stay in cache while all tiles of the slab use them. Where steps share a
    // vector, each chunk adds up its lanes, so the size is that of the nominal cache.
    extents_t chunk() const {
        dim_t room = tuning_.l2_bytes / 4 / packing_.step_bytes();
        extents_t chunk{1, 1, 1, std::min(conf_.tap_steps(), room)};
        room /= conf_.tap_steps();
        // The taps of a phase lie apart, and a prefetch needs weights that lie together.
        if (phase_count_ > 1 &&
            double(packing_.bytes()) > double(tuning_.l2_bytes) * tuning_.l2_share && room < 8)
            room = 1;
        for (int axis = 2; axis >= 0 && room > 0; --axis) {
            chunk[axis] = std::min(phases_[axis].taps, room);
            room /= phases_[axis].taps;
        }
        return chunk;
    }

    const jit_conv_conf_t &conf_;
    const forward_problem_t &p_;
    const packing_t &packing_;
    const tuning_t &tuning_;
    phases_t phases_;
    dim_t phase_count_;
    machine_t machine_; // with the threads that the layer repays
    double product_share_;
};

// A thread on a faster core takes over passes from the end of another's last item. That needs an
// item whose passes share nothing but a source that stays staged.
dim_t item_units_of(const jit_conv_conf_t &conf, const tuning_t &tuning) {
    const work_grid_t &grid = conf.grid;
    if (grid.threads == 1 || !grid.evens_out || conf.uses_tiles() || conf.output.is_staged() ||
        conf.problem.phase_count() > 1 || conf.zero_points.has_weights)
        return 1;
    const dim_t panels = div_up(conf.packing().panels(), grid.panel_blocks);
    const dim_t repaid =
        std::clamp<dim_t>(dim_t(conf.blocking.cycles / tuning.unit_cycles), 1, tuning.thread_units);
    return std::min(div_up(panels, conf.blocking.pass_panels),
                    div_up(repaid, div_up(grid.items(), grid.threads)));
}

} // namespace

void choose_blocking(jit_conv_conf_t &conf, const machine_t &machine) {
    const planner_t planner(conf, machine);
    const auto [grid, cycles] = planner.choose_grid();
    conf.grid = grid;
    conf.blocking = planner.blocking_of(grid);
    conf.blocking.cycles = cycles;
    conf.grid.item_units = item_units_of(conf, *machine.tuning);
}

} // namespace kiln::impl::x64
