// The size of the image decides which algorithm takes a layer of few channels. That must not show
// in its packed weights, nor may the batch or the threads show in its result.
#include <set>

#include "convolution/forward.hpp"

namespace kiln::test {
namespace {

std::vector<forward_t> thin_layers() {
    constexpr auto transposed = algorithm::deconvolution_direct;
    return {{.ic = 1, .oc = 1, .kernel = 5, .padding = 2},
            {.ic = 3, .oc = 3, .kernel = 3, .stride = 2, .padding = 1},
            {.ic = 3, .oc = 16, .kernel = 3, .padding = 1},
            {.ic = 20, .oc = 11, .kernel = 1},
            {.groups = 2, .ic = 1, .oc = 1, .kernel = 7, .padding = 3},
            {.groups = 2, .ic = 17, .oc = 16, .kernel = 3, .padding = 1},
            {.ic = 5, .oc = 1, .kernel = 4, .stride = 2, .padding = 1, .alg = transposed},
            {.ic = 5, .oc = 2, .kernel = 12, .stride = 8, .alg = transposed}};
}

TEST_P(convolution, few_channels_are_packed_alike_for_every_image) {
    std::set<std::string> names;
    for (forward_t layer : thin_layers()) {
        const memory::desc packed = layer.describe().weights_desc();
        for (const memory::dim size : {4, 9, 40, 300}) {
            layer.size = size;
            const primitive_desc pd = layer.describe();
            EXPECT_EQ(pd.weights_desc(), packed) << layer;
            const std::string name = pd.impl_info_str();
            names.insert(name.substr(0, name.find(':')));
        }
    }
    EXPECT_TRUE(names.contains("jit_planar") && names.contains("jit_conv"));
}

TEST_P(convolution, few_channels_give_the_same_bits_for_any_batch_and_team) {
    for (forward_t layer : thin_layers()) {
        layer.size = layer.is_transposed() ? 20 : 70;
        layer.threads = 1;
        const values_t image = draw(layer.src_count(), -1, 1);
        const memory weights = layer.pack(draw(layer.weights_count(), -1, 1));
        const values_t alone = layer.run(image, weights);
        values_t expected = alone, images = image;
        expected.insert(expected.end(), alone.begin(), alone.end());
        images.insert(images.end(), image.begin(), image.end());
        layer.mb = 2;
        layer.threads = 7;
        layer.runs_jobs_in_turn = true;
        EXPECT_TRUE(layer.run(images, weights) == expected) << layer;
    }
}

} // namespace
} // namespace kiln::test
