// Decides whether a product stays unpacked, and chooses its kernels and blocks.
//
// A row's result may not depend on the number of rows or on the batch. So a product is taken either
// whatever those are, or only where the kernels add in the order of the convolution's.
#include "cpu/x64/matmul/unpacked/conf.hpp"

#include "common/error.hpp"
#include "common/tensor/joint_axes.hpp"
#include "common/tensor/layout.hpp"
#include "cpu/x64/jit/amx_tiles.hpp"
#include "cpu/x64/machine/tuning.hpp"
#include "cpu/x64/matmul/output_tensors.hpp"

namespace kiln::impl::x64::unpacked {
namespace {

// The most rows for which reading B in place, in whatever order, beats packing it.
constexpr dim_t few_rows = 8;
// Up to this depth, adding up the lanes of a dot product costs more than it saves.
constexpr dim_t short_depth = 64;
// In batches, a product that is no deeper or no wider than this is not worth packing either.
constexpr dim_t thin_side = 256;

dim_t stride_of(const tensor_t &tensor, int axis) {
    return tensor.dims[axis] == 1 ? 0 : tensor.strides[axis];
}

// What the choice may look at.
struct shape_t {
    dim_t depth, columns;
    dim_t rows = 1, matrices = 1; // all that share one matrix of weights, and how many there are
    bool has_batch_axes;

    explicit shape_t(const matmul_desc_t &d)
        : depth(d.src.dims[d.src.ndims - 1]), columns(d.dst.dims[d.dst.ndims - 1]),
          has_batch_axes(d.dst.ndims > 2) {
        for (int axis = 0; axis < d.dst.ndims - 1; ++axis)
            (axis == d.dst.ndims - 2 || d.weights.dims[axis] == 1 ? rows : matrices) *=
                d.dst.dims[axis];
    }
};

// Sets the dot product, or declines.
bool choose_dot(conf_t &c, const matmul_desc_t &desc, const attributes_t &attributes,
                const machine_t &machine) {
    using enum detail::data_type;
    const shape_t s(desc);
    const data_type_t type = desc.src.type;
    if (!is_int8(type) && s.columns < vector_lanes(c.isa))
        return s.columns == 1 || (s.has_batch_axes && s.depth <= short_depth);
    if (type == f32 && has_bf16(c.isa) &&
        (attributes.fpmath == fpmath_mode::bf16 || attributes.fpmath == fpmath_mode::any))
        return false;

    c.dot = dot_for(c.isa, type);
    const bool fits_a_tile = s.rows + (is_int8(type) ? 1 : 0) <= max_tile_rows;
    if (has_amx(c.isa) && type == bf16) // the convolution may cut other depths into shallower tiles
        return c.uses_tiles = fits_a_tile && s.depth % 32 == 0 && tiles_permitted();
    if (has_amx(c.isa) && is_int8(type) && s.rows > 3 && fits_a_tile && s.depth >= 64 &&
        tiles_permitted())
        return c.uses_tiles = true;
    if (c.dot == dot_t::dpbf16 && !machine.multiplies_bf16()) c.dot = dot_t::fma;

    const int last = desc.weights.ndims - 1;
    const bool reads_in_place = desc.weights.strides[last] == 1 ||
                                (desc.weights.strides[last - 1] == 1 && desc.weights.type != f16);
    if (s.rows <= few_rows && reads_in_place) return true;
    if (s.matrices == 1) return false;
    // The other dot products interleave B anew for each tile of rows.
    return c.dot == dot_t::fma ? std::min(s.depth, s.columns) <= thin_side
                               : s.rows * s.depth * s.columns <= 1 << 15;
}

// A matrix times a vector becomes the vector times the transposed matrix, which fills the lanes.
void transpose_product(conf_t &c, matmul_desc_t &desc, attributes_t &attributes) {
    const auto transpose = [](int, tensor_t &tensor) {
        for (dims_t *list : {&tensor.dims, &tensor.padded_dims, &tensor.strides})
            std::swap((*list)[tensor.ndims - 2], (*list)[tensor.ndims - 1]);
    };
    for_each_output_tensor(desc, attributes, transpose);
    transpose(arg::src, desc.src);
    transpose(arg::weights, desc.weights);
    std::swap(desc.src, desc.weights);
    std::swap(c.a_argument, c.b_argument);
    // What varied by column had a single value.
    if (attributes.has_scales(arg::weights)) attributes.scale_masks[arg::weights] = 0;
    if (attributes.has_zero_points(arg::dst)) attributes.zero_point_masks[arg::dst] = 0;
}

struct moved_tensor_t {
    int argument;
    tensor_t *tensor;
};

// The rows, and then the merged axes of the batch. Those along which B stays the same come first,
// so that they join the rows if they can. The tensors start with A and B.
std::vector<joint_axis_t> rows_and_batch(const std::vector<moved_tensor_t> &tensors,
                                         const tensor_t &dst) {
    std::vector<joint_axis_t> axes;
    for (int axis = dst.ndims - 2; axis >= 0; --axis) {
        joint_axis_t &joint = axes.emplace_back(joint_axis_t{dst.dims[axis]});
        for (const moved_tensor_t &moved : tensors)
            joint.strides.push_back(stride_of(*moved.tensor, axis));
    }
    axes[0].strides[1] = 0;
    const auto keeps_b = [](const joint_axis_t &axis) { return axis.strides[1] == 0; };
    std::vector<joint_axis_t> moving(std::stable_partition(axes.begin(), axes.end(), keeps_b),
                                     axes.end());
    axes.resize(axes.size() - moving.size());
    axes = merged_axes(std::move(axes));
    for (joint_axis_t &axis : merged_axes(std::move(moving))) axes.push_back(std::move(axis));
    if (axes.size() == 1) axes.push_back({1, std::vector<dim_t>(tensors.size())});
    // The kernels loop over the first axis of the batch, which should not be short.
    constexpr dim_t long_enough = 8;
    if (axes[1].size < long_enough)
        std::iter_swap(axes.begin() + 1, std::ranges::max_element(axes.begin() + 1, axes.end(), {},
                                                                  &joint_axis_t::size));
    return axes;
}

// Sets the sizes, views and outer loops. The output tensors become [1][column][instance][row].
void arrange(conf_t &c, matmul_desc_t &desc, attributes_t &attributes) {
    const int last = desc.dst.ndims - 1;
    std::vector<moved_tensor_t> tensors{{c.a_argument, &desc.src}, {c.b_argument, &desc.weights}};
    for_each_output_tensor(desc, attributes, [&](int id, tensor_t &tensor) {
        tensors.push_back({id, &tensor});
    });
    const std::vector<joint_axis_t> axes = rows_and_batch(tensors, desc.dst);
    const joint_axis_t &rows = axes[0], &instances = axes[1];
    c.sizes = {instances.size, rows.size, desc.dst.dims[last], desc.src.dims[last]};
    const auto innermost = [&](const tensor_t &t) {
        return t.dims[last] == 1 ? 1 : t.strides[last];
    };
    c.a = {desc.src.type, {0, 0, instances.strides[0], rows.strides[0], innermost(desc.src)}};
    c.b = {
        desc.weights.type,
        {0, 0, instances.strides[1], stride_of(desc.weights, last - 1), innermost(desc.weights)}};

    const auto outer = std::span(axes).subspan(2);
    for (const joint_axis_t &axis : outer) c.outer.extents.push_back(axis.size);
    for (size_t i = 0; i < tensors.size(); ++i) {
        tensor_t &t = *tensors[i].tensor;
        if (!outer.empty()) c.outer.moved.push_back({tensors[i].argument, 0, {}});
        for (const joint_axis_t &axis : outer)
            c.outer.moved[i].strides.push_back(axis.strides[i] * size_of(t.type));
        if (i < 2) continue;
        const auto size = [&](const joint_axis_t &axis) {
            return axis.strides[i] == 0 ? 1 : axis.size;
        };
        t.padded_dims = t.dims = {1, t.dims[last], size(instances), size(rows)};
        t.strides = {0, t.strides[last], instances.strides[i], rows.strides[i]};
        t.ndims = 4;
    }
}

bool has_few_rows(const conf_t &c) { return c.uses_tiles || c.sizes.rows <= few_rows; }

void choose_staging(conf_t &c, bool takes_dots) {
    const product_sizes_t &s = c.sizes;
    const bool lies_by_columns = c.b.strides[width_axis] == 1;
    if (takes_dots) {
        c.order = order_t::dots;
        c.stages_b = !lies_by_columns;
    } else if (c.b.is_channels_last()) {
        // Rows that lie a multiple of a kilobyte apart crowd a few sets of L1.
        const bool crowds = c.b.strides[width_axis] * size_of(c.b.type) % 1024 == 0;
        c.stages_b = crowds && s.rows > 6 * few_rows;
    } else if (lies_by_columns && has_few_rows(c) && c.b.type != data_type_t::f16 &&
               s.columns >= vector_lanes(c.isa) && s.depth >= c.depth_unit(order_t::by_columns)) {
        c.order = order_t::by_columns;
        c.swaps_tiles =
            c.uses_tiles && c.dot == dot_t::dpbf16 && s.rows == 1 && s.columns % max_tile_rows == 0;
    } else {
        c.stages_b = true;
    }
    c.shifts_a = c.a.type == data_type_t::s8 && c.dot == dot_t::dpbusd;
    c.stages_a = c.a.type != operand_type(c.dot) || !c.a.is_channels_last() || c.extra_rows() > 0 ||
                 c.has_b_zero_points || s.depth % c.depth_unit(c.staged_order()) != 0;
}

// The size of as few even parts as can be, each at most `most` and a multiple of `unit`.
dim_t even_part(dim_t size, dim_t most, dim_t unit = 1) {
    const dim_t parts = div_up(size, std::max(most / unit, dim_t(1)) * unit);
    return std::min(round_up(div_up(size, parts), unit), size);
}

void choose_blocks(conf_t &c, const machine_t &machine) {
    constexpr dim_t panel = 64, most_rows = 256, deep = 4096,
                    shallow = 256; // all whole depth units
    const product_sizes_t &s = c.sizes;
    product_sizes_t &block = c.block;
    const dim_t l1_floats = dim_t(double(machine.l1_bytes) * machine.tuning->l1_share) / 4;
    block.rows = even_part(s.rows, most_rows);
    block.depth =
        even_part(s.depth, has_few_rows(c) || c.order == order_t::dots ? deep : shallow, panel);
    c.staged_depth = std::min(block.depth, c.order == order_t::dots ? deep : shallow);
    // A few rows keep their sums in L1. More keep those and a block of B in a small part of L2.
    const dim_t most_columns = has_few_rows(c) && !c.stages_b
                                   ? l1_floats / block.rows
                                   : machine.l2_bytes / 32 / std::max(block.rows, c.staged_depth);
    block.columns =
        even_part(s.columns, most_columns, c.order == order_t::dots ? vector_lanes(c.isa) : panel);
    block.instances =
        even_part(s.instances, l1_floats / (block.depth * (block.rows + block.columns) +
                                            block.rows * c.sums_pitch()));

    const dim_t passes = c.outer.passes();
    const auto spread = [&](dim_t product_sizes_t::*axis, dim_t unit) {
        const dim_t items = passes * c.items(), others = items / c.blocks(axis);
        if (items >= 8 * dim_t(c.threads) || items % c.threads == 0) return;
        block.*axis =
            std::min(block.*axis,
                     round_up(div_up(s.*axis, div_up(round_up(items, c.threads), others)), unit));
    };
    spread(&product_sizes_t::instances, 1);
    if (!has_few_rows(c)) spread(&product_sizes_t::rows, few_rows);
    spread(&product_sizes_t::columns, panel);
}

// A panel that walks down a wide B meets a new page at each step. So a few rows take a few steps
// for all their columns, which makes streams that the hardware follows.
void choose_passes(conf_t &c, const machine_t &machine) {
    constexpr dim_t streams = 16, least_pass_bytes = 16 << 10;
    const product_sizes_t &s = c.sizes;
    const dim_t size = size_of(c.b.type);
    c.pass_depth = c.block.depth;
    if (!has_few_rows(c) || c.stages_b) return;
    if (c.order == order_t::by_rows && s.columns > 4 * dim_t(vector_lanes(c.isa)))
        c.pass_depth = round_up(std::max(streams, least_pass_bytes / (c.block.columns * size)),
                                std::max(streams, c.depth_unit(c.order)));
    const double bytes =
        double(s.depth * s.columns * size) * double(s.instances) * double(c.outer.passes());
    c.prefetches = c.order == order_t::by_columns && c.b.strides[channel_axis] == c.block.depth &&
                   machine.overflows_l2(1.5 * bytes);
}

// A rough estimate, for the size of the team.
double cycles_of(const conf_t &c) {
    const product_sizes_t &s = c.sizes;
    const double vectors = double(div_up(s.columns, vector_lanes(c.isa)));
    const double steps = double(div_up(s.depth, values_per_step(c.dot)));
    const double products = c.uses_tiles ? 0 : double(s.rows) * vectors * (steps / 2 + 2);
    return double(c.outer.passes()) * double(s.instances) * (products + 2 * vectors * steps + 20);
}

void book(conf_t &c, scratchpad_t &scratchpad) {
    const product_sizes_t &block = c.block;
    const dim_t rows = block.instances * (block.rows + c.extra_rows());
    const dim_t unit = c.depth_unit(c.staged_order()), depth = round_up(c.staged_depth, unit);
    dim_t staged_b = c.order == order_t::dots ? block.columns * c.staged_b_pitch(depth)
                                              : depth * c.staged_b_pitch(block.columns);
    if (!c.stages_b) // only the last steps and the last columns
        staged_b = c.order == order_t::dots
                       ? 0
                       : std::max(c.depth_unit(c.order) * c.staged_b_pitch(block.columns),
                                  depth * c.staged_b_pitch(vector_lanes(c.isa)));
    scratchpad_t own;
    c.staged_a =
        own.book<char>(c.stages_a ? rows * c.staged_a_pitch() * size_of(operand_type(c.dot)) : 0);
    c.staged_b = own.book<char>(block.instances * staged_b * size_of(c.b.type));
    c.sums = own.book<char>(c.sums_are_dst ? 0 : rows * c.sums_pitch() * 4);
    c.row_totals = own.book<uint32_t>(c.has_b_zero_points ? rows : 0);
    c.output.book(own, 1, block.instances * block.rows * block.columns);
    c.thread_scratch = scratchpad.book(own, c.threads);
}

bool is_plain_product(matmul_desc_t &desc, attributes_t &attributes) {
    bool is_plain = desc.src.is_plain() && desc.weights.is_plain() && !is_empty(desc.src) &&
                    !is_empty(desc.dst);
    for_each_output_tensor(desc, attributes,
                           [&](int, const tensor_t &t) { is_plain &= t.is_plain(); });
    return is_plain && attributes.zero_point_mask(arg::src) == 0;
}

} // namespace

std::optional<conf_t> init_conf(matmul_desc_t desc, attributes_t attributes,
                                const machine_t &machine, scratchpad_t &scratchpad) {
    conf_t c;
    c.isa = machine.isa;
    if (!is_plain_product(desc, attributes) || !choose_dot(c, desc, attributes, machine)) return {};
    if (has_amx(c.isa) && !c.uses_tiles) c.isa = cpu_isa::avx512_core_bf16;

    const shape_t shape(desc);
    const bool by_vector = shape.columns == 1 && c.dot == dot_t::fma,
               takes_dots = by_vector && shape.depth > short_depth;
    if (takes_dots || (by_vector && desc.dst.dims[desc.dst.ndims - 2] >= vector_lanes(c.isa)))
        transpose_product(c, desc, attributes);
    arrange(c, desc, attributes);
    c.has_a_zero_point = attributes.has_zero_points(arg::src);
    c.has_b_zero_points = attributes.has_zero_points(arg::weights);
    c.b_zero_points_vary = attributes.zero_point_mask(arg::weights) != 0;
    choose_staging(c, takes_dots);

    c.output = {c.isa, {desc.dst, arg::dst, sum_type(c.dot), desc.bias}, attributes};
    c.sums_are_dst = c.output.epilogue().length == 0 && !c.output.is_staged() &&
                     desc.dst.type == sum_type(c.dot) && c.extra_rows() == 0 &&
                     !c.has_b_zero_points && !c.uses_tiles;
    c.threads = machine.for_work(cycles_of(c)).threads;
    choose_blocks(c, machine);
    choose_passes(c, machine);
    book(c, scratchpad);
    return c;
}

std::string describe(const conf_t &c) {
    constexpr std::array orders = {"by rows", "by columns", "as dot products"};
    return text(c.a_argument == arg::src ? "weights " : "transposed, src ",
                c.stages_b ? "staged " : "in place ", orders.at(size_t(c.order)), ", blocks of ",
                c.block.instances, "x", c.block.rows, "x", c.block.columns, "x", c.block.depth,
                ", ", c.outer.passes() * c.items(), " items on ", c.threads, " threads");
}

} // namespace kiln::impl::x64::unpacked
