// The loops of Winograd's algorithm. A slab is a box of tiles, and a block a range of strips of
// columns (blocking.hpp). For one item, a slab by a block:
//
//   for each group in the block
//       floats: measure the slab's pixels, and list the tiles that hold an outlier       guard.hpp
//       transform the source of the slab's tiles to their positions                     source.hpp
//       for each strip of the group                                               one unit of work
//           for each chunk of the sum over depth taps, segments and channels
//               transform the chunk's weights, unless they are stored or held    strip_weights.hpp
//               for each position: sums[tile] += Σ_k source[tile, k] * weights[k]  the microkernel
//               integers: transform the sums back and gather them, before they can overflow
//           for each batch of tiles
//               transform the sums back to pixels
//               compute the listed tiles again, directly                           direct_tile.hpp
//               run the epilogue
#include "cpu/x64/conv/winograd/stage.hpp"

#include "cpu/x64/conv/winograd/direct_tile.hpp"
#include "cpu/x64/conv/winograd/epilogue_kernel.hpp"
#include "cpu/x64/conv/winograd/guard.hpp"
#include "cpu/x64/conv/winograd/zero_point.hpp"
#include "cpu/x64/weights/panel_kernels.hpp"

namespace kiln::impl::x64 {
namespace winograd {
namespace {

struct kernels_t {
    reduction_kernel_t multiply, multiply_taps;
    kernel_t<inverse_args_t> inverse;
    kernel_t<finish_args_t> finish;
};

// Half of the lines that a register tile reads: two tiles fetch all weights of the next position.
// The lines of a strip that is narrower than the steps that it comes from do not lie together.
int prefetches(const conf_t &conf) {
    const geometry_t &g = conf.geometry;
    const blocking_t &b = conf.blocking;
    if (b.strip_bytes() <
        (b.place == weights_place_t::stored ? g.layout.step_bytes : dim_t(g.packing.n_block) * 4))
        return 0;
    return int(div_up(unrolled_steps(g.dot) * b.strip_bytes(), dim_t(2) * 64));
}

kernels_t fetch_kernels(const conf_t &conf, int columns) {
    const geometry_t &g = conf.geometry;
    const int strip_bytes = int(conf.blocking.strip_bytes()),
              vectors = int(div_up(columns, vector_lanes(g.isa)));
    const int step_bytes = g.packing.winograd.is_stored ? int(g.layout.step_bytes) : strip_bytes;
    kernels_t kernels;
    kernels.multiply =
        fetch_reduction({g.isa, g.dot, operand_type(g.dot), columns, step_bytes, prefetches(conf)});
    if (!g.is_exact())
        kernels.multiply_taps = fetch_reduction({g.isa, dot_t::fma, g.packing.element, columns,
                                                 int(g.packing.step_bytes()), prefetches(conf)});
    kernels.inverse =
        fetch_inverse({base_isa(g.isa), g.schemes, sum_type(g.dot), vectors, strip_bytes});
    kernels.finish = fetch_finish({g.isa, columns, strip_bytes, conf.output.epilogue()});
    return kernels;
}

class winograd_stage_t : public stage_t {
public:
    explicit winograd_stage_t(const conf_t &conf)
        : stage_t(conf), winograd(conf), source(conf),
          transform(conf.isa,
                    conf.geometry.packing.winograd.is_stored ? packing_t{} : conf.geometry.packing),
          kernels(conf.problem.oc, conf.blocking.strip_columns,
                  [&](int columns) { return fetch_kernels(conf, columns); }),
          rows(weight_rows(conf.geometry.schemes)) {
        if (conf.geometry.is_exact()) return;
        measure = fetch_energy_kernel(conf.isa, conf.problem.src.type, conf.problem.ic);
        gather = direct_tile_worker_t::fetch_gather(conf);
    }

    void run(claims_t &claims, const stage_operands_t &operands) const override;

    const conf_t &winograd;
    source_kernels_t source;
    panel_transform_t transform;
    panel_kernels_t<kernels_t> kernels;
    std::vector<int> rows; // of the transformed weights, for each position
    kernel_t<energy_args_t> measure;
    kernel_t<forward_args_t> gather;
};

class worker_t {
public:
    worker_t(const winograd_stage_t &c, const stage_operands_t &operands)
        : c_(c), conf_(c.winograd), g_(conf_.geometry), b_(conf_.blocking),
          chunks_(b_.chunks.count()), zero_point_(conf_, operands.src_zero_points),
          source_(conf_, c.source, operands, zero_point_.padding()),
          weights_(conf_, c.transform, operands), guard_(conf_, c.measure, operands.scratch),
          direct_(conf_, c.gather, operands.scratch), writer_(operands.dst),
          transformed_(conf_.transformed.get(operands.scratch)),
          sums_(conf_.sums.get(operands.scratch)), pixels_(conf_.pixels.get(operands.scratch)),
          common_start_(conf_.common_start.get(operands.scratch)),
          partial_(conf_.partial.get(operands.scratch)), rows_(conf_.rows.get(operands.scratch)),
          tiles_(conf_.tiles.get(operands.scratch)), offsets_(conf_.offsets.get(operands.scratch)) {
    }

    void run(dim_t unit) {
        if (unit / b_.grid.item_units != item_) enter(unit / b_.grid.item_units);
        const dim_t index = block_.begin + unit % b_.grid.item_units;
        if (index >= block_.end) return;
        strip_ = weights_.strip(index);
        kernels_ = &c_.kernels.of(strip_.channels.size() == b_.strip_columns);
        if (strip_.group != group_)
            transform_source();
        else if (conf_.weights.is_staged())
            inspect_source(); // only packed panels share their channel scales
        if (conf_.looks_ahead && !conf_.output.is_staged()) outputs_ = lookahead_to_outputs();
        for (dim_t chunk = 0; chunk < chunks_; ++chunk) {
            multiply(chunk);
            if (g_.is_exact() && chunk + 1 < chunks_) gather_integers(chunk);
        }
        lacks_pairing_ = false;
        finish();
        if (index + 1 == block_.end) writer_.close();
    }

private:
    range_t block_of(dim_t item) const { return b_.grid.block_of(item, b_.strips(g_)); }
    dim_t strip_turns() const { return chunks_ * g_.positions; }

    void enter(dim_t item) {
        const dim_t slabs = b_.grid.slabs.count();
        if (item_ < 0 || item % slabs != item_ % slabs) group_ = -1;
        item_ = item;
        block_ = block_of(item);
        weights_.enter(block_);
        open(b_.slab_of(g_, item));
    }

    void open(const slab_t &slab) {
        const range_t channels{weights_.strip(block_.begin).channels.begin,
                               weights_.strip(block_.end - 1).channels.end};
        box_ = {{slab[0].begin, 0, 0, 0, channels.begin},
                {slab[0].size(), 0, 0, 0, channels.size()}};
        for (int axis = 1; axis < 4; ++axis) {
            const range_t outputs = g_.tilings[axis - 1].outputs_of(slab[axis]);
            box_.origin[axis] = outputs.begin;
            box_.extent[axis] = outputs.size();
        }
        slab_ = slab;
        tile_count_ = volume(extents_of(slab));
        strides_ = writer_.open(box_);
        slice_bytes_ = slab[2].size() * slab[3].size() * g_.source_row_bytes;
        if (!is_listed()) list_tiles();
    }

    // Whether the lists of an earlier slab start with those of this one: the two are alike, but
    // that this one may be shorter on its outermost axis.
    bool is_listed() const {
        if (listed_.slab[0].empty() ||
            box_.extent[channel_axis] != listed_.box.extent[channel_axis])
            return false;
        bool is_outermost = true;
        for (int axis = 0; axis < 4; ++axis) {
            const range_t tiles = slab_[axis], listed = listed_.slab[axis];
            const auto is_cut_off = [&](const box_t &box) {
                return axis > 0 && box.origin[axis] + box.extent[axis] == g_.tilings[axis - 1].out;
            };
            const bool is_same =
                tiles.size() == listed.size() && box_.extent[axis] == listed_.box.extent[axis];
            const bool is_front = is_outermost && tiles.size() < listed.size() &&
                                  !is_cut_off(box_) && !is_cut_off(listed_.box);
            if (!is_same && !is_front) return false;
            if (axis > 0 && (tiles.begin - listed.begin) % g_.tilings[axis - 1].dilation != 0)
                return false;
            is_outermost = is_outermost && listed.size() == 1;
        }
        return true;
    }

    void list_tiles() {
        listed_ = {slab_, box_};
        const tiling_t &down = g_.tilings[1], &across = g_.tilings[2];
        const dim_t row_stride = down.dilation * strides_[2],
                    pixel_stride = across.dilation * strides_[3];
        dim_t count = 0, pixels = 0;
        for_each_tile(slab_, [&](const tile_place_t &at) {
            const dim_t image = at[0] - slab_[0].begin;
            const dim_t height = down.valid_outputs(at[2]), width = across.valid_outputs(at[3]);
            const dim_t only_tapped = image * (g_.depth_taps() - 1) * slice_bytes_;
            rows_[count] = {count * g_.source_row_bytes + only_tapped, 0};
            tiles_[count++] = {width, height * width, pixels};
            const dim_t first = image * strides_[0] + (at[1] - box_.origin[1]) * strides_[1] +
                                (down.first_output(at[2]) - box_.origin[2]) * strides_[2] +
                                (across.first_output(at[3]) - box_.origin[3]) * strides_[3];
            for (dim_t h = 0; h < height; ++h)
                for (dim_t w = 0; w < width; ++w)
                    offsets_[pixels++] = first + h * row_stride + w * pixel_stride;
        });
    }

    void inspect_source() {
        if (!g_.is_exact())
            guard_.inspect(slab_, *located_, strip_.panel + g_.layout.scales_offset);
    }

    // The inputs that come next are fetched during the products of this group's strips.
    void transform_source() {
        group_ = strip_.group;
        located_ = &source_.locate(slab_, group_);
        inspect_source();
        source_.transform(slab_, transformed_);
        lacks_pairing_ = is_paired(g_.dot);
        if (!conf_.looks_ahead) return;
        const dim_t group_strips = b_.group_strips(g_),
                    end = std::min((group_ + 1) * group_strips, block_.end);
        const dim_t turns = strip_turns() * (end - strip_.index), next = item_ + 1;
        if (end < block_.end)
            next_source_ = source_.lookahead(slab_, group_ + 1, turns);
        else if (next < b_.grid.items())
            next_source_ =
                source_.lookahead(b_.slab_of(g_, next), block_of(next).begin / group_strips, turns);
    }

    lookahead_t lookahead_to_outputs() const {
        const view_t &dst = conf_.problem.dst;
        point_t extent = box_.extent;
        extent[channel_axis] = strip_.channels.size();
        return {writer_.values().dst + strip_.channels.begin * size_of(dst.type), dst, extent,
                strip_turns()};
    }

    reduction_args_t arguments_for(dim_t index, const chunk_t &chunk,
                                   const matrices_t &weights) const {
        reduction_args_t args;
        args.a = transformed_ + chunk.depths.begin * slice_bytes_ + chunk.steps.begin * 4;
        args.rows = rows_;
        args.row_count = tile_count_;
        args.steps = chunk.steps.size();
        args.taps[2] = {chunk.depths.size(), slice_bytes_, weights.depth_bytes};
        args.ldb = g_.layout.piece_bytes;
        args.sums = sums_;
        args.sums_row_bytes = args.start_row_bytes = conf_.sums_tile_bytes;
        if (!is_paired(g_.dot)) return args;
        args.row_terms = g_.source_terms_offset + index * row_terms_bytes - chunk.steps.begin * 4;
        args.column_terms = g_.layout.paired(index).terms_offset;
        args.applies_scales = 1;
        return args;
    }

    // Each position fetches the weights of the next, spread over all of its steps. Where they pass
    // through the scratch, the positions fetch the taps of the next chunk, `turns` to a tap.
    void multiply(dim_t index) {
        const chunk_t chunk = b_.chunks[index],
                      next_chunk = b_.chunks[index + 1 < chunks_ ? index + 1 : 0];
        const strip_t next_strip =
            index + 1 < chunks_
                ? strip_
                : weights_.strip(strip_.index + 1 < block_.end ? strip_.index + 1 : block_.begin);
        const matrices_t weights = weights_.fetch(strip_, chunk);
        const char *const next_weights = weights_.locate(next_strip, next_chunk).first;
        const bool passes = b_.place == weights_place_t::passing,
                   goes_on = index > 0 && !g_.is_exact();
        const dim_t taps = passes ? c_.transform.segment_taps() : 0,
                    turns = passes ? g_.positions / taps : 1;
        const dim_t step_bytes = (passes ? g_.packing.step_bytes() : b_.strip_bytes()) / turns;
        const dim_t register_tiles =
            div_up(tile_count_, tile_rows(g_.isa, g_.dot, b_.strip_columns / vector_lanes(g_.isa)));

        reduction_args_t args = arguments_for(index, chunk, weights);
        args.prefetch_step = std::min(div_up(unrolled_steps(g_.dot) * step_bytes, register_tiles),
                                      dim_t(64) * prefetches(conf_));
        for (dim_t position = 0; position < g_.positions; ++position) {
            args.b = weights.first + c_.rows[position] * weights.row_bytes;
            if (position < taps * turns)
                args.prefetch = next_strip.panel +
                                c_.transform.offset_of_tap(next_chunk, position / turns) +
                                position % turns * next_chunk.steps.size() * step_bytes;
            else
                args.prefetch = position + 1 < g_.positions
                                    ? weights.first + c_.rows[position + 1] * weights.row_bytes
                                    : next_weights;
            args.start = goes_on ? args.sums : nullptr;
            next_source_.take_turn();
            outputs_.take_turn();
            if (lacks_pairing_)
                source_.pair(
                    transformed_ + position * conf_.transformed_position_bytes, tile_count_, index,
                    strip_.panel + g_.layout.rows_offset + c_.rows[position] * g_.layout.row_bytes);
            kernels_->multiply(args);
            args.a += conf_.transformed_position_bytes;
            args.sums += b_.strip_bytes();
        }
    }

    // Integer outputs start from the zero point's share, and gather in each tile's own buffer.
    inverse_args_t inverse_for(dim_t chunk) const {
        inverse_args_t args{.sums = sums_,
                            .sums_tile_bytes = conf_.sums_tile_bytes,
                            .tile_count = tile_count_,
                            .tiles = tiles_,
                            .tile_bytes = sizeof(tile_t),
                            .pixels = pixels_};
        if (!g_.is_exact()) return args;
        const bool starts_alike = chunk == 0 && !zero_point_.varies();
        if (starts_alike)
            zero_point_.start(strip_, common_start_);
        else if (chunk == 0)
            start_each_pixel();
        args.start = starts_alike ? common_start_ : partial_;
        args.start_pixel_bytes = starts_alike ? 0 : b_.strip_bytes();
        return args;
    }

    void start_each_pixel() const {
        const tiling_t &down = g_.tilings[1], &across = g_.tilings[2];
        uint32_t *to = partial_;
        for_each_tile(slab_, [&](const tile_place_t &at) {
            for (dim_t h = 0; h < down.outputs; ++h)
                for (dim_t w = 0; w < across.outputs; ++w, to += b_.strip_columns)
                    zero_point_.start(strip_,
                                      {0, at[1], down.first_output(at[2]) + h * down.dilation,
                                       across.first_output(at[3]) + w * across.dilation},
                                      to);
        });
    }

    void gather_integers(dim_t chunk) const {
        const tile_t whole{g_.tilings[2].outputs, g_.tile_pixels(), 0};
        inverse_args_t args = inverse_for(chunk);
        args.tiles = &whole;
        args.tile_bytes = 0;
        args.pixels = partial_;
        kernels_->inverse(args);
    }

    void finish() const {
        inverse_args_t args = inverse_for(chunks_ - 1);
        std::span<const direct_tile_t> direct = guard_.direct_tiles();
        const char *taps = strip_.panel + strip_.columns.begin * size_of(g_.packing.element);
        for (dim_t first = 0; first < tile_count_; first += args.tile_count) {
            args.tile_count = std::min(conf_.batch_tiles, tile_count_ - first);
            kernels_->inverse(args);
            const dim_t end = first + args.tile_count, first_pixel = tiles_[first].first_pixel;
            for (; !direct.empty() && direct[0].index < end; direct = direct.subspan(1))
                direct_.compute(direct[0].place, *located_, kernels_->multiply_taps, taps,
                                pixels_ + (tiles_[direct[0].index].first_pixel - first_pixel) *
                                              b_.strip_bytes());
            kernels_->finish(
                {.sums = pixels_,
                 .pixels = tiles_[end - 1].first_pixel + tiles_[end - 1].pixels - first_pixel,
                 .offsets = offsets_ + first_pixel,
                 .values = &writer_.values(),
                 .column = strip_.channels.begin});
            args.sums += args.tile_count * args.sums_tile_bytes;
            args.tiles += args.tile_count;
            args.start += args.tile_count * g_.tile_pixels() * args.start_pixel_bytes / 4;
        }
    }

    const winograd_stage_t &c_;
    const conf_t &conf_;
    const geometry_t &g_;
    const blocking_t &b_;
    const dim_t chunks_;
    const zero_point_t zero_point_;

    source_transformer_t source_;
    strip_weights_t weights_;
    guard_t guard_;
    direct_tile_worker_t direct_;
    output_t::writer_t &writer_;
    char *transformed_, *sums_, *pixels_;
    uint32_t *common_start_, *partial_;
    row_t *rows_;
    tile_t *tiles_;
    dim_t *offsets_;

    dim_t item_ = -1, group_ = -1; // that is open, and whose source is transformed
    bool lacks_pairing_ = false;   // a position's rows are readied as the first strip comes to them
    slab_t slab_;
    range_t block_;
    strip_t strip_;
    const kernels_t *kernels_ = nullptr; // of that strip
    const slab_source_t *located_ = nullptr;
    box_t box_;
    struct {
        slab_t slab;
        box_t box;
    } listed_{}; // whose tiles are in rows_, tiles_ and offsets_
    point_t strides_{};
    dim_t tile_count_ = 0, slice_bytes_ = 0;
    lookahead_t next_source_, outputs_;
};

void winograd_stage_t::run(claims_t &claims, const stage_operands_t &operands) const {
    worker_t worker(*this, operands);
    while (const std::optional unit = claims.next()) worker.run(*unit);
}

stage_plan_t plan(const layer_t &layer, const machine_t &machine, dim_t variant) {
    scratchpad_t scratchpad;
    const conf_t conf = init_conf(layer, machine, variant, scratchpad);
    return make_stage_plan<winograd_stage_t>("jit_winograd", conf, scratchpad);
}

} // namespace
} // namespace winograd

const conv_algorithm_t winograd_algorithm{.kind = conv_algorithm_t::kind_t::winograd,
                                          .refusal = winograd::refusal,
                                          .estimate = winograd::estimate,
                                          .plan = winograd::plan};

} // namespace kiln::impl::x64
