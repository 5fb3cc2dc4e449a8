// Two passes over a block: the first finishes the scores and finds the largest, and the second
// takes their exponentials.
#include "cpu/x64/attention/softmax_kernels.hpp"

#include <numbers>

#include "cpu/x64/injectors/transcendental.hpp"

namespace kiln::impl::x64::attention {
namespace {

using enum condition_t;

constexpr float hidden_score = -std::numeric_limits<float>::infinity();
constexpr uint32_t upper_half = 0xffff0000;

struct shares_conf_t {
    cpu_isa isa;
    form_t form;
    mask_kind_t mask;
    int vectors, scales_scores, step_values, joins_lanes;
};

class shares_kernel_t : public jit_generator {
public:
    using args_t = shares_args_t;

    explicit shares_kernel_t(const shares_conf_t &conf)
        : jit_generator("attention_shares", conf.isa, sizeof(args_t)), c_(conf),
          row_bytes_(conf.vectors * vector_bytes()), largest_(lease_tile(1, conf.vectors)) {}

    void generate() {
        each_vector_of(offsetof(args_t, largest),
                       [&](int v, const Address &at) { vmovups(largest_(0, v), at); });
        cmp(argument(offsetof(args_t, last_keys)), 0);
        when(
            equal, [&] { find_largest(nullptr); },
            [&] {
                const auto last_keys = lease_argument(offsetof(args_t, last_keys));
                find_largest(&last_keys);
            });

        if (c_.joins_lanes != 0) spread_largest(largest_(0, 0));

        // AVX-512 has an instruction for powers of two.
        const auto rate = lease_vector();
        vmovups(rate, constant(is_avx512() ? std::numbers::log2e_v<float> : 1));
        if (c_.scales_scores == 0) vmulps(rate, rate, lease_scale());

        const register_tile_t totals = lease_tile(1, c_.vectors);
        for (const Vmm &total : totals.all()) zero(total);
        write_shares(totals, rate);
        update_statistics(totals, rate);
    }

private:
    template <typename visit_t>
    void each_vector_of(size_t pointer, const visit_t &visit) {
        const auto at = lease_argument(pointer);
        for (int v = 0; v < c_.vectors; ++v) visit(v, ptr[at + v * vector_bytes()]);
    }

    lease_t<Vmm> lease_scale() {
        auto scale = lease_vector();
        vbroadcastss(scale, dword[argument_address(offsetof(args_t, scale))]);
        return scale;
    }

    void find_largest(const Reg64 *last_keys) {
        const auto scores = lease_argument(offsetof(args_t, scores)),
                   mask = lease_argument(offsetof(args_t, mask));
        const auto scale = lease_scale(), key = lease_vector(), hidden = lease_vector();
        const register_tile_t x = lease_tile(2, c_.vectors);
        zero(key);
        vmovups(hidden, constant(hidden_score));
        const auto finish_row = [&](int row) {
            for (int v = 0; v < c_.vectors; ++v) {
                const int offset = row * row_bytes_ + v * vector_bytes();
                const Vmm &score = x(row, v);
                vmovups(score, ptr[scores + offset]);
                if (c_.scales_scores != 0) vmulps(score, score, scale);
                if (c_.mask == mask_kind_t::added) vaddps(score, score, ptr[mask + offset]);
                if (c_.mask == mask_kind_t::hiding)
                    hide_where_zero(score, ptr[mask + offset], hidden);
                if (last_keys != nullptr)
                    comparison_t(*this, key, predicate_t::greater,
                                 ptr[*last_keys + v * vector_bytes()])
                        .replace(score, hidden);
                if (c_.scales_scores != 0 || c_.mask != mask_kind_t::none || last_keys != nullptr)
                    vmovups(ptr[scores + offset], score);
            }
            if (last_keys != nullptr) vaddps(key, key, constant(1));
        };
        const auto raise = [&](const register_tile_t &to, int row) {
            for (int v = 0; v < c_.vectors; ++v) vmaxps(to(0, v), x(row, v), to(0, v));
        };

        const auto left = lease_argument(offsetof(args_t, keys));
        loop_while(
            greater_equal, [&] { sub(left, 2); },
            [&] {
                finish_row(0);
                finish_row(1);
                raise(x, 1);
                raise(largest_, 0);
                add(scores, 2 * row_bytes_);
                add(mask, 2 * row_bytes_);
            });
        test(left, 1);
        when(not_equal, [&] {
            finish_row(0);
            raise(largest_, 0);
            for (int v = 0; v < c_.vectors; ++v)
                vmovups(ptr[scores + row_bytes_ + v * vector_bytes()], hidden);
        });
    }

    void spread_largest(const Vmm &largest) {
        const auto partners = lease_vector(), other = lease_vector();
        for (uint32_t distance = 1; distance < uint32_t(vector_lanes()); distance *= 2) {
            std::array<uint32_t, 16> lanes{};
            for (uint32_t lane = 0; lane < 16; ++lane) lanes[lane] = lane ^ distance;
            vmovups(partners, constant_table(lanes));
            vpermps(wide(other), wide(partners), largest);
            vmaxps(largest, largest, other);
        }
    }

    void hide_where_zero(const Vmm &score, const Address &mask, const Vmm &hidden) {
        const auto nothing = lease_vector();
        zero(nothing);
        comparison_t(*this, nothing, predicate_t::equal, mask).replace(score, hidden);
    }

    // x = exp(x) in the units of the scores, for x up to 0. It is exactly 1 at 0.
    void exponential(const group_t &x, const Vmm &rate) {
        for (const Vmm &v : x) vmulps(v, v, rate);
        if (!is_avx512()) return emit_exp(x);
        // Minimax fits of (2^f - 1) / f on [0, 1], which give 2^f within 9e-5 and 9e-8.
        static constexpr std::array rough{0.0770671024F, 0.227644925F, 0.695116802F};
        static constexpr std::array fine{0.00186713102F, 0.00901702829F, 0.0557999146F, 0.24016445F,
                                         0.693151312F};
        const auto fit =
            c_.form == form_t::bf16 ? std::span<const float>(rough) : std::span<const float>(fine);
        constexpr uint8_t above_floor = 9;
        const group_t fraction = x.spare(), power = x.spare();
        for (int i = 0; i < x.size(); ++i) vreduceps(fraction[i], x[i], above_floor);
        power.set(fit[0]);
        for (const float coefficient : fit.subspan(1)) power.multiply_add(fraction, coefficient);
        power.multiply_add(fraction, 1);
        for (int i = 0; i < x.size(); ++i) vscalefps(x[i], power[i], x[i]);
    }

    // Two rows at a time, since bf16 products take them in pairs.
    void write_shares(const register_tile_t &totals, const Vmm &rate) {
        const auto scores = lease_argument(offsetof(args_t, scores)),
                   shares = lease_argument(offsetof(args_t, shares));
        const auto key = lease_gpr();
        xor_(key, key);
        const int together = is_avx512() ? 2 : 1;
        do_while(less, [&] {
            for (int first = 0; first < c_.vectors; first += together) {
                const int count = std::min(together, c_.vectors - first);
                const register_tile_t x = lease_tile(2, count);
                for (int row = 0; row < 2; ++row)
                    for (int v = 0; v < count; ++v) {
                        vmovups(x(row, v),
                                ptr[scores + row * row_bytes_ + (first + v) * vector_bytes()]);
                        vsubps(x(row, v), x(row, v), largest_(0, first + v));
                    }
                exponential({*this, x.all()}, rate);
                for (int v = 0; v < count; ++v) {
                    for (int row = 0; row < 2; ++row)
                        vaddps(totals(0, first + v), totals(0, first + v), x(row, v));
                    store_pair(shares + (first + v) * vector_bytes(), x(0, v), x(1, v));
                }
            }
            add(scores, 2 * row_bytes_);
            add(shares, c_.form == form_t::f32 ? 2 * row_bytes_ : row_bytes_);
            add(key, 2);
            if (c_.form == form_t::pieces) {
                test(key, tile_step_values - 1);
                when(equal, [&] { add(shares, 2 * piece_bytes()); });
            }
            cmp(key, argument(offsetof(args_t, keys)));
        });
        if (c_.step_values > 2) pad_step(shares, key);
    }

    int piece_bytes() const { return tile_step_values / 2 * row_bytes_; }

    void store_pair(const RegExp &to, const Vmm &even, const Vmm &odd) {
        if (c_.form == form_t::f32) {
            vmovups(ptr[to], even);
            return vmovups(ptr[to + row_bytes_], odd);
        }
        if (c_.form == form_t::bf16)
            for (const Vmm &v : {even, odd})
                vpaddd(v, v, constant_bits(0x8000)); // rounds the upper half
        constexpr uint8_t first_or_both_others = 0xf8;
        const auto pair = lease_vector(), upper = lease_vector();
        vmovups(upper, constant_bits(upper_half));
        for (int piece = 0; piece < pieces_in(c_.form); ++piece) {
            for (const Vmm &v : {even, odd}) {
                if (piece == 0) break;
                vandps(pair, v, upper);
                vsubps(v, v, pair);
            }
            vpsrld(pair, even, 16);
            vpternlogd(pair, odd, upper, first_or_both_others);
            vmovups(ptr[to + piece * piece_bytes()], pair);
        }
    }

    void pad_step(const Reg64 &shares, const Reg64 &key) {
        const auto nothing = lease_vector();
        zero(nothing);
        loop_while(
            not_equal, [&] { test(key, c_.step_values - 1); },
            [&] {
                for (int piece = 0; piece < pieces_in(c_.form); ++piece)
                    for (int v = 0; v < c_.vectors; ++v)
                        vmovups(ptr[shares + piece * piece_bytes() + v * vector_bytes()], nothing);
                add(shares, row_bytes_);
                add(key, 2);
            });
    }

    void update_statistics(const register_tile_t &totals, const Vmm &rate) {
        const register_tile_t shrinkage = lease_tile(1, c_.vectors);
        each_vector_of(offsetof(args_t, largest), [&](int v, const Address &at) {
            vmovups(shrinkage(0, v), at);
            vsubps(shrinkage(0, v), shrinkage(0, v), largest_(0, v));
            vmovups(at, largest_(0, v));
        });
        exponential({*this, shrinkage.all()}, rate);
        each_vector_of(offsetof(args_t, shrinkage),
                       [&](int v, const Address &at) { vmovups(at, shrinkage(0, v)); });
        each_vector_of(offsetof(args_t, totals), [&](int v, const Address &at) {
            vfmadd231ps(totals(0, v), shrinkage(0, v), at);
            vmovups(at, totals(0, v));
        });
    }

    shares_conf_t c_;
    int row_bytes_;
    register_tile_t largest_;
};

struct sums_conf_t {
    cpu_isa isa;
    int vectors, divides;
};

class sums_kernel_t : public jit_generator {
public:
    using args_t = sums_args_t;

    explicit sums_kernel_t(const sums_conf_t &conf)
        : jit_generator("attention_sums", conf.isa, sizeof(args_t)), c_(conf) {}

    void generate() {
        const auto sums = lease_argument(offsetof(args_t, sums)),
                   more = lease_argument(offsetof(args_t, more));
        const auto given = lease_argument(offsetof(args_t, factors));
        const register_tile_t factors = lease_tile(1, c_.vectors);
        const auto x = lease_vector();
        std::vector<comparison_t> sees_keys;
        for (int v = 0; v < c_.vectors; ++v) {
            vmovups(factors(0, v), ptr[given + v * vector_bytes()]);
            if (c_.divides == 0) continue;
            sees_keys.emplace_back(*this, factors(0, v), predicate_t::not_equal, constant(0));
            vmovups(x, constant(1));
            vdivps(factors(0, v), x, factors(0, v));
        }
        loop(lease_argument(offsetof(args_t, rows)), [&] {
            for (int v = 0; v < c_.vectors; ++v) {
                const Address sum = ptr[sums + v * vector_bytes()];
                if (c_.divides != 0) {
                    vmulps(x, factors(0, v), sum);
                    sees_keys[v].value_or_zero(x, x);
                } else {
                    vmovups(x, ptr[more + v * vector_bytes()]);
                    vfmadd231ps(x, factors(0, v), sum);
                }
                vmovups(sum, x);
            }
            add(sums, c_.vectors * vector_bytes());
            add(more, c_.vectors * vector_bytes());
        });
    }

private:
    sums_conf_t c_;
};

} // namespace

kernel_t<shares_args_t> fetch_shares_kernel(const conf_t &c, int vectors) {
    return fetch_kernel<shares_kernel_t>(shares_conf_t{.isa = base_isa(c.isa),
                                                       .form = c.form,
                                                       .mask = c.mask_kind,
                                                       .vectors = vectors,
                                                       .scales_scores = int(c.scales_scores()),
                                                       .step_values = int(c.step_values()),
                                                       .joins_lanes = int(c.has_few_queries)});
}

softmax_kernels_t::softmax_kernels_t(const conf_t &c, int vectors)
    : shares(fetch_shares_kernel(c, vectors)),
      add(fetch_kernel<sums_kernel_t>(
          sums_conf_t{.isa = base_isa(c.isa), .vectors = vectors, .divides = 0})),
      divide(fetch_kernel<sums_kernel_t>(
          sums_conf_t{.isa = base_isa(c.isa), .vectors = vectors, .divides = 1})) {}

} // namespace kiln::impl::x64::attention
