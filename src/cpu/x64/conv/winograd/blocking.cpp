// Scores slabs of a few sizes against blocks of a few sizes. A network's weights come from memory,
// so the first slab that meets a block is charged for that.
#include "cpu/x64/conv/winograd/blocking.hpp"

#include <cmath>
#include <utility>

#include "cpu/x64/machine/tuning.hpp"

namespace kiln::impl::x64::winograd {

slab_t blocking_t::slab_of(const geometry_t &g, dim_t item) const {
    slab_t slab = grid.slab_of(item);
    for (int axis = 2; axis < 4; ++axis)
        slab[axis] = {slab[axis].begin * grain[axis],
                      std::min(slab[axis].end * grain[axis], g.tiles[axis])};
    return slab;
}

extents_t blocking_t::largest_slab(const geometry_t &g) const {
    extents_t slab = grid.slabs.largest();
    for (int axis = 2; axis < 4; ++axis)
        slab[axis] = std::min(slab[axis] * grain[axis], g.tiles[axis]);
    return slab;
}

namespace {

// The time of one product of vectors, in multiply-adds.
double product_time(const geometry_t &g, const machine_t &machine) {
    const double share =
        is_paired(g.dot) ? 1 / machine.pair_speedup() + machine.tuning->pair_margin : 1;
    return product_instructions(g.isa, g.dot) * share;
}

class tile_planner_t {
public:
    tile_planner_t(const geometry_t &g, const machine_t &machine, const blocking_limits_t &limits)
        : g_(g), machine_(machine), tuning_(*machine.tuning), limits_(limits),
          lanes_(vector_lanes(g.isa)), steps_(g.layout.chunks.depths * g.layout.chunks.steps),
          transform_cycles_(has_avx512(g.isa) ? tuning_.zmm_transform_cycles
                                              : tuning_.ymm_transform_cycles) {}

    blocking_t choose() const {
        blocking_t best{.cycles = HUGE_VAL};
        for (const weights_place_t place :
             {weights_place_t::stored, weights_place_t::held, weights_place_t::passing}) {
            if ((place == weights_place_t::stored) != g_.packing.winograd.is_stored) continue;
            for (int columns = g_.packing.n_block; columns >= lanes_; columns -= lanes_)
                if (columns == g_.packing.n_block ||
                    (g_.packing.n_block % columns == 0 && lacks_work()))
                    try_slabs({.grain = grain(),
                               .strip_columns = columns,
                               .place = place,
                               .chunks = chunks_for(place, columns)},
                              best);
        }
        return best;
    }

private:
    // Narrower strips need kernels of their own, so they are only for large teams.
    bool lacks_work() const {
        constexpr int large_team = 8, enough_tiles = 32;
        return !limits_.packs && machine_.threads >= large_team &&
               volume(g_.tiles) * g_.packing.panels() < dim_t(enough_tiles) * machine_.threads;
    }

    // Slabs of whole bundles are alike, and so share their lists of tiles.
    extents_t grain() const {
        constexpr dim_t small_bundle = 8;
        const dim_t height = g_.tilings[1].dilation, width = g_.tilings[2].dilation;
        if (limits_.stages_output) return {1, 1, height, width};
        return {1, 1, 1, width <= small_bundle ? width : 1};
    }

    chunks_t chunks_for(weights_place_t place, int columns) const {
        chunks_t chunks = g_.layout.chunks;
        if (place != weights_place_t::passing || g_.is_exact()) return chunks;
        const dim_t room =
            std::max<dim_t>(machine_.l2_bytes / 4 / (g_.layout.rows * columns * 4), 32);
        chunks.chunk_depths = 1;
        chunks.chunk_steps =
            std::min(round_up(div_up(chunks.steps, div_up(chunks.steps, room)), reduction_unroll),
                     chunks.steps);
        return chunks;
    }

    // Slabs of up to `most` tiles. Under taps over depth they are several outputs deep.
    slab_grid_t cut(const extents_t &grain, dim_t most) const {
        most = div_up(most, volume(grain));
        extents_t extents{1, std::min({g_.tiles[1], 3 * g_.depth_taps() - 2, most}), 1, 1};
        slab_grid_t grid;
        for (int axis = 3; axis >= 0; --axis) {
            extents[axis] = 1;
            const dim_t room =
                std::min(most / volume(extents), axis == 0 ? limits_.most_images : most);
            grid.sizes[axis] = div_up(g_.tiles[axis], grain[axis]);
            grid.parts[axis] = div_up(grid.sizes[axis], std::max<dim_t>(room, 1));
            extents[axis] = div_up(grid.sizes[axis], grid.parts[axis]);
        }
        return grid;
    }

    dim_t transform_bytes(const blocking_t &b) const {
        return g_.layout.rows * steps_ * b.strip_bytes();
    }
    dim_t taps_bytes(const blocking_t &b) const {
        return g_.layout.scales_offset * b.strip_columns / g_.packing.n_block;
    }

    // What a thread keeps of a block's weights bounds its scratch.
    std::vector<dim_t> block_counts(const blocking_t &b) const {
        const dim_t strips = b.strips(g_);
        const dim_t kept = (limits_.packs ? taps_bytes(b) : 0) +
                           (b.place == weights_place_t::held ? transform_bytes(b) : 0);
        const dim_t fewest =
            kept == 0 ? 1 : div_up(strips, std::max<dim_t>(8 * machine_.l2_bytes / kept, 1));
        std::vector<dim_t> counts{std::min(round_up(fewest, machine_.threads), strips)};
        for (dim_t blocks = fewest; blocks <= 64 * fewest; blocks *= 2) {
            if (std::min(blocks, strips) != counts[0]) counts.push_back(std::min(blocks, strips));
            if (blocks >= strips) break;
        }
        return counts;
    }

    void try_slabs(blocking_t b, blocking_t &best) const {
        const std::vector<dim_t> counts = block_counts(b);
        const auto try_blocks = [&] {
            for (const dim_t blocks : counts) {
                b.grid.panel_blocks = blocks;
                b.grid.threads = int(std::min<dim_t>(machine_.threads, b.grid.items()));
                b.cycles = cycles(b);
                if (b.cycles < best.cycles) best = b;
            }
        };
        extents_t last_parts{};
        for (const dim_t most : {2, 4, 6, 8, 12, 16, 18, 24, 32, 42, 48, 64, 80, 100}) {
            b.grid.slabs = cut(b.grain, most);
            // Beyond this the weights gain little, and the slab leans on a cache that others share.
            const dim_t slab_bytes =
                g_.positions * g_.source_rows(b.largest_slab(g_)) * g_.source_row_bytes;
            if (most > 32 && slab_bytes > 5 * machine_.l2_bytes) break;
            if (std::exchange(last_parts, b.grid.slabs.parts) == b.grid.slabs.parts) continue;
            try_blocks();
            if (b.grid.slabs.count() == 1) break;
        }
        // Whole rows may not come out at one slab for each thread of a large team, while boxes do.
        if (!lacks_work()) return;
        b.grid.slabs = cut(b.grain, 1);
        const extents_t &sizes = b.grid.slabs.sizes;
        for (dim_t height = 2; height <= std::min<dim_t>(sizes[2], 8); ++height)
            for (dim_t width = 1; width < sizes[3] && height * width <= 24; ++width) {
                b.grid.slabs.parts[2] = div_up(sizes[2], height);
                b.grid.slabs.parts[3] = div_up(sizes[3], width);
                try_blocks();
            }
    }

    // The share of so many bytes, met over and over, that comes from beyond L2.
    double misses(dim_t bytes) const {
        return std::clamp(double(bytes) / double(machine_.l2_bytes) - 0.7, 0.0, 1.0);
    }

    // Work that is overlapped with reading takes a little longer than the longer of the two.
    static double overlapped(double work, double reading) {
        return std::sqrt(
            std::sqrt(work * work * work * work + reading * reading * reading * reading));
    }

    // Of one strip, if all came from L1.
    double product_cycles(const blocking_t &b, dim_t tiles, double vectors) const {
        const int width = b.strip_columns / lanes_;
        const auto chunks = double(b.chunks.count());
        const double steps =
            double(steps_) + (is_paired(g_.dot) ? chunks * tuning_.pair_tile_steps : 0);
        const auto register_tiles = double(div_up(tiles, tile_rows(g_.isa, g_.dot, width)));
        return double(g_.positions) *
               (product_time(g_, machine_) * step_cycles(g_.isa, g_.dot, tiles, width) * steps *
                    vectors / width +
                chunks * (register_tiles * tuning_.register_tile_cycles + tuning_.call_cycles));
    }

    // To stage, measure and transform the source of one group.
    double source_cycles(const extents_t &slab, double spilling) const {
        const auto rows = double(g_.positions * g_.source_rows(slab));
        const double transform =
            rows * double(g_.segments * g_.vectors) * transform_cycles_ * spilling;
        const auto pixels = double(g_.most_source_pixels(slab));
        const double staging =
            g_.pads_channels
                ? pixels * double(g_.vectors * vector_bytes(g_.isa)) * tuning_.copy_cycles
                : 0;
        const double guard = g_.is_exact() ? 0 : pixels * double(g_.vectors + 2);
        // Floats are scaled in place, so what spills comes in and goes out. Integers are only read.
        const double pair_columns =
            tuning_.pair_row_columns * (g_.is_exact() ? 0.25 : spilling * spilling);
        const double pairing =
            is_paired(g_.dot) ? rows * double(steps_) * pair_columns / (2 * lanes_) : 0;
        return staging + transform + guard + pairing;
    }

    struct item_cycles_t {
        double first, later; // of the items that share a block
    };

    item_cycles_t item_cycles(const blocking_t &b, const extents_t &slab, dim_t strips) const {
        const dim_t tiles = volume(slab);
        const double vectors = double(div_up(g_.packing.n, lanes_)) / double(b.group_strips(g_));
        const bool passes = b.place == weights_place_t::passing;
        const dim_t transform = transform_bytes(b), taps = taps_bytes(b);
        const dim_t chunk =
            passes ? g_.layout.rows * b.chunks.chunk_depths * b.chunks.chunk_steps * b.strip_bytes()
                   : 0;
        const dim_t buffers = g_.positions * (g_.source_rows(slab) * g_.source_row_bytes +
                                              2 * tiles * b.strip_bytes());
        // What each slab reads of the weights. A strip of wider steps uses only some cache sets.
        const dim_t weights = passes ? taps : transform;
        const dim_t step_bytes = b.place == weights_place_t::stored ? g_.layout.step_bytes
                                                                    : dim_t(g_.packing.n_block) * 4;
        const dim_t spread =
            b.place == weights_place_t::held ? 1 : div_up(step_bytes, b.strip_bytes());
        const dim_t footprint = weights * spread;
        const dim_t strip_set = buffers + (passes ? chunk : weights);

        const double products = product_cycles(b, tiles, vectors);
        const double rereading = tuning_.stream_cycles * double(buffers) * misses(strip_set);
        const double cold_cycles = tuning_.stream_cycles + tuning_.memory_cycles;
        const double warm = tuning_.stream_cycles * double(weights) *
                            misses(std::max(strips * weights, footprint) + buffers + chunk);
        // Nor are its lines prefetched, and each brings its neighbour along.
        const double cold = b.place == weights_place_t::held
                                ? warm
                                : cold_cycles * double(weights * std::min<dim_t>(spread, 2));

        const double spilling = 1 + 0.25 * misses(strip_set) + 0.75 * misses(buffers);
        const double transforming =
            double(transform) / vector_bytes(g_.isa) * tuning_.weights_transform_cycles;
        const double inverse = double(g_.positions * tiles * g_.layout.chunks.count()) * vectors *
                               transform_cycles_ * spilling;
        // A chunk reads a short run of each row of the source and all of the sums, unannounced.
        const dim_t sums = g_.positions * tiles * b.strip_bytes();
        const double stalls = rereading + tuning_.stream_cycles *
                                              double(2 * sums * (b.chunks.count() - 1)) *
                                              misses(strip_set);
        const double strip = inverse + (passes ? transforming + stalls : 0);
        double once = limits_.packs ? double(taps) * tuning_.pack_cycles : 0;
        if (b.place == weights_place_t::held)
            once += transforming + cold_cycles * double(taps) +
                    tuning_.stream_cycles * double(transform) * misses(strips * transform);

        const double others = tuning_.item_cycles + double(div_up(strips, b.group_strips(g_))) *
                                                        source_cycles(slab, spilling);
        return {others + double(strips) * (strip + once + overlapped(products, cold + rereading)),
                others + double(strips) * (strip + overlapped(products, warm + rereading))};
    }

    double cycles(const blocking_t &b) const {
        const dim_t items = div_up(b.grid.items(), b.grid.threads), slabs = b.grid.slabs.count();
        const extents_t slab = b.largest_slab(g_);
        const auto [first, later] = item_cycles(b, slab, b.block_strips(g_));
        // Sizes alternate, so a thread's share passes the mean by one large item's excess at most.
        const double mean_share = double(volume(g_.tiles)) / double(slabs * volume(slab));
        return later * (1 + double(items - 1) * std::pow(mean_share, 0.8)) +
               (first - later) * double(div_up(items, slabs)) +
               machine_.waking_cycles(b.grid.threads);
    }

    const geometry_t &g_;
    const machine_t &machine_;
    const tuning_t &tuning_;
    blocking_limits_t limits_;
    int lanes_;
    dim_t steps_; // of a whole sum
    double transform_cycles_;
};

} // namespace

blocking_t choose_blocking(const geometry_t &g, const machine_t &machine,
                           const blocking_limits_t &limits) {
    return tile_planner_t(g, machine, limits).choose();
}

double least_cycles(const geometry_t &g, const machine_t &machine) {
    const double vectors = double(g.packing.groups * div_up(g.packing.n, vector_lanes(g.isa)));
    const double steps = double(g.layout.chunks.depths * g.layout.chunks.steps);
    return product_time(g, machine) * double(g.positions * volume(g.tiles)) * steps * vectors / 2;
}

} // namespace kiln::impl::x64::winograd
