// Runs an unpacked product. conf.hpp has the terms.
//
//   for each item                            a block of instances, of rows and of columns
//       for each block of the depth
//           find A, or stage it
//           for each pass: sums += A * B     in place; what the kernels cannot read there is staged
//       take off the zero points, and run the epilogue
#include "cpu/x64/matmul/unpacked/unpacked.hpp"

#include <cstring>
#include <numeric>

#include "common/runtime/threading.hpp"
#include "cpu/x64/jit/amx_tiles.hpp"
#include "cpu/x64/matmul/unpacked/conf.hpp"

namespace kiln::impl::x64::unpacked {
namespace {

// The kernels for one order of B: for whole panels, the whole vectors after them, and the rest.
class multiplier_t {
public:
    multiplier_t() = default;
    multiplier_t(const conf_t &c, order_t order)
        : order_(order), size_(size_of(c.b.type)), lanes_(vector_lanes(c.isa)) {
        const cpu_isa isa = c.dot == dot_t::fma ? base_isa(c.isa) : c.isa;
        if (order == order_t::dots) {
            by_vectors_[0] = fetch_dots_kernel({isa, c.dot, c.b.type, order});
            return;
        }
        // A row or two need more columns than other tiles to cover the latency of their sums.
        const bool is_low =
            c.block.rows + c.extra_rows() <= (order == order_t::by_rows || has_avx512(isa) ? 2 : 1);
        widest_ = order == order_t::by_rows  ? (has_avx512(isa) || is_low ? 4 : 2)
                  : !is_low && !c.uses_tiles ? 1
                  : has_avx512(isa)          ? 2
                                             : 4;

        const auto fetch = [&](int vectors, bool is_narrow) {
            const int most_rows = order == order_t::by_rows ? tile_rows(isa, c.dot, vectors)
                                  : has_avx512(isa)         ? 8
                                                            : 5;
            const int low_rows = order == order_t::by_rows || has_avx512(isa) ? 2 : 1;
            return fetch_product_kernel(
                {.isa = isa,
                 .dot = c.dot,
                 .b_type = c.b.type,
                 .order = order,
                 .tile_rows = c.uses_tiles ? 1
                              : is_low     ? low_rows
                                           : most_rows,
                 .vectors = vectors,
                 .is_narrow = int(is_narrow),
                 .prefetches = int(c.prefetches && order == order_t::by_columns),
                 .swaps_tiles = int(c.swaps_tiles && order == c.order)});
        };
        // Every block but the last has whole panels.
        const dim_t vectors = c.sizes.columns / lanes_;
        if (vectors >= widest_) by_vectors_[widest_] = fetch(widest_, false);
        if (const int rest = int(vectors % widest_); rest > 0)
            by_vectors_[rest] = fetch(rest, false);
        if (c.sizes.columns % lanes_ != 0 && order == order_t::by_rows)
            by_vectors_[0] = fetch(1, true);
    }

    void operator()(product_args_t args, dim_t columns) const {
        const auto run = [&](dim_t vectors, dim_t panels, dim_t width) {
            if (width == 0) return;
            args.panels = panels;
            by_vectors_[vectors](args);
            args.b.first += width * (order_ == order_t::by_rows ? size_ : args.b.pitch);
            args.sums.first += width * 4;
        };
        if (order_ == order_t::dots) return run(0, columns, columns);
        const dim_t vectors = columns / lanes_, rest = vectors % widest_;
        run(widest_, vectors / widest_, (vectors - rest) * lanes_);
        run(rest, 1, rest * lanes_);
        run(0, columns % lanes_, columns % lanes_);
    }

private:
    order_t order_ = order_t::by_rows;
    int size_ = 0, lanes_ = 1, widest_ = 1;
    std::array<product_kernel_t, 5> by_vectors_; // the first takes a count of columns
};

view_t staged_a_view(const conf_t &c) {
    const dim_t pitch = c.staged_a_pitch();
    return {operand_type(c.dot), {0, 0, (c.block.rows + c.extra_rows()) * pitch, pitch, 1}};
}

view_t staged_b_view(const conf_t &c, dim_t depth, dim_t columns) {
    if (c.order == order_t::dots)
        return {c.b.type, {0, 0, columns * c.staged_b_pitch(depth), 1, c.staged_b_pitch(depth)}};
    return {c.b.type, {0, 0, depth * c.staged_b_pitch(columns), c.staged_b_pitch(columns), 1}};
}

struct kernels_t {
    multiplier_t in_place, staged;
    box_copier_t stage_a, stage_b;
    kernel_t<finishing_args_t> finish;
    output_t output;

    explicit kernels_t(const conf_t &c) : staged(c, c.staged_order()), output(c.output) {
        const cpu_isa isa = c.uses_tiles ? cpu_isa::avx512_core_bf16 : c.isa;
        in_place = c.order == c.staged_order() ? staged : multiplier_t(c, c.order);
        if (c.stages_a)
            stage_a = {isa, c.a, staged_a_view(c),
                       c.shifts_a ? conversion_t::plus_128 : conversion_t::by_value};
        if (c.stages_b || c.depth_unit(c.order) > 1) stage_b = {isa, c.b, staged_b_view(c, 64, 64)};
        if (!c.sums_are_dst) finish = fetch_finishing_kernel(isa, c.output.epilogue());
    }
};

// One thread's work in one pass of the outer loops. The execution has the thread's own scratch.
class worker_t {
public:
    worker_t(const conf_t &conf, const kernels_t &kernels, const execution_t &execution)
        : c_(conf), kernels_(kernels), execution_(execution), dst_(kernels.output, execution, 0) {}

    void run(dim_t item) {
        const auto next_range = [&](dim_t product_sizes_t::*axis) {
            const dim_t first = item % c_.blocks(axis) * c_.block.*axis;
            item /= c_.blocks(axis);
            return range_t{first, std::min(first + c_.block.*axis, c_.sizes.*axis)};
        };
        columns_ = next_range(&product_sizes_t::columns);
        rows_ = next_range(&product_sizes_t::rows);
        instances_ = next_range(&product_sizes_t::instances);

        const point_t offsets = dst_.open(box_of(rows_, columns_));
        const dim_t pitch = c_.sums_pitch() * 4;
        sums_ = c_.sums_are_dst ? matrices_t{dst_.values().dst + columns_.begin * 4,
                                             offsets[width_axis] * 4, offsets[height_axis] * 4}
                                : matrices_t{c_.sums.get(execution_), pitch,
                                             (c_.block.rows + c_.extra_rows()) * pitch};
        std::fill_n(c_.row_totals.get(execution_), c_.row_totals.size(), 0);
        for (dim_t first = 0; first < c_.sizes.depth; first += c_.block.depth)
            add_products({first, std::min(first + c_.block.depth, c_.sizes.depth)});
        if (c_.sums_are_dst) return;

        if (c_.extra_rows() > 0 || c_.has_b_zero_points) subtract_zero_points();
        kernels_.finish({.sums = sums_,
                         .instances = instances_.size(),
                         .rows = rows_.size(),
                         .columns = columns_.size(),
                         .instance_offset = offsets[height_axis],
                         .row_offset = offsets[width_axis],
                         .column = columns_.begin,
                         .values = &dst_.values()});
        dst_.close();
    }

private:
    box_t box_of(range_t rows, range_t columns) const {
        return {{0, 0, instances_.begin, rows.begin, columns.begin},
                {1, 1, instances_.size(), rows.size(), columns.size()}};
    }

    static matrices_t matrices_at(const char *data, const view_t &view, const point_t &origin,
                                  int pitch_axis = width_axis) {
        const dim_t size = size_of(view.type);
        return {data + view.offset_of(origin) * size, view.strides[pitch_axis] * size,
                view.strides[height_axis] * size};
    }

    void add_products(range_t depth) {
        a_ = c_.stages_a
                 ? stage_a(depth)
                 : matrices_at(execution_.input(c_.a_argument), c_.a, box_of(rows_, depth).origin);
        a_depth_ = depth.begin;
        if (c_.stages_b) return add_staged(depth, columns_);

        const dim_t odd_columns =
            c_.order == order_t::by_columns ? columns_.size() % vector_lanes(c_.isa) : 0;
        const range_t whole{columns_.begin, columns_.end - odd_columns};
        const dim_t end = depth.end - depth.size() % c_.depth_unit(c_.order);
        for (dim_t first = depth.begin; first < end; first += c_.pass_depth) {
            const range_t pass{first, std::min(first + c_.pass_depth, end)};
            const int pitch_axis = c_.order == order_t::by_rows ? width_axis : channel_axis;
            multiply(kernels_.in_place,
                     matrices_at(execution_.input(c_.b_argument), c_.b, box_of(pass, whole).origin,
                                 pitch_axis),
                     pass, whole);
        }
        add_staged({end, depth.end}, whole);
        add_staged(depth, {whole.end, columns_.end});
    }

    void add_staged(range_t depth, range_t columns) const {
        char *const buffer = c_.staged_b.get(execution_);
        for (dim_t first = depth.begin; first < depth.end && !columns.empty();
             first += c_.staged_depth) {
            const box_t box =
                box_of({first, std::min(first + c_.staged_depth, depth.end)}, columns);
            const dim_t padded = round_up(box.extent[width_axis], c_.depth_unit(c_.staged_order()));
            const view_t view = staged_b_view(c_, padded, columns.size());
            if (padded != box.extent[width_axis])
                std::memset(buffer, 0,
                            instances_.size() * view.strides[height_axis] * size_of(view.type));
            kernels_.stage_b(execution_.input(c_.b_argument), c_.b, box, buffer, view,
                             {{}, box.extent});
            multiply(kernels_.staged,
                     matrices_at(buffer, view, {},
                                 c_.order == order_t::dots ? channel_axis : width_axis),
                     {first, first + padded}, columns);
        }
    }

    void multiply(const multiplier_t &multiplier, const matrices_t &b, range_t depth,
                  range_t columns) const {
        product_args_t args{.a = a_,
                            .b = b,
                            .sums = sums_,
                            .instances = instances_.size(),
                            .rows = rows_.size() + c_.extra_rows(),
                            .panels = 0,
                            .depth = depth.size(),
                            .resumes = depth.begin};
        args.a.first += (depth.begin - a_depth_) * size_of(operand_type(c_.dot));
        args.sums.first += (columns.begin - columns_.begin) * 4;
        multiplier(args, columns.size());
    }

    matrices_t stage_a(range_t depth) const {
        char *const buffer = c_.staged_a.get(execution_);
        const view_t view = staged_a_view(c_);
        const box_t box = box_of(rows_, depth);
        if (depth.size() % c_.depth_unit(c_.staged_order()) != 0)
            std::memset(buffer, 0, c_.staged_a.size());
        kernels_.stage_a(execution_.input(c_.a_argument), c_.a, box, buffer, view,
                         {{}, box.extent});
        if (view.type == s16)
            prepare_zero_points(reinterpret_cast<int16_t *>(buffer), view, depth.size());
        if (view.type == data_type_t::u8)
            prepare_zero_points(reinterpret_cast<uint8_t *>(buffer), view, depth.size());
        return matrices_at(buffer, view, {});
    }

    template <typename value_t>
    void prepare_zero_points(value_t *staged, const view_t &view, dim_t depth) const {
        uint32_t *totals = c_.row_totals.get(execution_);
        const dim_t pitch = view.strides[width_axis];
        for (dim_t i = 0; i < instances_.size(); ++i, staged += view.strides[height_axis]) {
            if (c_.extra_rows() > 0) std::fill_n(staged + rows_.size() * pitch, depth, 1);
            for (dim_t row = 0; c_.has_b_zero_points && row < rows_.size(); ++row, ++totals)
                *totals =
                    std::accumulate(staged + row * pitch, staged + row * pitch + depth, *totals);
        }
    }

    // Σ (a - za)(b - zb) = Σ ab - za Σ b - zb Σ (a - za), all modulo 2³².
    void subtract_zero_points() const {
        const int of_b = arg::zero_points(arg::weights);
        const uint32_t za =
            (c_.has_a_zero_point ? execution_.value<uint32_t>(arg::zero_points(arg::src)) : 0) +
            (c_.shifts_a ? 128 : 0);
        const char *const zb = execution_.input(of_b);
        const uint32_t *totals = c_.row_totals.get(execution_);
        const dim_t pitch = c_.sums_pitch(), count = columns_.size();
        for (dim_t i = 0; i < instances_.size(); ++i) {
            auto *const first =
                reinterpret_cast<uint32_t *>(c_.sums.get(execution_) + i * sums_.instance_stride);
            uint32_t *const column_totals = first + rows_.size() * pitch;
            for (dim_t n = 0; c_.extra_rows() > 0 && n < count; ++n) column_totals[n] *= za;
            for (uint32_t *sums = first; sums != column_totals; sums += pitch) {
                for (dim_t n = 0; c_.extra_rows() > 0 && n < count; ++n)
                    sums[n] -= column_totals[n];
                if (!c_.has_b_zero_points) continue;
                const uint32_t centred = *totals++ - za * uint32_t(c_.sizes.depth);
                for (dim_t n = 0; n < count; ++n)
                    sums[n] -= centred * read_unaligned<uint32_t>(
                                             zb, c_.b_zero_points_vary ? columns_.begin + n : 0);
            }
        }
    }

    const conf_t &c_;
    const kernels_t &kernels_;
    const execution_t &execution_;
    output_t::writer_t dst_;
    range_t instances_, rows_, columns_; // of the item
    matrices_t sums_{}, a_{};
    dim_t a_depth_ = 0; // at which a_ starts
};

class unpacked_matmul_t : public executor_t {
public:
    explicit unpacked_matmul_t(const std::shared_ptr<const conf_t> &conf)
        : conf_(conf), kernels_(*conf) {}

    void execute(const execution_t &execution) const override {
        const conf_t &c = *conf_;
        parallel(
            execution, c.threads, c.outer.passes() * c.items(), [&](range_t items, int thread) {
                tile_scope_t tiles;
                if (c.uses_tiles) tiles.configure(tile_shapes());
                const execution_t own{execution.arguments, c.thread_scratch.get(execution, thread)};
                const auto run = [&](const execution_t &pass, range_t of_pass) {
                    worker_t worker(c, kernels_, pass);
                    for (dim_t item = of_pass.begin; item < of_pass.end; ++item) worker.run(item);
                };
                c.outer.for_each(own, items, c.items(), std::cref(run));
            });
    }

private:
    tile_shapes_t tile_shapes() const {
        tile_shapes_t shapes = tile_shapes_t::all_full();
        for (int tile = 0; tile < tiles_with_rows_of_a; ++tile)
            conf_->swaps_tiles ? shapes.set(tile, max_tile_rows, 4)
                               : shapes.set(tile, int(conf_->sizes.rows + conf_->extra_rows()),
                                            max_tile_row_bytes);
        return shapes;
    }

    std::shared_ptr<const conf_t> conf_;
    kernels_t kernels_;
};

} // namespace
} // namespace kiln::impl::x64::unpacked

namespace kiln::impl::x64 {

std::optional<plan_t> plan_unpacked_matmul(const char *family, const matmul_desc_t &desc,
                                           const attributes_t &attributes,
                                           const machine_t &machine) {
    if (!desc.weights.is_plain()) return {};
    scratchpad_t scratchpad;
    std::optional<unpacked::conf_t> chosen =
        unpacked::init_conf(desc, attributes, machine, scratchpad);
    if (!chosen) return {};
    const auto conf = std::make_shared<const unpacked::conf_t>(std::move(*chosen));
    return make_plan<unpacked::unpacked_matmul_t>(implementation_name(family, conf->isa),
                                                  scratchpad, conf,
                                                  [conf] { return describe(*conf); });
}

} // namespace kiln::impl::x64
