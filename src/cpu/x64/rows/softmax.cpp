// Softmax in three passes: the maximum, the sum of exponentials, and the division. The axis either
// runs along the lanes of a vector, or across vectors whose lanes are independent. The
// exponentials are kept for the division, so an axis too long for that goes to the normalizer.
#include <cmath>

#include "common/runtime/threading.hpp"
#include "cpu/x64/injectors/output.hpp"
#include "cpu/x64/injectors/transcendental.hpp"
#include "cpu/x64/pointwise/arrange.hpp"
#include "cpu/x64/pointwise/boxes.hpp"
#include "cpu/x64/pointwise/strips.hpp"
#include "cpu/x64/rows/candidates.hpp"
#include "cpu/x64/rows/normalizer.hpp"

namespace kiln::impl::x64 {
namespace {

constexpr int unrolled_vectors = 4;
// Transposing a shorter axis costs less than combining the lanes of each row.
constexpr dim_t min_axis_along_lanes = 48;
// The longest axes whose exponentials are kept, in 256 KiB.
constexpr dim_t max_axis_along_lanes = 65536, max_axis_across_lanes = 1024;
// A lane's sum is set aside after so many terms, so that no sum has many more.
constexpr int terms_of_a_block = 32;

class softmax_kernel_t : public jit_generator {
public:
    struct conf_t {
        cpu_isa isa;
        algorithm alg;
        data_type_t src;
        int axis; // channel_axis or width_axis
        epilogue_conf_t epilogue;
    };
    struct args_t {
        const epilogue_values_t *values;
        const char *src; // column 0 of the first row
        float *kept;     // from the second pass for the third
        dim_t src_row_bytes, rows, row_stride, first_column, columns;
    };

    explicit softmax_kernel_t(const conf_t &conf)
        : jit_generator("softmax", conf.isa, sizeof(args_t)), conf_(conf),
          strips_(*this, argument(offsetof(args_t, first_column)),
                  argument(offsetof(args_t, columns))),
          src_(lease_gpr()), kept_(lease_gpr()), row_(lease_gpr()), row_offset_(reserve_stack(8)) {}

    void generate() {
        if (is_along_lanes()) return normalize_rows();
        strips_.for_each({unrolled_vectors, 1}, [&](int vectors, const lanes_t &lanes) {
            normalize(vectors, [&](const body_t &body) {
                for_each_row([&] {
                    body(vectors, lanes, kept_);
                    add(kept_, vectors * vector_bytes());
                });
            });
        });
    }

private:
    // A pass calls its body for each group of vectors on the axis, with the place that keeps them.
    using body_t = std::function<void(int vectors, const lanes_t &, const RegExp &kept)>;
    using pass_t = std::function<void(const body_t &)>;
    using operation_t = std::function<void(const Vmm &, const Vmm &)>;

    bool is_along_lanes() const { return conf_.axis == channel_axis; }
    bool is_log() const { return conf_.alg == algorithm::softmax_log; }

    void for_each_row(const std::function<void()> &body) {
        const auto offset = lease_gpr();
        mov(src_, argument(offsetof(args_t, src)));
        mov(kept_, argument(offsetof(args_t, kept)));
        xor_(row_, row_);
        xor_(offset, offset);
        do_while(condition_t::less, [&] {
            mov(qword[row_offset_], offset);
            body();
            add(src_, argument(offsetof(args_t, src_row_bytes)));
            add(offset, argument(offsetof(args_t, row_stride)));
            inc(row_);
            cmp(row_, argument(offsetof(args_t, rows)));
        });
    }

    void normalize_rows() {
        const Vmm &beyond = beyond_the_end_.emplace(lease_vector());
        strips_.mark_missing_lanes(beyond);
        vandps(beyond, beyond, constant(-INFINITY));
        for_each_row([&] {
            normalize(unrolled_vectors, [&](const body_t &body) {
                strips_.for_each({unrolled_vectors, 1}, [&](int vectors, const lanes_t &live) {
                    body(vectors, live, kept_ + strips_.column() * 4);
                });
            });
        });
    }

    void normalize(int width, const pass_t &pass) {
        const auto sums = lease_tile(1, width);
        add_exponentials(sums, pass);
        for (int i = 0; i < (is_along_lanes() ? 1 : width); ++i)
            emit_eltwise(
                make_eltwise(is_log() ? algorithm::eltwise_log : algorithm::eltwise_pow, 1, -1),
                {*this, {&sums(0, i), 1}});
        pass([&](int vectors, const lanes_t &lanes, const RegExp &kept) {
            const auto tile = lease_tile(1, vectors);
            for (int i = 0; i < vectors; ++i) {
                vmovaps(tile(0, i), ptr[kept + i * vector_bytes()]);
                if (is_log()) vsubps(tile(0, i), tile(0, i), total(sums, i));
                if (!is_log()) vmulps(tile(0, i), tile(0, i), total(sums, i));
            }
            emit_epilogue(*this, conf_.epilogue, tile,
                          {argument(offsetof(args_t, values)), row_offset_, 0, strips_.column(),
                           lanes, &row_});
        });
    }

    void add_exponentials(const register_tile_t &sums, const pass_t &pass) {
        const auto maxima = lease_tile(1, sums.columns());
        for (const Vmm &maximum : maxima.all()) vmovaps(maximum, constant(-INFINITY));
        pass([&](int vectors, const lanes_t &lanes, const RegExp &) {
            const auto x = lease_vector();
            for (int i = 0; i < vectors; ++i) {
                load(x, i, lanes);
                vmaxps(maxima(0, i), maxima(0, i), x);
            }
        });
        combine_lanes(maxima, [&](const Vmm &a, const Vmm &b) { vmaxps(a, a, b); });

        const RegExp earlier = reserve_stack(sums.columns() * vector_bytes());
        const auto for_each_sum =
            [&](const std::function<void(const Vmm &, const Address &)> &emit) {
                for (int i = 0; i < sums.columns(); ++i)
                    emit(sums(0, i), ptr[earlier + i * vector_bytes()]);
            };
        for_each_sum([&](const Vmm &sum, const Address &blocks) {
            zero(sum);
            vmovaps(blocks, sum);
        });
        pass([&](int vectors, const lanes_t &lanes, const RegExp &kept) {
            const int size = is_avx512() ? vectors : std::min(vectors, 2);
            for (int first = 0; first < vectors; first += size) {
                const auto tile = lease_tile(1, size);
                const group_t x(*this, tile.all());
                const auto keep = [&] {
                    for (int i = 0; i < size; ++i)
                        vmovaps(ptr[kept + (first + i) * vector_bytes()], x[i]);
                };
                for (int i = 0; i < size; ++i) {
                    load(x[i], first + i, lanes);
                    vsubps(x[i], x[i], total(maxima, first + i));
                }
                if (is_log()) keep();
                emit_exp(x);
                if (!is_log()) keep();
                for (int i = 0; i < size; ++i) vaddps(sums(0, first + i), sums(0, first + i), x[i]);
            }
            if (vectors < sums.columns()) return;
            when_block_ends([&] {
                for_each_sum([&](const Vmm &sum, const Address &blocks) {
                    vaddps(sum, sum, blocks);
                    vmovaps(blocks, sum);
                    zero(sum);
                });
            });
        });
        for_each_sum([&](const Vmm &sum, const Address &blocks) { vaddps(sum, sum, blocks); });
        combine_lanes(sums, [&](const Vmm &a, const Vmm &b) { vaddps(a, a, b); });
    }

    void when_block_ends(const std::function<void()> &body) {
        const int step = is_along_lanes() ? unrolled_vectors * vector_lanes() : 1;
        const auto next = lease_gpr();
        lea(next, ptr[(is_along_lanes() ? strips_.column() : row_) + step]);
        test(next, (terms_of_a_block - 1) * step);
        when(condition_t::equal, body);
    }

    void load(const Vmm &x, int vector, const lanes_t &lanes) {
        const int size = size_of(conf_.src);
        load_floats(*this, x, src_ + strips_.column() * size + vector * vector_lanes() * size,
                    conf_.src, lanes);
        if (beyond_the_end_ && !lanes.all()) vaddps(x, x, *beyond_the_end_);
    }

    // Where the axis runs along the lanes, this leaves its total in every lane of the first vector.
    void combine_lanes(const register_tile_t &parts, const operation_t &operation) {
        if (!is_along_lanes()) return;
        for (int half = parts.columns() / 2; half > 0; half /= 2)
            for (int i = 0; i < half; ++i) operation(parts(0, i), parts(0, i + half));
        const Vmm &all = parts(0, 0), &other = parts(0, 1);
        combine_quarters(*this, all, other, [&] { operation(all, other); });
        for (const uint8_t order : {swap_halves, swap_neighbours}) {
            vshufps(other, all, all, order);
            operation(all, other);
        }
    }

    const Vmm &total(const register_tile_t &parts, int vector) const {
        return parts(0, is_along_lanes() ? 0 : vector);
    }

    conf_t conf_;
    strips_t strips_;
    lease_t<Reg64> src_, kept_, row_;
    RegExp row_offset_;
    std::optional<lease_t<Vmm>> beyond_the_end_; // -∞ in the lanes that a row's tail lacks, else 0
};

struct softmax_conf_t {
    softmax_kernel_t::conf_t kernel;
    input_conf_t input;
    output_conf_t output;
    outer_loops_t outer;
    box_grid_t grid = {};
    scratch_t<float> kept = {};
};

class softmax_t : public executor_t {
public:
    explicit softmax_t(const softmax_conf_t &conf)
        : outer_(conf.outer), grid_(conf.grid), kept_(conf.kept),
          input_(conf.kernel.isa, conf.input), output_(conf.output),
          kernel_(fetch_kernel<softmax_kernel_t>(conf.kernel)) {}

    void execute(const execution_t &execution) const override {
        const dim_t boxes = grid_.boxes();
        parallel(
            execution, grid_.threads(), outer_.passes() * boxes, [&](range_t items, int thread) {
                outer_.for_each(execution, items, boxes, [&](const execution_t &pass, range_t own) {
                    run(pass, own, thread);
                });
            });
    }

private:
    void run(const execution_t &execution, range_t boxes, int thread) const {
        const char *src = execution.input(arg::src);
        output_t::writer_t writer(output_, execution, thread);
        grid_.for_each(boxes, [&](const box_t &box) {
            const located_view_t input = input_.open(src, box, execution, thread);
            const point_t strides = writer.open(box);
            point_t first_pixel = box.origin;
            first_pixel[channel_axis] = 0;
            kernel_({&writer.values(), input.at(first_pixel), kept_.get(execution, thread),
                     input.stride_bytes(width_axis), box.extent[width_axis], strides[width_axis],
                     box.origin[channel_axis], box.extent[channel_axis]});
            writer.close();
        });
    }

    outer_loops_t outer_;
    box_grid_t grid_;
    scratch_t<float> kept_;
    input_t input_;
    output_t output_;
    kernel_t<softmax_kernel_t::args_t> kernel_;
};

plan_t plan_long_softmax(const softmax_desc_t &desc, const attributes_t &attributes) {
    using enum algorithm;
    const bool is_log = desc.alg == softmax_log;
    std::vector<link_t> links = {load_link({arg::src, desc.src}),
                                 binary_link(binary_sub, {first_of_slot})};
    if (!is_log) links.push_back(eltwise_link(eltwise_exp));
    links.push_back(binary_link(is_log ? binary_sub : binary_mul, {second_of_slot}));
    for (const link_t &link : links_of({desc.dst, arg::dst, data_type_t::f32, {}}, attributes))
        links.push_back(link);
    return plan_normalizer(
        {.family = "jit_softmax",
         .conclusion = is_log ? conclusion_t::log_softmax : conclusion_t::softmax,
         .dst = desc.dst,
         .links = links,
         .reduced_axes = 1 << desc.axis},
        attributes.max_threads);
}

} // namespace

plan_t jit_softmax(softmax_desc_t &desc, const attributes_t &attributes) {
    const cpu_isa isa = isa_for_generated_code();
    bound_tensor_t source{arg::src, desc.src}, result{arg::dst, desc.dst};
    const tensor_t &src = source.tensor, &dst = result.tensor;
    std::vector<link_t> links = links_of({dst, arg::dst, data_type_t::f32, {}}, attributes);
    tensors_t tensors = tensors_of(result, links);
    tensors.push_back(&source);
    const auto [outer, axis] = arrange_around(desc.axis, min_axis_along_lanes, tensors);
    if (desc.dst.dims[desc.axis] >
        (axis == channel_axis ? max_axis_along_lanes : max_axis_across_lanes))
        return plan_long_softmax(desc, attributes);
    const int other = axis == channel_axis ? width_axis : channel_axis;

    const output_conf_t output(isa, {dst, arg::dst, data_type_t::f32, {}}, links,
                               box_shape_t::matrix);
    softmax_conf_t conf{
        {isa, desc.alg, src.type, axis, output.epilogue()}, {view_of(src)}, output, outer};
    const point_t sizes = sizes_of(dst);
    if (sizes_of(src)[channel_axis] != sizes[channel_axis])
        conf.input.view.strides[channel_axis] = 0;
    const dim_t tile_columns = unrolled_vectors * vector_lanes(isa);
    point_t extent{1, 1, 1, 1, 1};
    extent[axis] = sizes[axis];
    extent[other] =
        round_up(div_up(staged_box_elements, sizes[axis]), axis == width_axis ? tile_columns : 1);
    constexpr int work_of_an_exponential = 4;
    conf.grid = {sizes,
                 extent,
                 {other},
                 desc.dst.elements() * work_of_an_exponential,
                 attributes.max_threads};

    scratchpad_t scratchpad;
    const int threads = conf.grid.threads();
    conf.input.book(scratchpad, threads, conf.grid.box_elements());
    conf.output.book(scratchpad, threads, conf.grid.box_elements());
    const dim_t strip = sizes[channel_axis] < tile_columns ? vector_lanes(isa) : tile_columns;
    conf.kept = scratchpad.book<float>(
        axis == width_axis ? sizes[axis] * strip : round_up(sizes[axis], vector_lanes(isa)),
        threads);
    return make_plan<softmax_t>(implementation_name("jit_softmax", isa), scratchpad, conf);
}

} // namespace kiln::impl::x64
