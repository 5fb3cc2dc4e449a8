// Every enumerator and constant of release 0.1. Built programs hold their values.
#pragma once

#include <initializer_list>

#include <kiln/kiln.hpp>

// Changes with any of the values, or with their order.
template <typename value_t>
constexpr unsigned digest(std::initializer_list<value_t> values) {
    unsigned all = 0;
    for (const value_t value : values) all = all * 31 + unsigned(value);
    return all;
}

// clang-format off
namespace of_status {
using e = kiln::status;
static_assert(30569571U == digest({
    e::success, e::out_of_memory, e::invalid_arguments, e::unimplemented, e::last_impl_reached,
    e::runtime_error, e::not_required}));
}
namespace of_prop_kind {
using e = kiln::prop_kind;
static_assert(3777137729U == digest({
    e::undef, e::forward_training, e::forward_inference, e::forward, e::backward, e::backward_data,
    e::backward_weights, e::backward_bias}));
}
namespace of_algorithm {
using e = kiln::algorithm;
static_assert(1426330421U == digest({
    e::undef, e::convolution_direct, e::convolution_winograd, e::convolution_auto,
    e::deconvolution_direct, e::deconvolution_winograd, e::eltwise_relu, e::eltwise_tanh,
    e::eltwise_elu, e::eltwise_square, e::eltwise_abs, e::eltwise_sqrt, e::eltwise_linear,
    e::eltwise_soft_relu, e::eltwise_hardsigmoid, e::eltwise_logistic, e::eltwise_exp,
    e::eltwise_gelu_tanh, e::eltwise_swish, e::eltwise_log, e::eltwise_clip, e::eltwise_clip_v2,
    e::eltwise_pow, e::eltwise_gelu_erf, e::eltwise_round, e::eltwise_mish, e::eltwise_hardswish,
    e::eltwise_relu_use_dst_for_bwd, e::eltwise_tanh_use_dst_for_bwd,
    e::eltwise_elu_use_dst_for_bwd, e::eltwise_sqrt_use_dst_for_bwd,
    e::eltwise_logistic_use_dst_for_bwd, e::eltwise_exp_use_dst_for_bwd,
    e::eltwise_clip_v2_use_dst_for_bwd, e::pooling_max, e::pooling_avg_include_padding,
    e::pooling_avg_exclude_padding, e::binary_add, e::binary_mul, e::binary_max, e::binary_min,
    e::binary_div, e::binary_sub, e::binary_ge, e::binary_gt, e::binary_le, e::binary_lt,
    e::binary_eq, e::binary_ne, e::binary_select, e::resampling_nearest, e::resampling_linear,
    e::softmax_accurate, e::softmax_log}));
}
namespace of_cpu_isa {
using e = kiln::cpu_isa;
static_assert(2435861938U == digest({
    e::isa_default, e::sse41, e::avx, e::avx2, e::avx2_vnni, e::avx2_vnni_2, e::avx512_core,
    e::avx512_core_vnni, e::avx512_core_bf16, e::avx10_1_512, e::avx512_core_fp16,
    e::avx10_1_512_amx, e::avx512_core_amx, e::avx10_1_512_amx_fp16, e::avx512_core_amx_fp16,
    e::avx10_2, e::avx10_2_512, e::avx10_2_amx_2, e::avx10_2_512_amx_2}));
}
namespace of_data_type {
using e = kiln::memory::data_type;
static_assert(3838341128U == digest({
    e::undef, e::f16, e::bf16, e::f32, e::s32, e::s8, e::u8, e::f64, e::f8_e5m2, e::f8_e4m3,
    e::e8m0, e::f4_e2m1, e::f4_e3m0, e::s4, e::u4, e::s64}));
}
namespace of_format_kind {
using e = kiln::memory::format_kind;
static_assert(986115U == digest({
    e::undef, e::any, e::blocked, e::opaque, e::sparse, e::host_scalar}));
}
namespace of_sparse_encoding {
using e = kiln::memory::sparse_encoding;
static_assert(1026U == digest({
    e::undef, e::csr, e::packed, e::coo}));
}
namespace of_engine_kind {
using e = kiln::engine::kind;
static_assert(33U == digest({
    e::any, e::cpu, e::gpu}));
}
namespace of_stream_flags {
using e = kiln::stream::flags;
static_assert(1024U == digest({
    e::in_order, e::out_of_order, e::default_flags}));
}
namespace of_primitive_kind {
using e = kiln::primitive::kind;
static_assert(93179210U == digest({
    e::undef, e::reorder, e::shuffle, e::concat, e::sum, e::convolution, e::deconvolution,
    e::eltwise, e::lrn, e::batch_normalization, e::inner_product, e::rnn, e::binary, e::matmul,
    e::resampling, e::pooling, e::reduction, e::prelu, e::softmax, e::layer_normalization,
    e::group_normalization}));
}
namespace of_query {
using e = kiln::query;
static_assert(2962965702U == digest({
    e::undef, e::num_of_inputs_s32, e::num_of_outputs_s32, e::memory_consumption_s64, e::src_md,
    e::diff_src_md, e::weights_md, e::diff_weights_md, e::dst_md, e::diff_dst_md, e::workspace_md,
    e::scratchpad_md, e::exec_arg_md}));
}
namespace of_rnn_direction {
using e = kiln::rnn_direction;
static_assert(0U == digest({
    e::undef}));
}
namespace of_scratchpad_mode {
using e = kiln::scratchpad_mode;
static_assert(1U == digest({
    e::library, e::user}));
}
namespace of_fpmath_mode {
using e = kiln::fpmath_mode;
static_assert(31810U == digest({
    e::strict, e::bf16, e::f16, e::any, e::tf32}));
}
namespace of_accumulation_mode {
using e = kiln::accumulation_mode;
static_assert(986115U == digest({
    e::strict, e::relaxed, e::any, e::s32, e::f32, e::f16}));
}
namespace of_rounding_mode {
using e = kiln::rounding_mode;
static_assert(1U == digest({
    e::environment, e::stochastic}));
}
namespace of_quantization_mode {
using e = kiln::quantization_mode;
static_assert(1026U == digest({
    e::undef, e::static_sazp, e::dynamic_mx, e::dynamic_fp}));
}
namespace of_cpu_isa_hints {
using e = kiln::cpu_isa_hints;
static_assert(1U == digest({
    e::no_hints, e::prefer_ymm}));
}
namespace of_normalization_flags {
using e = kiln::normalization_flags;
static_assert(987211U == digest({
    e::none, e::use_global_stats, e::use_scale, e::use_shift, e::fuse_norm_relu,
    e::fuse_norm_add_relu}));
}
namespace of_format_tag {
using e = kiln::memory::format_tag;
static_assert(2489344397U == digest({
    e::undef, e::any, e::a, e::ab, e::ba, e::abc, e::acb, e::bac, e::bca, e::cab, e::cba, e::abcd,
    e::abdc, e::acbd, e::acdb, e::adbc, e::adcb, e::bacd, e::bcad, e::bcda, e::cabd, e::cdab,
    e::cdba, e::dabc, e::dcab, e::abcde, e::abced, e::abdec, e::acbde, e::acdeb, e::adecb, e::bacde,
    e::bcdea, e::cdeab, e::cdeba, e::decab, e::abcdef, e::abcdfe, e::abdefc, e::abdfce, e::acbdef,
    e::adefcb, e::defcab, e::abcdefg, e::abcdegf, e::abcdefgh, e::abcdefhg, e::abcdefghi,
    e::abcdefgih, e::abcdefghij, e::abcdefghji, e::abcdefghijk, e::abcdefghikj, e::abcdefghijkl,
    e::abcdefghijlk, e::AB16b16a, e::AB16b16a2b, e::AB16b16a4b, e::AB16b32a, e::AB16b64a,
    e::AB4b16a4b, e::AB8b16a2b, e::AB8b8a, e::BA16a16b, e::BA16a16b2a, e::BA16a16b4a, e::BA16a32b,
    e::BA16a32b2a, e::BA16a32b4a, e::BA16a48b, e::BA16a48b2a, e::BA16a48b4a, e::BA16a64b,
    e::BA16a64b2a, e::BA16a64b4a, e::Abc16a, e::ABc16a16b, e::aBc16b, e::ABc16b16a, e::ABc16b16a2b,
    e::ABc16b16a4b, e::ABc16b32a, e::ABc16b64a, e::ABc2b8a4b, e::aBc32b, e::aBc4b, e::ABc4b16a4b,
    e::ABc4b4a, e::ABc8a8b, e::aBc8b, e::ABc8b16a2b, e::ABc8b8a, e::Acb16a, e::aCB16b16c,
    e::aCB16b16c2b, e::aCB16b16c4b, e::aCB16b32c, e::aCB16b32c2b, e::aCB16b32c4b, e::aCB16b48c,
    e::aCB16b48c2b, e::aCB16b48c4b, e::aCB16b64c, e::aCB16b64c2b, e::aCB16b64c4b, e::Acb32a,
    e::Acb64a, e::Acb8a, e::BAc16a16b, e::Abcd16a, e::ABcd16a16b, e::aBcd16b, e::ABcd16b16a,
    e::ABcd16b16a2b, e::ABcd16b16a4b, e::aBCd16b16c, e::ABcd16b32a, e::ABcd16b64a, e::aBCd16c16b,
    e::aBCd16c16b2c, e::aBCd16c16b4c, e::ABcd2b8a4b, e::aBCd2c8b4c, e::aBcd32b, e::aBcd4b,
    e::ABcd4b16a4b, e::ABcd4b4a, e::aBCd4c16b4c, e::aBCd4c4b, e::Abcd8a, e::ABcd8a8b, e::aBcd8b,
    e::ABcd8b16a2b, e::ABcd8b8a, e::aBCd8b8c, e::aBCd8c16b2c, e::aBCd8c8b, e::aBdc16b, e::aBdc32b,
    e::aBdc64b, e::aBdc8b, e::aCBd16b16c, e::Acdb16a, e::Acdb32a, e::Acdb64a, e::Acdb8a,
    e::BAcd16a16b, e::Abcde16a, e::ABcde16a16b, e::aBcde16b, e::ABcde16b16a, e::ABcde16b16a2b,
    e::ABcde16b16a4b, e::aBCde16b16c, e::ABcde16b32a, e::ABcde16b64a, e::aBCde16c16b,
    e::aBCde16c16b2c, e::aBCde16c16b4c, e::ABcde2b8a4b, e::aBCde2c8b4c, e::aBcde32b, e::aBcde4b,
    e::ABcde4b16a4b, e::ABcde4b4a, e::aBCde4c16b4c, e::aBCde4c4b, e::Abcde8a, e::ABcde8a8b,
    e::aBcde8b, e::ABcde8b16a2b, e::ABcde8b8a, e::aBCde8b8c, e::aBCde8c16b2c, e::aBCde8c8b,
    e::aBdec16b, e::aBdec32b, e::aBdec64b, e::aBdec8b, e::aCBde16b16c, e::Acdeb16a, e::Acdeb32a,
    e::Acdeb64a, e::Acdeb8a, e::BAcde16a16b, e::Abcdef16a, e::aBcdef16b, e::aBCdef16b16c,
    e::aBCdef16c16b, e::aBCdef16c16b2c, e::aBCdef16c16b4c, e::aBCdef2c8b4c, e::aBCdef4c16b4c,
    e::aBCdef4c4b, e::aBCdef8b8c, e::aBCdef8c16b2c, e::aBCdef8c8b, e::aBdefc16b, e::aBdefc32b,
    e::aBdefc64b, e::aBdefc8b, e::aCBdef16b16c, e::x, e::nc, e::cn, e::tn, e::nt, e::ncw, e::nwc,
    e::nchw, e::nhwc, e::chwn, e::ncdhw, e::ndhwc, e::oi, e::io, e::oiw, e::owi, e::wio, e::iwo,
    e::oihw, e::hwio, e::ohwi, e::ihwo, e::iohw, e::oidhw, e::dhwio, e::odhwi, e::iodhw, e::idhwo,
    e::goiw, e::gowi, e::wigo, e::gohwi, e::goihw, e::hwigo, e::giohw, e::goidhw, e::giodhw,
    e::godhwi, e::dhwigo, e::tnc, e::ntc, e::ldnc, e::ldigo, e::ldgoi, e::ldio, e::ldoi, e::ldgo,
    e::gwio, e::ghwio, e::gdhwio, e::woi, e::hwoi, e::dhwoi, e::nCdhw16c, e::nCdhw4c, e::nCdhw8c,
    e::nChw16c, e::nChw4c, e::nChw8c, e::nCw16c, e::nCw4c, e::nCw8c, e::NCw16n16c, e::NChw16n16c,
    e::NCdhw16n16c, e::nCdhw32c, e::nChw32c, e::nCw32c, e::Goidhw16g, e::Goihw16g, e::Goihw8g,
    e::Goiw16g, e::Goiw8g, e::IOdhw16o16i, e::IOhw16o16i, e::IOw16o16i, e::OI16i16o, e::OI16i16o2i,
    e::OI16i16o4i, e::OI16i32o, e::OI16i64o, e::OI4i16o4i, e::OI8i16o2i, e::OI8i8o, e::OIdhw16i16o,
    e::OIdhw16i16o2i, e::OIdhw16i16o4i, e::OIdhw16i32o, e::OIdhw16i64o, e::OIdhw16o16i,
    e::OIdhw2i8o4i, e::OIdhw4i16o4i, e::OIdhw4i4o, e::OIdhw8i16o2i, e::OIdhw8i8o, e::OIdhw8o8i,
    e::OIhw16i16o, e::OIhw16i16o2i, e::OIhw16i16o4i, e::OIhw16i32o, e::OIhw16i64o, e::OIhw16o16i,
    e::OIhw2i8o4i, e::OIhw4i16o4i, e::OIhw4i4o, e::OIhw8i16o2i, e::OIhw8i8o, e::OIhw8o8i,
    e::OIw16i16o, e::OIw16i16o2i, e::OIw16i16o4i, e::OIw16i32o, e::OIw16i64o, e::OIw16o16i,
    e::OIw2i8o4i, e::OIw4i16o4i, e::OIw4i4o, e::OIw8i16o2i, e::OIw8i8o, e::OIw8o8i, e::Odhwi16o,
    e::Odhwi32o, e::Odhwi64o, e::Odhwi8o, e::Ohwi16o, e::Ohwi32o, e::Ohwi64o, e::Ohwi8o,
    e::Oidhw16o, e::Oihw16o, e::Oiw16o, e::Owi16o, e::Owi32o, e::Owi64o, e::Owi8o, e::gIOdhw16o16i,
    e::gIOhw16o16i, e::gIOw16o16i, e::gOIdhw16i16o, e::gOIdhw16i16o2i, e::gOIdhw16i16o4i,
    e::gOIdhw16o16i, e::gOIdhw2i8o4i, e::gOIdhw4i16o4i, e::gOIdhw4i4o, e::gOIdhw8i16o2i,
    e::gOIdhw8i8o, e::gOIdhw8o8i, e::gOIhw16i16o, e::gOIhw16i16o2i, e::gOIhw16i16o4i,
    e::gOIhw16o16i, e::gOIhw2i8o4i, e::gOIhw4i16o4i, e::gOIhw4i4o, e::gOIhw8i16o2i, e::gOIhw8i8o,
    e::gOIhw8o8i, e::gOIw16i16o, e::gOIw16i16o2i, e::gOIw16i16o4i, e::gOIw16o16i, e::gOIw2i8o4i,
    e::gOIw4i16o4i, e::gOIw4i4o, e::gOIw8i16o2i, e::gOIw8i8o, e::gOIw8o8i, e::gOdhwi16o,
    e::gOdhwi32o, e::gOdhwi64o, e::gOdhwi8o, e::gOhwi16o, e::gOhwi32o, e::gOhwi64o, e::gOhwi8o,
    e::gOidhw16o, e::gOihw16o, e::gOiw16o, e::gOwi16o, e::gOwi32o, e::gOwi64o, e::gOwi8o}));
}
static_assert(1042766207U == digest({
    KILN_ARG_SRC, KILN_ARG_SRC_0, KILN_ARG_SRC_1, KILN_ARG_SRC_2, KILN_ARG_DST, KILN_ARG_DST_0,
    KILN_ARG_FROM, KILN_ARG_TO, KILN_ARG_WEIGHTS, KILN_ARG_WEIGHTS_0, KILN_ARG_BIAS, KILN_ARG_MEAN,
    KILN_ARG_VARIANCE, KILN_ARG_SCALE, KILN_ARG_SHIFT, KILN_ARG_WORKSPACE, KILN_ARG_SCRATCHPAD,
    KILN_ARG_DIFF_SRC, KILN_ARG_DIFF_SRC_0, KILN_ARG_DIFF_DST, KILN_ARG_DIFF_DST_0,
    KILN_ARG_DIFF_WEIGHTS, KILN_ARG_DIFF_WEIGHTS_0, KILN_ARG_DIFF_BIAS, KILN_ARG_MULTIPLE_SRC,
    KILN_ARG_ATTR_SCALES, KILN_ARG_ATTR_ZERO_POINTS, KILN_ARG_ATTR_MULTIPLE_POST_OP_BASE}));
// clang-format on

static_assert(KILN_ARG_ATTR_MULTIPLE_POST_OP(2) == 98304 && KILN_MAX_NDIMS == 12);
static_assert(KILN_RUNTIME_DIM_VAL == INT64_MIN && KILN_RUNTIME_SIZE_VAL == size_t(1) << 63);
