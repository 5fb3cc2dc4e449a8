// Lays out the quads, and derives them from the pairs.
#include "common/tensor/quads.hpp"

#include <cstring>
#include <emmintrin.h>

namespace kiln::impl {
namespace {

constexpr dim_t number_bytes = sizeof(uint32_t), most_panel_vectors = dim_t(1) << 30;
constexpr uint32_t too_many = UINT32_MAX;

void write_number(char *numbers, dim_t index, dim_t value) {
    write_unaligned(numbers + index * number_bytes, uint32_t(value));
}

// Of eight pairs, the second weight of those that can saturate: 255 times 128 fits 16 bits, and 255
// times 129 does not.
__m128i spilled_of(__m128i pairs) {
    const __m128i firsts = _mm_srai_epi16(_mm_slli_epi16(pairs, 8), 8);
    const __m128i sums = _mm_adds_epi16(firsts, _mm_srai_epi16(pairs, 8));
    const __m128i too_large = _mm_or_si128(_mm_cmpgt_epi16(sums, _mm_set1_epi16(128)),
                                           _mm_cmplt_epi16(sums, _mm_set1_epi16(-128)));
    return _mm_and_si128(pairs, _mm_slli_epi16(too_large, 8));
}

__m128i load_pairs(const char *from) {
    return _mm_loadu_si128(reinterpret_cast<const __m128i *>(from));
}

void store_quads(char *to, __m128i low_pairs, __m128i high_pairs) {
    _mm_storeu_si128(reinterpret_cast<__m128i *>(to), _mm_unpacklo_epi16(low_pairs, high_pairs));
    _mm_storeu_si128(reinterpret_cast<__m128i *>(to) + 1,
                     _mm_unpackhi_epi16(low_pairs, high_pairs));
}

} // namespace

packing_t with_quads(packing_t pairs, int lanes) {
    const bool saves_instructions = 3 * div_up(pairs.padded_k(), 4) < pairs.padded_k();
    if (!saves_instructions || pairs.taps * pairs.k > most_panel_vectors) return pairs;
    pairs.quads.lanes = lanes;
    pairs.quads.bytes = round_up(quads_t(pairs).bytes(), 64);
    return pairs;
}

quads_t::quads_t(const packing_t &pairs) : pairs_(pairs), packing_(pairs) {
    if (pairs.quads.lanes == 0) return;
    packing_.quads = {};
    packing_.v = packing_.k_multiple = 4;
    vector_bytes_ = dim_t(pairs.quads.lanes) * packing_.v;
    vectors_ = pairs.n_block / pairs.quads.lanes;
    steps_ = div_up(pairs.padded_k(), packing_.v);
    lists_ = vectors_ * pairs.tap_rows();
    // Room for half, and for the wider spread of small panels.
    most_spills_ = std::min(lists_ * steps_, lists_ * steps_ / 2 + 8);
    firsts_offset_ = packing_.panel_bytes();
    steps_offset_ = firsts_offset_ + (lists_ + 1) * number_bytes;
    spills_offset_ = round_up(steps_offset_ + most_spills_ * number_bytes, 64);
}

bool quads_t::split_vector(const char *pairs, bool has_second, char *quads, char *spill) const {
    const __m128i zero = _mm_setzero_si128();
    __m128i any = zero;
    const char *const second = pairs + pairs_.n_block * 2;
    for (dim_t at = 0; at < vector_bytes_; at += 32) {
        const __m128i low = load_pairs(pairs + at / 2);
        const __m128i high = has_second ? load_pairs(second + at / 2) : zero;
        const __m128i low_spilled = spilled_of(low), high_spilled = spilled_of(high);
        store_quads(quads + at, _mm_xor_si128(low, low_spilled), _mm_xor_si128(high, high_spilled));
        store_quads(spill + at, low_spilled, high_spilled);
        any = _mm_or_si128(any, _mm_or_si128(low_spilled, high_spilled));
    }
    return _mm_movemask_epi8(_mm_cmpeq_epi8(any, zero)) != 0xffff;
}

void quads_t::derive(char *panel) const {
    if (vectors_ == 0) return;
    char *const quads = panel + pairs_.transform_offset();
    std::memset(quads, 0, pairs_.quads.bytes);
    std::memcpy(quads + packing_.sums_offset(), panel + pairs_.sums_offset(),
                pairs_.taps * pairs_.n_block * sizeof(int32_t));
    const dim_t depth = pairs_.padded_k();
    dim_t count = 0;
    std::array<char, 64> spill{};
    for (dim_t list = 0; list < lists_; ++list) {
        const dim_t vector = list / pairs_.tap_rows(), tap = list % pairs_.tap_rows();
        const char *from = panel + tap * pairs_.tap_bytes() + vector * vector_bytes_ / 2;
        char *to = quads + tap * packing_.tap_bytes() + vector * vector_bytes_;
        const dim_t step_bytes = packing_.step_bytes();
        write_number(quads + firsts_offset_, list, count);
        for (dim_t step = 0; step < steps_; ++step, from += step_bytes, to += step_bytes) {
            if (!split_vector(from, 4 * step + 2 < depth, to, spill.data())) continue;
            if (count == most_spills_)
                return write_number(quads + firsts_offset_, lists_, too_many);
            write_number(quads + steps_offset_, count, step);
            std::memcpy(quads + spills_offset_ + count++ * vector_bytes_, spill.data(),
                        vector_bytes_);
        }
    }
    write_number(quads + firsts_offset_, lists_, count);
}

bool quads_t::are_faster(const char *weights) const {
    const dim_t panels = pairs_.panels(), panel_bytes = pairs_.panel_bytes();
    const char *quads = weights + pairs_.transform_offset();
    dim_t spills = 0;
    for (dim_t panel = 0; panel < panels; ++panel, quads += panel_bytes) {
        if (spill_count(quads) > most_spills_) return false;
        spills += spill_count(quads);
    }
    // With a third more vectors, three instructions have become four.
    return 3 * spills <= panels * lists_ * steps_;
}

} // namespace kiln::impl
