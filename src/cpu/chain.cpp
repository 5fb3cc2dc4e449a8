// A band is some whole rows of one image of the last layer's result. On each thread:
//
//   while a band can be claimed
//       for each layer
//           keep the rows that the band above left in the layer's buffer, if this thread ran it
//           compute the other rows that the next layer reads, as a small convolution of its own
//
// Those small convolutions come in a few shapes, each of which has an ordinary plan for one thread.
#include "cpu/chain.hpp"

#include <cstring>
#include <numeric>

#include "common/error.hpp"
#include "common/runtime/claims.hpp"

#include "common/tensor/layout.hpp"
#include "cpu/implementations.hpp"

namespace kiln::impl {
namespace {

constexpr int rows_axis = 2; // of a tensor

// What one layer does for one band. The ranges count rows of the whole image.
struct band_step_t {
    range_t needed; // of its result
    range_t fresh;  // the last of those, which it computes
    range_t inputs; // that those read
    dim_t pad;      // above the inputs

    std::array<dim_t, 3> shape() const { return {fresh.size(), inputs.size(), pad}; }
};
using band_steps_t = std::array<band_step_t, max_post_ops + 1>;

// An argument of a layer, and where the chain's caller passes it.
struct route_t {
    int inner, outer;
    dim_t image_bytes = 0, row_bytes = 0; // 0 where all bands get the same
};

struct step_plan_t {
    plan_t plan;
    signature_t signature; // with the sizes of the step
};

struct layer_plans_t {
    axis_t height;

    std::map<std::array<dim_t, 3>, step_plan_t> plans{}; // by band_step_t::shape()
    std::vector<route_t> routes;
    scratch_t<char> buffer{}; // of its result, unless it is the last
    dim_t buffer_row_bytes = 0;
};

struct chain_conf_t {
    std::vector<layer_plans_t> layers;
    dim_t images = 0, band_rows = 1, bands = 0; // bands of one image
    int threads = 1;
    scratch_t<char> layer_scratch, thread_scratch; // the first lies in the second
    scratch_t<work_list_t> work_lists;

    // `continues` if the buffers hold what the band above needed.
    void find_steps(dim_t band, bool continues, band_steps_t &steps) const {
        range_t needed{band * band_rows,
                       std::min((band + 1) * band_rows, layers.back().height.out)};
        dim_t done = continues ? needed.begin : 0; // the end of what the band above needed
        for (size_t i = layers.size(); i-- > 0;) {
            const axis_t &a = layers[i].height;
            const auto end_of_inputs = [&](dim_t end) {
                return std::min(a.extent(end) - a.pad, a.in);
            };
            const range_t fresh{std::clamp(done, needed.begin, needed.end), needed.end};
            const dim_t first = fresh.begin * a.stride - a.pad;
            const dim_t end = end_of_inputs(fresh.end);
            const range_t inputs{fresh.empty() ? end : std::max<dim_t>(first, 0), end};
            steps[i] = {needed, fresh, inputs, inputs.begin - first};
            needed = inputs;
            done = continues ? end_of_inputs(done) : 0;
        }
    }
};

class chain_executor_t : public executor_t {
public:
    explicit chain_executor_t(std::shared_ptr<const chain_conf_t> conf) : conf_(std::move(conf)) {
        for (const layer_plans_t &layer : conf_->layers) {
            auto &executors = executors_.emplace_back();
            for (const auto &[shape, step] : layer.plans)
                executors[shape] = step.plan.instantiate();
        }
    }

    void execute(const execution_t &execution) const override {
        const claimed_work_t work{.threads = conf_->threads, .items = conf_->images * conf_->bands};
        parallel_claims(
            execution, work, conf_->work_lists.get(execution), [&](claims_t &claims, int thread) {
                run(claims, {execution.arguments, conf_->thread_scratch.get(execution, thread)});
            });
    }

private:
    void run(claims_t &claims, const execution_t &own) const {
        band_steps_t steps{}, above{};
        dim_t last = -1;
        while (const std::optional item = claims.next()) {
            const dim_t band = *item % conf_->bands;
            conf_->find_steps(band, band > 0 && *item == last + 1, steps);
            last = *item;
            for (size_t i = 0; i < conf_->layers.size(); ++i) {
                const layer_plans_t &layer = conf_->layers[i];
                const band_step_t &step = steps[i];
                char *const buffer = layer.buffer.get(own.scratch);
                const dim_t bytes = layer.buffer_row_bytes;
                if (const dim_t kept = step.fresh.begin - step.needed.begin; kept > 0)
                    std::memmove(buffer,
                                 buffer + (step.needed.begin - above[i].needed.begin) * bytes,
                                 kept * bytes);
                above[i] = step;
                if (!step.fresh.empty()) run_layer(i, *item / conf_->bands, step, own);
            }
        }
    }

    void run_layer(size_t index, dim_t image, const band_step_t &step,
                   const execution_t &own) const {
        const layer_plans_t &layer = conf_->layers[index];
        const signature_t &signature = layer.plans.at(step.shape()).signature;
        std::array<argument_t, 2 * max_post_ops + 16> arguments; // NOLINT(*-member-init)
        size_t count = 0;
        for (const route_t &route : layer.routes) {
            const argument_t &given = *own.find(route.outer);
            const tensor_t *cut = signature.find(route.inner);
            const dim_t row = route.inner == arg::src ? step.inputs.begin : step.fresh.begin;
            arguments[count++] = {route.inner,
                                  given.data + image * route.image_bytes + row * route.row_bytes,
                                  cut != nullptr ? cut : given.tensor};
        }
        const auto add_buffer = [&](int id, const layer_plans_t &of, dim_t row) {
            arguments[count++] = {id, of.buffer.get(own.scratch) + row * of.buffer_row_bytes,
                                  signature.find(id)};
        };
        if (index > 0) add_buffer(arg::src, conf_->layers[index - 1], 0);
        if (index + 1 < conf_->layers.size())
            add_buffer(arg::dst, layer, step.fresh.begin - step.needed.begin);
        executors_[index]
            .at(step.shape())
            ->execute({{arguments.data(), count}, conf_->layer_scratch.get(own.scratch)});
    }

    std::shared_ptr<const chain_conf_t> conf_;
    std::vector<std::map<std::array<dim_t, 3>, std::unique_ptr<executor_t>>> executors_;
};

// Replaces the layer's `any` layouts, and names its implementation. All bands must round alike, so
// a fast algorithm is left only to packed weights of one tap.
std::string settle(chain_layer_t &layer) {
    conv_desc_t &desc = layer.desc;
    const bool has_one_tap = desc.axes[1].kernel * desc.axes[2].kernel == 1;
    if (!has_one_tap || !(desc.weights.is_any() || desc.weights.is_packed()))
        layer.attributes.algorithms = algorithms::direct;
    layer.attributes.max_threads = 1;
    const axis_t &a = desc.axes[1];
    supported(a.pad < a.extent() && (a.out == 0 || (a.out - 1) * a.stride - a.pad < a.in),
              "with a depthwise post-op no row of dst may read padding alone");
    return first_plan(desc, layer.attributes).name;
}

// Makes a tensor that varies by image and row one of so many rows. Others stay as they are.
void cut_to_rows(tensor_t &tensor, dim_t rows) {
    if (tensor.is_absent()) return;
    supported(block_of(tensor, 0) == 1 && block_of(tensor, rows_axis) == 1,
              "with a depthwise post-op only channels may be blocked");
    tensor.dims[0] = tensor.padded_dims[0] = 1;
    if (tensor.dims[rows_axis] > 1) tensor.dims[rows_axis] = tensor.padded_dims[rows_axis] = rows;
}

step_plan_t plan_step(chain_layer_t layer, const band_step_t &step) {
    conv_desc_t &desc = layer.desc;
    desc.mb = 1;
    desc.axes[1].in = step.inputs.size();
    desc.axes[1].out = step.fresh.size();
    desc.axes[1].pad = step.pad;
    cut_to_rows(desc.src, step.inputs.size());
    cut_to_rows(desc.dst, step.fresh.size());
    for (post_op_t &op : layer.attributes.post_ops) {
        cut_to_rows(op.operand, step.fresh.size());
        cut_to_rows(op.condition, step.fresh.size());
    }
    step_plan_t planned{first_plan(desc, layer.attributes), signature_of(desc)};
    planned.signature.add(layer.attributes);
    return planned;
}

std::vector<route_t> routes_of(const chain_desc_t &chain, size_t index) {
    const chain_layer_t &layer = chain.layers[index];
    std::vector<route_t> routes{{arg::weights, layer.key | arg::weights}};
    if (!layer.desc.bias.is_absent()) routes.push_back({arg::bias, layer.key | arg::bias});
    const auto add_image = [&](int inner, int outer, const tensor_t &tensor) {
        if (tensor.is_absent()) return;
        const auto bytes = [&](int axis) {
            return tensor.dims[axis] > 1 ? tensor.strides[axis] * size_of(tensor.type) : 0;
        };
        routes.push_back({inner, outer, bytes(0), bytes(rows_axis)});
    };
    if (index == 0) add_image(arg::src, arg::src, layer.desc.src);
    if (index + 1 == chain.layers.size()) add_image(arg::dst, arg::dst, layer.desc.dst);
    for (int i = 0; const post_op_t &op : layer.attributes.post_ops) {
        const int operand = op.kind == post_op_t::kind_t::prelu ? arg::weights : arg::src_1;
        const int outer = layer.first_post_op + i;
        add_image(arg::post_op(i, operand), arg::post_op(outer, operand), op.operand);
        add_image(arg::post_op(i, arg::src_2), arg::post_op(outer, arg::src_2), op.condition);
        ++i;
    }
    const auto add_values = [&](int kind, const std::map<int, int> &masks) {
        for (const auto &[of, mask] : masks) {
            const bool is_inherited = of == arg::src && index > 0;
            routes.push_back({kind | of, is_inherited
                                             ? kind | chain.layers[index - 1].key | arg::dst
                                             : kind | layer.key | of});
        }
    };
    add_values(arg::scales(0), layer.attributes.scale_masks);
    add_values(arg::zero_points(0), layer.attributes.zero_point_masks);
    return routes;
}

// Bands as tall as a share of the cache allows, and then as many more as even out the threads.
void cut_bands(chain_conf_t &conf, int threads) {
    constexpr dim_t cache_shares = 4; // the others are for weights, and the two ends of the chain
    dim_t row_bytes = 0, rows_under = 1; // for one row of the last layer
    for (size_t i = conf.layers.size() - 1; i > 0; --i) {
        rows_under = std::min(rows_under * conf.layers[i].height.stride, conf.layers[i].height.in);
        row_bytes += rows_under * conf.layers[i - 1].buffer_row_bytes;
    }
    const dim_t height = conf.layers.back().height.out;
    const dim_t most_rows = std::max<dim_t>(chain_cache_bytes() / cache_shares / row_bytes, 1);
    const dim_t unit = threads / std::gcd(dim_t(threads), conf.images);
    conf.band_rows = div_up(height, round_up(div_up(height, most_rows), unit));
    conf.bands = div_up(height, conf.band_rows);
    conf.threads = int(std::min<dim_t>(threads, conf.images * conf.bands));
}

// Plans every shape of step, and books the scratch of one thread.
scratchpad_t plan_steps(chain_conf_t &conf, const chain_desc_t &chain) {
    // Bands that lie further than this from both ends meet no padding, and are all alike.
    dim_t edge = 2;
    for (const layer_plans_t &layer : conf.layers)
        edge += layer.height.extent() / conf.band_rows + 1;
    std::vector<dim_t> buffer_rows(conf.layers.size());
    dim_t scratch_bytes = 0;
    band_steps_t steps{};
    for (dim_t band = 0; band < conf.bands; ++band) {
        if (band > edge) band = std::max(band, conf.bands - edge);
        for (const bool continues : {false, band > 0}) {
            conf.find_steps(band, continues, steps);
            for (size_t i = 0; i < conf.layers.size(); ++i) {
                buffer_rows[i] = std::max(buffer_rows[i], steps[i].needed.size());
                auto &plans = conf.layers[i].plans;
                if (steps[i].fresh.empty() || plans.contains(steps[i].shape())) continue;
                const step_plan_t &step = plans[steps[i].shape()] =
                    plan_step(chain.layers[i], steps[i]);
                scratch_bytes = std::max(scratch_bytes, step.plan.scratchpad.bytes());
            }
        }
    }
    scratchpad_t scratchpad;
    for (size_t i = 0; i + 1 < conf.layers.size(); ++i)
        conf.layers[i].buffer =
            scratchpad.book<char>(buffer_rows[i] * conf.layers[i].buffer_row_bytes);
    conf.layer_scratch = scratchpad.book<char>(scratch_bytes);
    return scratchpad;
}

} // namespace

plan_t plan_chain(chain_desc_t &desc, const attributes_t &attributes) {
    const auto conf = std::make_shared<chain_conf_t>();
    std::string name;
    for (size_t i = 0; i < desc.layers.size(); ++i) {
        name += text(i > 0 ? "+" : "", settle(desc.layers[i]));
        const conv_desc_t &layer = desc.layers[i].desc;
        conf->layers.push_back({.height = layer.axes[1],
                                .routes = routes_of(desc, i),
                                .buffer_row_bytes = layer.axes[2].out * layer.groups * layer.oc *
                                                    size_of(layer.dst.type)});
    }
    scratchpad_t scratchpad;
    if (const conv_desc_t &last = desc.layers.back().desc; !is_empty(last.dst)) {
        conf->images = last.mb;
        cut_bands(*conf, attributes.max_threads);
        conf->work_lists = scratchpad.book<work_list_t>(conf->threads > 1 ? conf->threads : 0);
        conf->thread_scratch = scratchpad.book(plan_steps(*conf, desc), conf->threads);
    }
    return make_plan<chain_executor_t>(name, scratchpad, conf, [conf] {
        return text(conf->bands, " bands of ", conf->band_rows, " rows, ", conf->threads,
                    " threads");
    });
}

} // namespace kiln::impl
