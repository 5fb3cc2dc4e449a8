// The box copier and the weights packer against element-by-element copies.
#include <gtest/gtest.h>

#include <utility>

#include "copy/random_layouts.hpp"
#include "cpu/x64/copy/box_copier.hpp"
#include "cpu/x64/weights/weights_packer.hpp"

namespace kiln::impl::x64 {
namespace {

using enum detail::data_type;

struct side_t {
    view_t view;
    box_t box;

    dim_t offset_of(dim_t element) const {
        point_t at{};
        for (int axis = channel_axis; axis >= 0; --axis) {
            at[axis] = box.origin[axis] + element % box.extent[axis] * box.step[axis];
            element /= box.extent[axis];
        }
        return view.offset_of(at);
    }
};

side_t random_side(random_t &random, data_type_t type, const point_t &extent) {
    side_t side{{type}, {.extent = extent}};
    point_t sizes = extent;
    const bool whole = random.one_in(2);
    for (int axis = 0; axis <= channel_axis && !whole; ++axis) {
        if (axis != channel_axis && random.one_in(3)) side.box.step[axis] = random.between(2, 3);
        side.box.origin[axis] = random.one_in(3) ? random.between(1, 5) : 0;
        sizes[axis] = side.box.origin[axis] + (extent[axis] - 1) * side.box.step[axis] + 1;
    }
    std::array order = {4, 3, 2, 1, 0};
    const dim_t layout = random.between(0, 5);
    if (layout >= 2) order = {3, 2, 1, 4, 0};
    if (layout == 5) std::shuffle(order.begin(), order.end(), random.engine());
    const dim_t block = layout == 4 ? random.one_of({4, 6, 8, 16}) : 1;
    sizes[channel_axis] = div_up(sizes[channel_axis], block);
    dim_t stride = block;
    for (const int axis : order) {
        side.view.strides[axis] = stride;
        stride *= sizes[axis];
    }
    if (block > 1) {
        side.view.channel_block = block;
        side.view.block_stride = std::exchange(side.view.strides[channel_axis], 1);
    }
    return side;
}

void check_random_box(random_t &random, cpu_isa isa, data_type_t from_type, data_type_t to_type,
                      conversion_t conversion) {
    const dim_t channels = random.one_in(2) ? random.between(1, 4) : random.between(5, 70);
    const point_t extent{random.between(1, 2), 1, random.between(1, 2), random.between(1, 35),
                         channels};
    side_t from = random_side(random, from_type, extent);
    const side_t to = random_side(random, to_type, extent);
    if (from.view.channel_block == 0 && random.one_in(5))
        from.view.strides[random.between(2, 4)] = 0;
    const dim_t count = from.box.pixels() * channels;
    const elements_t source(from_type, from.offset_of(count - 1) + 1, random);
    const elements_t result(to_type, to.offset_of(count - 1) + 1, random);
    std::vector<char> expected = result.bytes();
    for (dim_t i = 0; i < count; ++i)
        write_element(
            to_type, &expected[to.offset_of(i) * size_of(to_type)],
            read_element(from_type, source.data() + from.offset_of(i) * size_of(from_type)) +
                (conversion == conversion_t::plus_128 ? 128 : 0));

    const box_copier_t copier(isa, random.one_in(10) ? view_t{from_type} : from.view, to.view,
                              conversion);
    copier(source.data(), from.view, from.box, result.data(), to.view, to.box);
    ASSERT_TRUE(result.bytes() == expected)
        << "isa " << int(isa) << ", types " << int(from_type) << " to " << int(to_type)
        << ", extent " << testing::PrintToString(extent) << ", strides "
        << testing::PrintToString(from.view.strides) << testing::PrintToString(to.view.strides);
}

TEST(box_copier, copies_any_layouts_and_types) {
    if (native_isas().empty()) GTEST_SKIP() << "the host lacks AVX2";
    random_t random;
    const auto check = [&](cpu_isa isa, data_type_t from, data_type_t to, conversion_t conversion) {
        for (int i = 0; i < (from == to || to == s16 ? 120 : 25) && !HasFailure(); ++i)
            check_random_box(random, isa, from, to, conversion);
    };
    for (const cpu_isa isa : native_isas()) {
        for (const data_type_t from : {f32, bf16, f16, s32, s8, u8})
            for (const data_type_t to : {f32, bf16, f16, s32, s8, u8})
                check(isa, from, to, conversion_t::by_value);
        check(isa, s8, s16, conversion_t::by_value);
        check(isa, u8, s16, conversion_t::by_value);
        check(isa, s8, u8, conversion_t::plus_128);
    }
}

// Two rows of pixels, with a pixel that is not copied after each row of the destination.
void check_padded_pixels(random_t &random, element_conf_t element, channel_padding_t padding,
                         colours_t colours) {
    const dim_t width = random.between(16, 50), channels = padding.channels;
    const box_t box{.extent = {1, 1, 2, width, channels}};
    view_t from = dense_view(element.from, box.extent);
    if (colours == colours_t::planar) from.strides = {0, 0, width, 1, 2 * width};
    const view_t to = dense_view(element.to, {1, 1, 2, width + 1, padding.padded});
    const elements_t source(from.type, 2 * width * channels, random);
    const elements_t result(to.type, 2 * (width + 1) * padding.padded, random);
    const double shift = element.conversion == conversion_t::plus_128 ? 128 : 0;

    std::vector<char> expected = result.bytes();
    for (dim_t i = 0; i < 2 * width * padding.padded; ++i) {
        const dim_t pixel = i / padding.padded;
        const point_t at{0, 0, pixel / width, pixel % width, i % padding.padded};
        double value = 0;
        if (at[channel_axis] < channels)
            value = shift + read_element(from.type,
                                         source.data() + from.offset_of(at) * size_of(from.type));
        write_element(to.type, &expected[to.offset_of(at) * size_of(to.type)], value);
    }
    box_copier_t copier(element.isa, from, to, element.conversion);
    copier.expect_padding(from, padding);
    copier(source.data(), from, box, result.data(), to, box);
    EXPECT_TRUE(result.bytes() == expected)
        << "types " << int(from.type) << " to " << int(to.type) << ", " << channels << " of "
        << padding.padded << " channels, strides " << testing::PrintToString(from.strides);
}

TEST(box_copier, pads_tiny_pixels_with_zeros) {
    if (native_isas().empty()) GTEST_SKIP() << "the host lacks AVX2";
    random_t random;
    for (const cpu_isa isa : native_isas())
        for (const element_conf_t element : {element_conf_t{isa, u8, u8},
                                             {isa, s8, u8, conversion_t::plus_128},
                                             {isa, u8, s16},
                                             {isa, s8, s16},
                                             {isa, bf16, bf16}})
            for (const channel_padding_t padding :
                 {channel_padding_t{1, 2}, {1, 4}, {2, 4}, {3, 4}})
                for (const colours_t colours : {colours_t::by_pixel, colours_t::planar})
                    check_padded_pixels(random, element, padding, colours);
}

TEST(box_copier, touches_nothing_for_an_empty_box) {
    if (native_isas().empty()) GTEST_SKIP() << "the host lacks AVX2";
    const view_t view = dense_view(f32, {1, 1, 1, 2, 2});
    const box_copier_t copier(cpu_isa::avx2, view, view);
    for (int axis = 0; axis <= channel_axis; ++axis) {
        box_t box;
        box.extent[axis] = 0;
        float to = 1;
        copier(nullptr, view, box, reinterpret_cast<char *>(&to), view, box);
        EXPECT_EQ(to, 1);
    }
}

std::vector<char> packed_by_hand(const tensor_t &weights, const packing_t &packing,
                                 const char *data) {
    std::vector<char> packed(packing.bytes());
    for (dim_t element = 0; element < weights.elements(); ++element) {
        dims_t at{};
        dim_t offset = 0, rest = element;
        for (int axis = 4; axis >= 0; rest /= weights.dims[axis--]) {
            at[axis] = rest % weights.dims[axis];
            offset += weights.offset_along(axis, at[axis]);
        }
        const double value = read_element(weights.type, data + offset * size_of(weights.type));
        const dim_t n = at[packing.n_axis], tap = at[3] * weights.dims[4] + at[4];
        write_element(packing.element,
                      &packed[packing.offset_of(at[0], n, at[packing.k_axis], tap)], value);
        if (!packing.has_sums) continue;
        char *const sum = &packed[packing.sum_offset_of(at[0], n, tap)];
        write_element(s32, sum, read_element(s32, sum) + value);
    }
    return packed;
}

TEST(weights_packer, writes_values_padding_and_sums) {
    if (native_isas().empty()) GTEST_SKIP() << "the host lacks AVX2";
    random_t random;
    for (int i = 0; i < 600; ++i) {
        tensor_t weights = random_weights(random);
        const elements_t source(weights.type, lay_out(random, weights), random);
        const packing_t packing = random_packing(random, weights);
        const std::vector<char> expected = packed_by_hand(weights, packing, source.data());

        const elements_t scratch(s32, weights_packer_t::scratch_bytes(packing) / 4, random);
        const elements_t result(s32, packing.bytes() / 4, random);
        for (const cpu_isa isa : native_isas()) {
            std::memset(result.data(), 0x55, packing.bytes());
            const weights_packer_t packer(isa, weights, packing);
            for (dim_t panel = 0; panel < packing.panels(); ++panel)
                packer.pack_panel(source.data(), panel,
                                  result.data() + panel * packing.panel_bytes(), scratch.data());
            ASSERT_TRUE(result.bytes() == expected) << "case " << i << ", isa " << int(isa);
        }
    }
}

} // namespace
} // namespace kiln::impl::x64
