// Reorder, to and from packed weights too, and concat.
#include <cstring>

#include "common/error.hpp"
#include "common/tensor/quads.hpp"
#include "cpu/ref/output.hpp"
#include "cpu/ref/ref.hpp"

namespace kiln::impl::ref {
namespace {

// Dequantizes the elements of one source on their way to the output.
class source_t {
public:
    source_t(const execution_t &execution, const attributes_t &attributes, int id)
        : elements_(execution, id), quantization_(execution, attributes, id) {}

    void copy(const dims_t &from, const output_t &output, const dims_t &to) const {
        if (!quantization_.has_scales() && !quantization_.has_zero_points())
            return output.copy(to, elements_, from);
        const float centred = elements_.load(from) - float(quantization_.zero_point(from));
        output.store(to, centred * quantization_.scale(from));
    }

private:
    elements_t elements_;
    quantization_t quantization_;
};

void pack_column(const source_t &source, const output_t &output, char *packed, dim_t group,
                 dim_t n) {
    const tensor_t &dst = output.tensor();
    const packing_t &p = dst.packing;
    dims_t index{};
    unflatten(group, dst.dims, 0, std::min(p.n_axis, p.k_axis), index);
    index[p.n_axis] = n;
    for (dim_t tap = 0; tap < p.taps; ++tap) {
        unflatten(tap, dst.dims, std::max(p.n_axis, p.k_axis) + 1, dst.ndims, index);
        uint32_t sum = 0;
        for (dim_t k = 0; k < p.k; ++k) {
            index[p.k_axis] = k;
            source.copy(index, output, index);
            if (p.has_sums) sum += load_integer(packed + p.offset_of(group, n, k, tap), p.element);
        }
        if (p.has_sums) std::memcpy(packed + p.sum_offset_of(group, n, tap), &sum, sizeof sum);
    }
}

void pack_panel(const source_t &source, const output_t &output, char *packed, dim_t panel) {
    const packing_t &p = output.tensor().packing;
    std::memset(packed + panel * p.panel_bytes(), 0, p.panel_bytes());
    const dim_t run = panel / p.panels_per_run(), first = panel % p.panels_per_run() * p.n_block;
    for (dim_t column = first; column < std::min(first + p.n_block, p.columns()); ++column)
        pack_column(source, output, packed, run + column / p.n, column % p.n);
    quads_t(p).derive(packed + panel * p.panel_bytes());
}

void reorder(const attributes_t &attributes, const execution_t &execution) {
    const source_t source(execution, attributes, arg::src);
    const output_t output(execution, attributes);
    const tensor_t &dst = output.tensor();
    if (!dst.is_packed())
        return for_each_index(execution, attributes.max_threads, dst,
                              [&](const dims_t &index) { source.copy(index, output, index); });
    parallel(execution, attributes.max_threads, dst.packing.panels(), [&](range_t panels, int) {
        for (dim_t panel = panels.begin; panel < panels.end; ++panel)
            pack_panel(source, output, execution.output(arg::dst), panel);
    });
}

void concat(const concat_desc_t &desc, const attributes_t &attributes,
            const execution_t &execution) {
    const output_t output(execution, attributes);
    dim_t offset = 0;
    for (int i = 0; i < int(desc.srcs.size()); ++i) {
        const source_t source(execution, attributes, arg::multiple_src(i));
        for_each_index(execution, attributes.max_threads, desc.srcs[i], [&](const dims_t &from) {
            dims_t to = from;
            to[desc.axis] += offset;
            source.copy(from, output, to);
        });
        offset += desc.srcs[i].dims[desc.axis];
    }
}

} // namespace

plan_t plan_reorder(reorder_desc_t &desc, const attributes_t &attributes) {
    supported(desc.dst.packing.winograd.rows == 0 && !desc.dst.packing.has_pairs,
              "only generated code transforms weights");
    return plan_function("reorder", arg::dst, std::bind_front(reorder, attributes));
}

plan_t plan_concat(concat_desc_t &desc, const attributes_t &attributes) {
    return plan_function("concat", arg::dst, std::bind_front(concat, desc, attributes));
}

} // namespace kiln::impl::ref
