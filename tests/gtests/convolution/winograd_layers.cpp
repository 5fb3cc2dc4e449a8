// A packed descriptor fixes the variant, so these tests make their own.
#include "convolution/winograd_layers.hpp"

#include "api/state.hpp"
#include "common/error.hpp"
#include "cpu/x64/conv/winograd/geometry.hpp"

namespace kiln::test {

INSTANTIATE_TEST_SUITE_P(isa, winograd,
                         testing::Values(cpu_isa::avx2, cpu_isa::avx512_core,
                                         cpu_isa::avx512_core_vnni),
                         by_isa);

forward_t three_by_three(memory::dim ic, memory::dim oc, memory::dim size) {
    return {.ic = ic,
            .oc = oc,
            .size = size,
            .kernel = 3,
            .padding = 1,
            .alg = algorithm::convolution_winograd};
}

std::vector<forward_t> of_all_kinds(const forward_t &sizes) {
    struct kind_t {
        memory::dim kernel, stride = 1, dilation = 1;
        bool is_transposed = false, is_line = false;
    };
    std::vector<kind_t> kinds{{3}, {3, 2}, {.kernel = 3, .dilation = 2, .is_transposed = true}};
    if (sizes.weights != s8)
        kinds.insert(kinds.end(),
                     {{5},
                      {7},
                      {4, 2},
                      {7, 2},
                      {.kernel = 3, .stride = 2, .is_transposed = true},
                      {.kernel = 4, .stride = 2, .is_transposed = true},
                      {.kernel = 2, .is_line = true},
                      {.kernel = 5, .is_line = true},
                      {.kernel = 7, .dilation = 3, .is_line = true},
                      {.kernel = 11, .dilation = 5, .is_line = true},
                      {.kernel = 13, .is_transposed = true, .is_line = true},
                      {.kernel = 16, .stride = 8, .is_transposed = true, .is_line = true}});
    std::vector<forward_t> layers;
    for (const kind_t &kind : kinds) {
        forward_t &l = layers.emplace_back(sizes);
        l.kernel = kind.kernel;
        l.stride = kind.stride;
        l.dilation = kind.dilation;
        l.is_line = kind.is_line;
        l.padding += (l.kernel - l.stride + 1) / 2 * l.dilation - 1;
        if (kind.is_line) l.size *= l.size;
        if (!kind.is_transposed) continue;
        l.alg = algorithm::deconvolution_winograd;
        l.size = impl::div_up(l.size, l.stride);
    }
    return layers;
}

std::vector<forward_t> under_all_schemes(forward_t l, form_t form) {
    const cpu_isa isa = get_effective_cpu_isa();
    if (form == form_t::paired && l.weights == s8 && !impl::x64::has_vnni(isa)) return {};
    impl::tensor_t packed = *l.describe().weights_desc().get();
    impl::forward_problem_t p;
    p.src.type = l.src;
    p.weights_type = l.weights;
    p.groups = l.groups;
    p.ic = l.ic;
    p.oc = l.oc;
    p.transposed = l.is_transposed();
    p.n_axis = packed.packing.n_axis;
    p.k_axis = packed.packing.k_axis;
    p.axes[2] = {.kernel = l.kernel, .stride = l.stride, .dilation = l.dilation, .pad = l.padding};
    if (!l.is_line) p.axes[1] = p.axes[2];

    std::vector<forward_t> layers;
    for (const auto &schemes : impl::x64::winograd::schemes_for(p)) {
        packed.packing = impl::x64::winograd::geometry_t(
                             isa, p, {schemes, form != form_t::unstored, form == form_t::paired})
                             .packing;
        l.packed = impl::api_t::wrap(packed);
        layers.push_back(l);
    }
    EXPECT_GE(layers.size(), 2U) << l;
    return layers;
}

std::vector<forward_t> under_all_schemes(const forward_t &layer) {
    std::vector<forward_t> layers = under_all_schemes(layer, form_t::stored);
    for (const form_t form : {form_t::unstored, form_t::paired}) {
        const std::vector<forward_t> others = under_all_schemes(layer, form);
        for (auto i = size_t(form) - 1; i < others.size(); i += 3) layers[i] = others[i];
    }
    return layers;
}

std::string variant_of(const forward_t &layer) {
    const auto variant = layer.describe().weights_desc().get()->packing.winograd;
    const auto &[height, width] = variant.schemes;
    return impl::text(", ", height.outputs, "x", width.outputs, " outputs in ", height.segments,
                      "x", width.segments, " segments", variant.is_stored ? ", stored" : "",
                      variant.has_pairs ? ", paired" : "");
}

double relative_error(const values_t &got, const values_t &expected) {
    double error = 0, largest = 0;
    for (size_t i = 0; i < got.size(); ++i) {
        if (std::isnan(got[i])) return INFINITY;
        error = std::max(error, std::abs(double(got[i]) - expected[i]));
        largest = std::max<double>(largest, std::abs(expected[i]));
    }
    return error / largest;
}

} // namespace kiln::test
