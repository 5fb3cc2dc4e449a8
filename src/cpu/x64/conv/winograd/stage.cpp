// The loops of Winograd's algorithm. A slab is a box of tiles; for one item:
//
//   for each group in the block: transform the source of the slab's tiles to their positions
//       for each panel of the group                                  one unit of work
//           for each position: sums[tile] = Σ_k source[tile, k] * weights[k]    the microkernel
//           for each tile: transform the sums back, and run the epilogue
#include "cpu/x64/conv/winograd/stage.hpp"

#include "cpu/x64/conv/winograd/source.hpp"
#include "cpu/x64/conv/winograd/zero_point.hpp"
#include "cpu/x64/weights/panel_kernels.hpp"

namespace kiln::impl::x64 {
namespace winograd {
namespace {

struct kernels_t {
    reduction_kernel_t multiply;
    kernel_t<inverse_args_t> inverse;
};

// Half of the lines that a register tile reads: two tiles fetch all weights of the next position.
int prefetches(const packing_t &packing) {
    return int(div_up(reduction_unroll * packing.step_bytes(), dim_t(2) * 64));
}

class winograd_stage_t : public stage_t {
public:
    explicit winograd_stage_t(const conf_t &conf)
        : stage_t(conf), winograd(conf), source(conf),
          transform_panel(conf.weights.is_staged() ? conf.geometry.packing : packing_t{}) {
        const geometry_t &g = conf.geometry;
        const auto fetch = [&](int columns) -> kernels_t {
            return {fetch_reduction({g.isa, g.dot, g.packing.element, columns,
                                     int(g.packing.step_bytes()), prefetches(g.packing)}),
                    fetch_inverse({g.isa, schemes_of(g.packing), columns, int(g.sums_row_bytes()),
                                   conf.output.epilogue()})};
        };
        kernels = {g.packing.n, g.packing.n_block, fetch};
        for (const int row : weight_rows(schemes_of(g.packing)))
            weight_offsets.push_back(row * g.depth_taps() * g.packing.tap_bytes());
    }

    void run(claims_t &claims, const stage_operands_t &operands) const override;

    const conf_t &winograd;
    source_kernels_t source;
    panel_transform_t transform_panel;
    panel_kernels_t<kernels_t> kernels;
    std::vector<dim_t> weight_offsets; // of each position, within a panel's transform
};

class worker_t {
public:
    worker_t(const winograd_stage_t &c, const stage_operands_t &operands)
        : c_(c), conf_(c.winograd), p_(conf_.problem), g_(conf_.geometry), b_(conf_.grid),
          packing_(g_.packing), panel_bytes_(packing_.panel_bytes()),
          group_panels_(packing_.panels_per_run()), block_panels_(conf_.block_panels()),
          zero_point_(conf_, operands.src_zero_points),
          source_(conf_, c.source, operands, zero_point_.padding()), weights_(operands.weights),
          writer_(operands.dst), transformed_(conf_.transformed.get(operands.scratch)),
          sums_(conf_.sums.get(operands.scratch)), pixels_(conf_.pixels.get(operands.scratch)),
          common_start_(conf_.common_start.get(operands.scratch)),
          partial_(conf_.partial.get(operands.scratch)), rows_(conf_.rows.get(operands.scratch)),
          tiles_(conf_.tiles.get(operands.scratch)), offsets_(conf_.offsets.get(operands.scratch)) {
    }

    // A unit is one panel of an item.
    void run(dim_t unit) {
        if (unit / block_panels_ != item_) enter(unit / block_panels_);
        const dim_t panel = block_.begin + unit % block_panels_;
        if (panel >= block_.end) return;
        if (panel / group_panels_ != group_) transform_source(panel);
        if (conf_.looks_ahead && !conf_.output.is_staged()) outputs_ = outputs_of(panel);
        for (dim_t chunk = 0; chunk < g_.chunks(); ++chunk) {
            multiply(panel, chunk);
            transform_back(panel, chunk);
        }
        if (panel + 1 == block_.end) writer_.close();
    }

private:
    void enter(dim_t item) {
        if (item_ < 0 || item % b_.slabs.count() != item_ % b_.slabs.count()) group_ = -1;
        item_ = item;
        slab_ = b_.slab_of(item);
        read_weights(block_of(item));
        open(slab_);
    }

    // The inputs that come next are fetched during the products of this group's panels.
    void transform_source(dim_t panel) {
        group_ = panel / group_panels_;
        source_.transform(slab_, group_, transformed_);
        if (!conf_.looks_ahead) return;
        const dim_t end = std::min((group_ + 1) * group_panels_, block_.end);
        const dim_t turns = panel_turns() * (end - panel), next = item_ + 1;
        if (end < block_.end)
            next_source_ = source_.lookahead(slab_, group_ + 1, turns);
        else if (next < b_.items())
            next_source_ =
                source_.lookahead(b_.slab_of(next), block_of(next).begin / group_panels_, turns);
    }

    dim_t panel_turns() const { return g_.chunks() * g_.positions; }
    range_t block_of(dim_t item) const { return b_.block_of(item, packing_.panels()); }
    dim_t column_of(dim_t panel) const {
        return panel / group_panels_ * p_.oc + panel % group_panels_ * packing_.n_block;
    }
    const char *weights_of(dim_t panel) const {
        return block_weights_ + (panel - block_.begin) * panel_bytes_;
    }
    const kernels_t &kernels_of(dim_t panel) const {
        return c_.kernels.of(panel % group_panels_ < p_.oc / packing_.n_block);
    }

    void read_weights(range_t block) {
        block_weights_ = weights_.read(block);
        if (conf_.weights.is_staged() && block != block_)
            for (dim_t i = 0; i < block.size(); ++i)
                c_.transform_panel(weights_.staged() + i * panel_bytes_);
        block_ = block;
    }

    // Opens the slab's outputs. Slabs of one extent share the lists of their tiles.
    void open(const slab_t &slab) {
        box_t box{{slab[0].begin, 0, 0, 0, column_of(block_.begin)},
                  {slab[0].size(), 0, 0, 0, column_of(block_.end) - column_of(block_.begin)}};
        for (int axis = 1; axis < 4; ++axis) {
            const dim_t outputs = g_.tilings[axis - 1].outputs;
            box.origin[axis] = slab[axis].begin * outputs;
            box.extent[axis] =
                std::min(slab[axis].end * outputs, p_.axes[axis - 1].out) - box.origin[axis];
        }
        const bool is_listed = tile_count_ > 0 && box.extent == box_.extent;
        box_ = box;
        strides_ = writer_.open(box);
        slice_bytes_ = slab[2].size() * slab[3].size() * g_.source_row_bytes();
        if (!is_listed) list_tiles();
    }

    // Calls visit(origin) for each tile, with the origin counted from that of the box.
    template <typename visit_t>
    void for_each_tile(const visit_t &visit) const {
        for (dim_t n = 0; n < box_.extent[0]; ++n)
            for (dim_t d = 0; d < box_.extent[1]; ++d)
                for (dim_t h = 0; h < box_.extent[2]; h += g_.tilings[1].outputs)
                    for (dim_t w = 0; w < box_.extent[3]; w += g_.tilings[2].outputs)
                        visit(point_t{n, d, h, w});
    }

    void list_tiles() {
        tile_count_ = 0;
        dim_t *offset = offsets_;
        for_each_tile([&](const point_t &at) {
            const dim_t height = std::min(g_.tilings[1].outputs, box_.extent[2] - at[2]);
            const dim_t width = std::min(g_.tilings[2].outputs, box_.extent[3] - at[3]);
            const dim_t only_tapped = at[0] * (g_.depth_taps() - 1) * slice_bytes_;
            rows_[tile_count_] = {tile_count_ * g_.source_row_bytes() + only_tapped, 0};
            tiles_[tile_count_++] = {width, height * width};
            const dim_t first = at[0] * strides_[0] + at[1] * strides_[1];
            for (dim_t h = at[2]; h < at[2] + height; ++h)
                for (dim_t w = at[3]; w < at[3] + width; ++w)
                    *offset++ = first + h * strides_[2] + w * strides_[3];
        });
    }

    lookahead_t outputs_of(dim_t panel) const {
        point_t extent = box_.extent;
        extent[channel_axis] = column_of(panel + 1) - column_of(panel);
        return {writer_.values().dst + column_of(panel) * size_of(p_.dst.type), p_.dst, extent,
                panel_turns()};
    }

    range_t depths_of(dim_t chunk) const {
        return split(g_.depth_taps(), g_.depth_chunks, chunk / g_.step_chunks);
    }
    range_t steps_of(dim_t chunk) const {
        return split(g_.steps, g_.step_chunks, chunk % g_.step_chunks);
    }

    const char *transformed_weights(dim_t panel, dim_t chunk) const {
        return weights_of(panel) + packing_.transform_offset() +
               depths_of(chunk).begin * packing_.tap_bytes() +
               steps_of(chunk).begin * packing_.step_bytes();
    }

    // Each position fetches the weights of the next, spread over all of its steps.
    void multiply(dim_t panel, dim_t chunk) {
        const reduction_kernel_t &kernel = kernels_of(panel).multiply;
        const range_t depths = depths_of(chunk), steps = steps_of(chunk);
        const char *weights = transformed_weights(panel, chunk);
        const char *next_weights =
            chunk + 1 < g_.chunks()
                ? transformed_weights(panel, chunk + 1)
                : transformed_weights(panel + 1 < block_.end ? panel + 1 : block_.begin, 0);

        reduction_args_t args;
        args.a = transformed_ + depths.begin * slice_bytes_ + steps.begin * 4;
        args.rows = rows_;
        args.row_count = tile_count_;
        args.steps = steps.size();
        args.taps[2] = {depths.size(), slice_bytes_, packing_.tap_bytes()};
        args.sums = sums_;
        args.sums_row_bytes = g_.sums_tile_bytes();
        args.prefetch_step = std::min<dim_t>(div_up(reduction_unroll * packing_.step_bytes(),
                                                    div_up(tile_count_, g_.register_rows())),
                                             dim_t(64) * prefetches(packing_));
        for (dim_t position = 0; position < g_.positions; ++position) {
            args.b = weights + c_.weight_offsets[position];
            args.prefetch = position + 1 < g_.positions ? weights + c_.weight_offsets[position + 1]
                                                        : next_weights;
            next_source_.take_turn();
            outputs_.take_turn();
            kernel(args);
            args.a += conf_.transformed_position_bytes;
            args.sums += g_.sums_row_bytes();
        }
    }

    // Integer outputs gather in each tile's own buffer, until the last chunk finishes them.
    void transform_back(dim_t panel, dim_t chunk) const {
        inverse_args_t args{.sums = sums_,
                            .sums_tile_bytes = g_.sums_tile_bytes(),
                            .tile_count = tile_count_,
                            .pixels = pixels_,
                            .tiles = tiles_,
                            .offsets = offsets_,
                            .values = &writer_.values(),
                            .column = column_of(panel)};
        if (packing_.has_sums) {
            const bool starts_alike = chunk == 0 && !zero_point_.varies();
            if (starts_alike)
                zero_point_.start(weights_of(panel), common_start_);
            else if (chunk == 0)
                start_each_pixel(panel);
            args.start = starts_alike ? common_start_ : partial_;
            args.start_pixel_bytes = starts_alike ? 0 : g_.sums_row_bytes();
            if (chunk + 1 < g_.chunks()) {
                args.pixels = partial_;
                args.tiles = nullptr;
            }
        }
        kernels_of(panel).inverse(args);
    }

    void start_each_pixel(dim_t panel) const {
        uint32_t *to = partial_;
        const dim_t width = g_.tilings[2].outputs;
        for_each_tile([&](const point_t &at) {
            for (dim_t i = 0; i < g_.tile_pixels(); ++i, to += packing_.n_block)
                zero_point_.start(weights_of(panel),
                                  {0, box_.origin[1] + at[1], box_.origin[2] + at[2] + i / width,
                                   box_.origin[3] + at[3] + i % width},
                                  to);
        });
    }

    const winograd_stage_t &c_;
    const conf_t &conf_;
    const forward_problem_t &p_;
    const geometry_t &g_;
    const work_grid_t &b_;
    const packing_t &packing_;
    const dim_t panel_bytes_, group_panels_, block_panels_;
    const zero_point_t zero_point_;

    source_transformer_t source_;
    weights_reader_t &weights_;
    output_t::writer_t &writer_;
    char *transformed_, *sums_, *pixels_;
    uint32_t *common_start_, *partial_;
    row_t *rows_;
    tile_t *tiles_;
    dim_t *offsets_;

    dim_t item_ = -1, group_ = -1; // that is open, and whose source is transformed
    slab_t slab_;
    range_t block_;
    const char *block_weights_ = nullptr;
    box_t box_;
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
