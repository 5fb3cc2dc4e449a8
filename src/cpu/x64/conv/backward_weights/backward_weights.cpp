// The driver of backward-weights. Its grid is not that of the forward stages, because the pixels
// are what it sums: their cut fixes the order of the additions, so it is made when planning.
//
//   for each part of the pixels, of the rows and of the panels      one thread each
//       for each chunk of the rows
//           for each block of pixels
//               add the block's products to the part's sums
//   add up the pixels' parts, in their order
//   reorder the total, unless it already lies where the user wants it
#include "cpu/x64/conv/backward_weights/backward_weights.hpp"

#include <algorithm>
#include <optional>

#include "common/problem/forward_problem.hpp"
#include "common/problem/nested_plan.hpp"
#include "common/runtime/threading.hpp"
#include "common/tensor/layout.hpp"
#include "cpu/x64/conv/backward_weights/bias_gradient.hpp"
#include "cpu/x64/conv/backward_weights/long_sums.hpp"
#include "cpu/x64/jit/amx_tiles.hpp"
#include "cpu/x64/reorder/jit_reorder.hpp"

namespace kiln::impl::x64::backward_weights {
namespace {

// Where the f32 sums of one gradient are kept, one copy for each part of the pixels.
struct gradient_conf_t {
    int argument = 0;
    reorder_desc_t reorder_desc;          // from the sums to the user's tensor
    std::optional<nested_plan_t> reorder; // without one, the first copy is the user's tensor
    scratch_t<float> copies;

    gradient_conf_t(int id, const tensor_t &sums, const tensor_t &wanted, const conf_t &c,
                    scratchpad_t &scratchpad)
        : argument(id), reorder_desc{sums, wanted} {
        if (!wanted.is_absent() && !same_tensor(sums, wanted)) {
            attributes_t attributes;
            attributes.max_threads = c.threads;
            reorder.emplace(nested_reorder(c.isa, reorder_desc, attributes), scratchpad);
        }
        copies = scratchpad.book<float>(sums.elements(), c.most_pixel_parts - (reorder ? 0 : 1));
    }
};

class gradient_t {
public:
    explicit gradient_t(const gradient_conf_t &conf) : c_(conf), reorder_(conf.reorder) {}

    dim_t size() const { return c_.copies.size(); }

    float *sums(const execution_t &execution, int part) const {
        if (reorder_) return c_.copies.get(execution, part);
        return part == 0 ? execution.output<float>(c_.argument)
                         : c_.copies.get(execution, part - 1);
    }

    void add_parts(const execution_t &execution, int parts, range_t range) const {
        // In pairs, so that the error grows with the logarithm of the parts.
        for (int distance = 1; distance < parts; distance *= 2)
            for (int part = 0; part + distance < parts; part += 2 * distance) {
                unaligned_float_t *const total = sums(execution, part);
                const float *const more = sums(execution, part + distance);
#pragma omp simd
                for (dim_t i = range.begin; i < range.end; ++i) total[i] += more[i];
            }
    }

    void deliver(const execution_t &execution) const {
        if (!reorder_) return;
        const std::array<argument_t, 2> arguments{{
            {arg::src, reinterpret_cast<char *>(sums(execution, 0)), &c_.reorder_desc.src},
            {arg::dst, execution.output(c_.argument), &c_.reorder_desc.dst},
        }};
        reorder_->execute(execution, arguments);
    }

private:
    gradient_conf_t c_;
    std::optional<nested_executor_t> reorder_;
};

struct driver_conf_t {
    conf_t conf;
    gradient_conf_t weights, bias;
    scratch_t<char> staging;
    scratch_t<float> carried; // for each part of the pixels
    scratch_t<double> bias_totals;
};

class driver_t : public executor_t {
public:
    explicit driver_t(const driver_conf_t &d)
        : c_(d.conf), weights_(d.weights), bias_(d.bias), staging_(d.staging), carried_(d.carried),
          bias_totals_(d.bias_totals),
          products_(c_.takes_bf16() ? bf16_products(c_) : direct_products(c_)) {
        if (bias_.size() > 0) bias_gradient_.emplace(c_);
    }

    void execute(const execution_t &execution) const override {
        const int parts = c_.pixel_parts * c_.row_parts * c_.panel_parts;
        parallel(execution, parts, parts, [&](range_t range, int thread) {
            tile_scope_t tiles;
            if (c_.product == product_t::tiles) tiles.configure(tile_shapes_t::all_full());
            for (dim_t part = range.begin; part < range.end; ++part)
                sum_part(execution, int(part), thread);
        });
        if (c_.pixel_parts > 1) add_parts(execution);
        weights_.deliver(execution);
        bias_.deliver(execution);
    }

private:
    void sum_part(const execution_t &execution, int part, int thread) const {
        const int channel_parts = c_.row_parts * c_.panel_parts;
        const int pixel_part = part / channel_parts, channel_part = part % channel_parts;
        const range_t blocks = split(c_.blocks(), c_.pixel_parts, pixel_part);
        const range_t tiles =
            split(div_up(c_.rows, c_.tile_rows), c_.row_parts, channel_part % c_.row_parts);
        const range_t rows{tiles.begin * c_.tile_rows, std::min(tiles.end * c_.tile_rows, c_.rows)};
        const dim_t chunk =
            std::min(c_.row_chunk, round_up(div_up(rows.size(), div_up(rows.size(), c_.row_chunk)),
                                            c_.tile_rows));

        const char *const src = execution.input(arg::src), *const diff_dst =
                                                               execution.input(arg::diff_dst);
        job_t job{c_.p.deconvolution ? diff_dst : src, c_.p.deconvolution ? src : diff_dst,
                  weights_.sums(execution, pixel_part), staging_.get(execution, thread)};
        job.panels = split(c_.panels, c_.panel_parts, channel_part / c_.row_parts);

        const range_t channels =
            bias_gradient_ ? bias_gradient_->channels(channel_parts, channel_part) : range_t{};
        double *const bias = bias_totals_.get(execution, thread);
        std::fill(bias + channels.begin, bias + channels.end, 0);

        const dim_t round = round_blocks(c_);
        float *const carried = carried_.get(execution, pixel_part);
        for (dim_t row = rows.begin; row < rows.end; row += chunk) {
            job.rows = {row, std::min(row + chunk, rows.end)};
            if (blocks.size() > round) start_carrying(c_, job, carried);
            for (dim_t block = blocks.begin; block < blocks.end; ++block) {
                job.pixels = c_.block_at(block);
                job.is_first = block == blocks.begin;
                if (!job.is_first && (block - blocks.begin) % round == 0) carry(c_, job, carried);
                products_->add(job);
                if (bias_gradient_ && row == rows.begin)
                    bias_gradient_->add(diff_dst, job.pixels, channels, bias, job.staging);
            }
            if (blocks.size() > round) finish_carrying(c_, job, carried);
        }
        unaligned_float_t *const bias_sums = bias_.sums(execution, pixel_part);
        for (dim_t i = channels.begin; i < channels.end; ++i) bias_sums[i] = float(bias[i]);
    }

    void add_parts(const execution_t &execution) const {
        constexpr dim_t piece = 2048, least_pieces_a_thread = 4;
        const dim_t pieces = div_up(weights_.size(), piece);
        const int threads = threads_for(pieces, least_pieces_a_thread, c_.threads);
        parallel(execution, threads, pieces, [&](range_t range, int) {
            for (dim_t i = range.begin; i < range.end; ++i)
                weights_.add_parts(execution, c_.pixel_parts,
                                   {i * piece, std::min((i + 1) * piece, weights_.size())});
        });
        bias_.add_parts(execution, c_.pixel_parts, {0, bias_.size()});
    }

    conf_t c_;
    gradient_t weights_, bias_;
    scratch_t<char> staging_;
    scratch_t<float> carried_;
    scratch_t<double> bias_totals_;
    std::unique_ptr<products_t> products_;
    std::optional<bias_gradient_t> bias_gradient_;
};

plan_t plan(conv_desc_t &desc, const attributes_t &attributes) {
    // The blocking sets the order of the sums.
    const machine_t machine = this_machine(attributes.max_threads).with_nominal_caches();
    choose_direct(desc, "backward-weights has only the direct algorithm");

    const conf_t c = init_conf(problem_of(desc), machine);
    const tensor_t sums = sums_tensor(c, desc);
    tensor_t bias_sums = desc.bias.as_row_major();
    bias_sums.type = data_type_t::f32;
    if (desc.weights.is_any()) {
        const data_type_t type = desc.weights.type;
        desc.weights = sums;
        desc.weights.type = type;
    }

    scratchpad_t scratchpad;
    const dim_t staging = std::max(c.takes_bf16() ? bf16_staging_bytes(c) : direct_staging_bytes(c),
                                   desc.bias.is_absent() ? 0 : bias_gradient_t::staging_bytes(c));
    const driver_conf_t driver{c,
                               {arg::diff_weights, sums, desc.weights, c, scratchpad},
                               {arg::diff_bias, bias_sums, desc.bias, c, scratchpad},
                               scratchpad.book<char>(staging, c.threads),
                               scratchpad.book<float>(c.sums(), c.most_pixel_parts),
                               scratchpad.book<double>(bias_sums.elements(), c.threads)};
    return make_plan<driver_t>(implementation_name("jit_conv_backward_weights", c.isa), scratchpad,
                               driver, [c] { return describe(c); });
}

} // namespace
} // namespace kiln::impl::x64::backward_weights

namespace kiln::impl::x64 {

plan_t jit_conv_backward_weights(conv_desc_t &desc, const attributes_t &attributes) {
    return backward_weights::plan(desc, attributes);
}

} // namespace kiln::impl::x64
