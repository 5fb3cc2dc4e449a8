// Random chains, types, layouts and tiles, compared bit for bit with scalar arithmetic.
#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <map>
#include <random>
#include <type_traits>

#include "injectors/harness.hpp"

namespace kiln::impl::x64 {

using enum detail::data_type;

namespace {

float half_to_float(uint16_t bits) {
    const int exponent = bits >> 10 & 31, mantissa = bits & 1023;
    const float size = exponent == 0 ? std::ldexp(float(mantissa), -24)
                                     : std::ldexp(float(1024 + mantissa), exponent - 25);
    return bits >> 15 != 0 ? -size : size;
}

float read(const char *at, data_type_t type) {
    uint64_t bits = 0;
    std::memcpy(&bits, at, size_of(type));
    if (type == f16) return half_to_float(bits);
    if (type == bf16 || type == f32)
        return std::bit_cast<float>(uint32_t(type == f32 ? bits : bits << 16));
    return type == s8 ? float(int8_t(bits)) : float(int32_t(bits));
}

// What a store and a load leave of a value.
float stored(float x, data_type_t type) {
    if (type == f32) return x;
    if (type == bf16) {
        const auto bits = std::bit_cast<uint32_t>(x);
        return std::bit_cast<float>((bits + 0x7fff + (bits >> 16 & 1)) & 0xffff0000);
    }
    const float lowest = type == u8 ? 0 : type == s8 ? -128 : -0x1p31F;
    const float highest = type == u8 ? 255 : type == s8 ? 127 : 2147483520.F;
    return std::isnan(x) ? lowest : std::nearbyint(std::clamp(x, lowest, highest));
}

float combine(algorithm alg, float x, float y) {
    const bool has_nan = std::isnan(x) || std::isnan(y);
    const float larger = has_nan ? NAN : x > y ? x : y, smaller = has_nan ? NAN : x < y ? x : y;
    const std::array<float, 12> results = {
        x + y,         x * y,        larger,        smaller,      x / y,         x - y,
        float(x >= y), float(x > y), float(x <= y), float(x < y), float(x == y), float(x != y)};
    return results.at(int(alg) - int(algorithm::binary_add));
}

struct buffer_t {
    tensor_t tensor;
    std::vector<char> bytes;

    // Of a tensor [1][channel][pixel].
    float at(dim_t channel, dim_t pixel) const {
        const dim_t offset = tensor.offset_along(1, channel % tensor.dims[1]) +
                             tensor.offset_along(2, pixel % tensor.dims[2]);
        return read(&bytes[offset * size_of(tensor.type)], tensor.type);
    }
};

class problem_t {
public:
    problem_t(cpu_isa isa, int seed) : isa_(isa), random_(seed) {
        const int lanes = vector_lanes(isa);
        vectors_ = pick(1, has_avx512(isa) ? 4 : 2);
        last_lanes_ = pick(0, 1) == 0 ? lanes : pick(1, lanes);
        rows_ = pick(1, 6);
        first_column_ = pick(0, 20);
        channels_ = first_column_ + (vectors_ - 1) * lanes + last_lanes_;
        add(arg::dst, one_of({f32, bf16, s32, s8, u8, u8}), channels_, rows_);
        old_dst_ = buffers_[arg::dst];
        for (int i = 0; i < rows_ * vectors_ * lanes; ++i) sums_.push_back(pick(-3000, 3000));
        add_attributes();
    }

    void run() {
        const tensor_t none;
        const tensor_t &bias = buffers_.contains(arg::bias) ? buffers_[arg::bias].tensor : none;
        output_conf_t conf(isa_, {old_dst_.tensor, arg::dst, s32, bias}, attributes_);
        const box_t box{{0, 0, 0, 0, first_column_}, {1, 1, 1, rows_, channels_ - first_column_}};
        scratchpad_t scratchpad;
        conf.book(scratchpad, 1, rows_ * box.extent[channel_axis]);
        std::vector<char> scratch(scratchpad.bytes());
        std::vector<argument_t> arguments;
        for (auto &[id, buffer] : buffers_)
            arguments.push_back({id, buffer.bytes.data(), &buffer.tensor});
        const execution_t execution{arguments, scratch.data()};

        const auto kernel = fetch_kernel<test_kernel_t>(
            test_kernel_t::conf_t{isa_, pick(0, 3) == 0 ? 0 : rows_, vectors_,
                                  pick(0, 1) == 0 ? 0 : last_lanes_, conf.epilogue()});
        const output_t output(conf);
        output_t::writer_t writer(output, execution, 0);
        const dim_t stride = writer.open(box)[width_axis];
        std::vector<dim_t> offsets(rows_);
        for (int row = 0; row < rows_; ++row) offsets[row] = row * stride;
        kernel({sums_.data(), &writer.values(), offsets.data(), rows_, first_column_, last_lanes_});
        writer.close();
    }

    void check() const {
        for (int row = 0; row < rows_; ++row)
            for (int channel = 0; channel < channels_; ++channel) {
                const float want = channel < first_column_
                                       ? old_dst_.at(channel, row)
                                       : stored(expected(channel, row), old_dst_.tensor.type);
                const float got = buffers_.at(arg::dst).at(channel, row);
                ASSERT_TRUE(got == want || (std::isnan(got) && std::isnan(want)))
                    << got << " for " << want << " in row " << row << ", channel " << channel;
            }
    }

private:
    int pick(int low, int high) { return low + int(random_() % (high - low + 1)); }
    data_type_t one_of(std::initializer_list<data_type_t> types) {
        return types.begin()[pick(0, int(types.size()) - 1)];
    }

    const tensor_t &add(int id, data_type_t type, dim_t channels, dim_t pixels) {
        tensor_t tensor;
        tensor.ndims = 3;
        tensor.dims = tensor.padded_dims = {1, channels, pixels};
        tensor.type = type;
        buffer_t &buffer = buffers_[id];
        buffer.tensor = pick(0, 7) == 0 ? tensor.as_row_major() : tensor.as_channels_last();
        buffer.bytes.resize(channels * pixels * size_of(type));
        for (size_t at = 0; at < buffer.bytes.size(); at += size_of(type)) {
            uint64_t bits = pick(-128, 127) / pick(1, 100);
            if (type == f16) bits = pick(0x3000, 0x4800) | pick(0, 1) << 15;
            if (type == f32 || type == bf16)
                bits = std::bit_cast<uint32_t>(float(pick(-99, 99)) / 77) >> (type == f32 ? 0 : 16);
            std::memcpy(&buffer.bytes[at], &bits, size_of(type));
        }
        return buffer.tensor;
    }

    const tensor_t &add_operand(int id, data_type_t type) {
        const dim_t channels = pick(0, 2) == 0 ? 1 : channels_;
        return add(id, type, channels, pick(0, 1) == 0 ? 1 : rows_);
    }

    void add_values(std::map<int, int> &masks, int of, int id, data_type_t type, int mask) {
        if (pick(0, 1) == 0) return;
        masks[of] = mask;
        add(id, type, mask != 0 ? channels_ : 1, 1);
    }

    void add_attributes() {
        for (const int of : {arg::src, arg::weights, arg::dst})
            add_values(attributes_.scale_masks, of, arg::scales(of), f32,
                       of == arg::weights ? pick(0, 1) : 0);
        add_values(attributes_.zero_point_masks, arg::dst, arg::zero_points(arg::dst), s32,
                   2 * pick(0, 1));
        // These two let saturation stand in for a ReLU.
        if (attributes_.has_zero_points(arg::dst) && pick(0, 1) == 0) {
            const int32_t lowest = pick(0, 1) * -128;
            std::memcpy(buffers_[arg::zero_points(arg::dst)].bytes.data(), &lowest, 4);
        }
        if (pick(0, 1) == 0) add(arg::bias, one_of({f32, s32, bf16, s8}), channels_, 1);
        const int length = pick(0, 30) == 0 ? max_post_ops : pick(0, 3);
        for (int i = 0; i < length; ++i) add_post_op(i);
        if (length < max_post_ops && pick(0, 3) == 0) {
            post_op_t &relu = attributes_.post_ops.emplace_back();
            relu.kind = post_op_t::kind_t::eltwise;
            relu.alg = algorithm::eltwise_relu;
        }
    }

    void add_post_op(int index) {
        using enum post_op_t::kind_t;
        post_op_t &op = attributes_.post_ops.emplace_back();
        op.kind = post_op_t::kind_t(pick(0, 3));
        const data_type_t type = one_of({f32, f32, bf16, f16, s32, s8, u8});
        if (op.kind == sum) {
            op.scale = pick(0, 3) == 0 ? 1 : float(pick(1, 4)) / 3;
            op.zero_point = pick(0, 1) * pick(-9, 9);
        } else if (op.kind == eltwise) {
            op.alg = pick(0, 1) == 0 ? algorithm::eltwise_relu : algorithm::eltwise_pow;
            op.alpha = float(pick(0, 1)) * 0.3F;
            op.beta = 1;
        } else if (op.kind == prelu) {
            op.operand = add_operand(arg::post_op(index, arg::weights), f32);
        } else {
            op.alg = algorithm(int(algorithm::binary_add) + pick(0, pick(0, 1) == 0 ? 5 : 12));
            op.operand = add_operand(arg::post_op(index, arg::src_1), type);
            op.condition = add_operand(arg::post_op(index, arg::src_2), s8);
        }
    }

    float expected(int channel, int row) const {
        const auto value = [&](int id, float absent = 0) {
            return buffers_.contains(id) ? buffers_.at(id).at(channel, row) : absent;
        };
        auto x = float(sums_[row * vectors_ * vector_lanes(isa_) + channel - first_column_]);
        x *= value(arg::scales(arg::src), 1) * value(arg::scales(arg::weights), 1);
        x += value(arg::bias, -0.F);
        for (int i = 0; const post_op_t &op : attributes_.post_ops) {
            using enum post_op_t::kind_t;
            const float old = old_dst_.at(channel, row) - float(op.zero_point);
            const float y = value(arg::post_op(i, op.kind == prelu ? arg::weights : arg::src_1));
            const bool chosen = value(arg::post_op(i++, arg::src_2)) != 0;
            if (op.kind == sum)
                x = is_integer(old_dst_.tensor.type) ? x + op.scale * old
                                                     : std::fma(op.scale, old, x);
            else if (op.kind == prelu)
                x = std::signbit(x) ? x * y : x;
            else if (op.kind == binary)
                x = op.alg == algorithm::binary_select ? (chosen ? x : y) : combine(op.alg, x, y);
            else if (op.alg == algorithm::eltwise_pow || (x < 0 && op.alpha != 0))
                x *= op.alpha;
            else if (x < 0)
                x = 0;
        }
        return x * (1 / value(arg::scales(arg::dst), 1)) + value(arg::zero_points(arg::dst));
    }

    cpu_isa isa_;
    std::mt19937 random_;
    int rows_, vectors_, last_lanes_, first_column_, channels_;
    std::vector<int32_t> sums_;
    std::map<int, buffer_t> buffers_;
    buffer_t old_dst_;
    attributes_t attributes_;
};

TEST(epilogue, matches_scalar_arithmetic_within_its_declared_registers) {
    if (native_isas().empty()) GTEST_SKIP() << "the host lacks AVX2";
    for (const cpu_isa isa : native_isas())
        for (int seed = 0; seed < 2000 && !HasFailure(); ++seed) {
            SCOPED_TRACE(implementation_name("seed", isa) + " " + std::to_string(seed));
            problem_t problem(isa, seed);
            problem.run();
            problem.check();
        }
}

// Finishes one s32 sum into a destination of four bytes that holds `old`.
template <typename value_t>
value_t finish_one(cpu_isa isa, int32_t sum, value_t old, const attributes_t &attributes) {
    tensor_t dst;
    dst.ndims = 2;
    dst.dims = dst.padded_dims = {1, 1};
    dst.type = std::is_integral_v<value_t> ? s32 : f32;
    dst = dst.as_row_major();
    const output_conf_t conf(isa, {dst, arg::dst, s32, {}}, attributes);
    const std::array<argument_t, 1> arguments = {
        {{arg::dst, reinterpret_cast<char *>(&old), &dst}}};
    const execution_t execution{arguments, nullptr};
    const output_t output(conf);
    output_t::writer_t writer(output, execution, 0);
    writer.open({});
    const std::array<int32_t, 16> sums = {sum};
    const dim_t offset = 0;
    fetch_kernel<test_kernel_t>(test_kernel_t::conf_t{isa, 1, 1, 1, conf.epilogue()})(
        {sums.data(), &writer.values(), &offset, 1, 0, 1});
    writer.close();
    return old;
}

TEST(epilogue, subtracts_the_zero_point_of_a_sum_from_wide_destinations) {
    if (native_isas().empty()) GTEST_SKIP() << "the host lacks AVX2";
    attributes_t attributes;
    attributes.post_ops.emplace_back().zero_point = 3;
    for (const cpu_isa isa : native_isas()) {
        EXPECT_EQ(finish_one(isa, 100, 20.5F, attributes), 117.5F);
        EXPECT_EQ(finish_one(isa, 100, 20, attributes), 117);
    }
}

TEST(epilogue, keeps_large_integer_sums_exact) {
    if (native_isas().empty()) GTEST_SKIP() << "the host lacks AVX2";
    for (const cpu_isa isa : native_isas())
        for (const int sum_post_ops : {0, 1}) {
            attributes_t attributes;
            attributes.post_ops.resize(sum_post_ops);
            EXPECT_EQ(finish_one(isa, 2000000001, 100000001, attributes),
                      2000000001 + sum_post_ops * 100000001);
        }
}

} // namespace
} // namespace kiln::impl::x64
