// Copies pixels of very few channels to slots of two or four, by shuffling bytes.
#include <bit>

#include "cpu/x64/copy/copy_generator.hpp"

namespace kiln::impl::x64 {
namespace {

struct pad_conf_t {
    element_conf_t element;
    channel_padding_t padding;
    colours_t colours;
};

// A round takes 16 bytes of each channel, and makes as many registers as a slot has channels.
class pad_generator_t : public copy_generator_t {
public:
    explicit pad_generator_t(const pad_conf_t &conf)
        : copy_generator_t("copy_pad", conf.element), channels_(conf.padding.channels),
          slot_(conf.padding.padded), is_planar_(conf.colours == colours_t::planar) {}

    // The last round goes back as far as it must to end with the last pixel.
    void generate() {
        const int pixels = pad_round_bytes / from_size_;
        const size_t extent = is_planar_ ? offsetof(args_t, count) : offsetof(args_t, rows);
        const auto last = lease_argument(extent);
        sub(last, pixels);
        for_each_plane([&](const Reg64 &from, const Reg64 &to) {
            const auto pixel = lease_gpr();
            xor_(pixel, pixel);
            do_while(condition_t::less, [&] {
                cmp(pixel, last);
                cmovg(pixel, last);
                copy_round(from, to, pixel);
                add(pixel, pixels);
                cmp(pixel, argument(extent));
            });
        });
    }

private:
    void copy_round(const Reg64 &from_start, const Reg64 &to, const Reg64 &pixel) {
        const auto from = lease_gpr();
        imul(from, pixel, (is_planar_ ? 1 : channels_) * from_size_);
        add(from, from_start);
        const auto leased = lease_tile(2 * slot_, 1);
        std::vector<Xmm> v;
        for (const Vmm &whole : leased.all()) v.push_back(xmm_of(whole));
        is_planar_ ? interleave(v, from) : spread(v, from);
        const int bytes = pad_round_bytes / from_size_ * to_size_;
        for (int i = 0; i < slot_; ++i)
            store_slots(to + pixel * (slot_ * to_size_) + i * bytes, v[i]);
    }

    void spread(const std::vector<Xmm> &v, const Reg64 &from) {
        constexpr uint8_t zeroed = 0x80;
        const int slot_bytes = slot_ * from_size_, pixel_bytes = channels_ * from_size_;
        for (int i = 0; i < slot_; ++i) {
            const int first = i * pad_round_bytes / slot_bytes * pixel_bytes;
            const int loaded = std::min(first, (channels_ - 1) * pad_round_bytes);
            std::array<uint8_t, 64> order{};
            for (int at = 0; at < pad_round_bytes; ++at)
                order[at] = at % slot_bytes < pixel_bytes
                                ? first - loaded + at / slot_bytes * pixel_bytes + at % slot_bytes
                                : zeroed;
            vmovups(v[i], ptr[from + loaded]);
            vpshufb(v[i], v[i], constant_table(std::bit_cast<std::array<uint32_t, 16>>(order)));
        }
    }

    // Each perfect shuffle goes from the first half of the registers to the second, and they swap.
    void interleave(std::vector<Xmm> &v, const Reg64 &from) {
        for (int i = channels_; i < slot_; ++i) zero(v[i]);
        for (int i = 0; i < channels_; ++i) {
            if (i > 0) add(from, argument(offsetof(args_t, from_row)));
            vmovups(v[i], ptr[from]);
        }
        for (int done = 1; done < slot_; done *= 2) {
            for (int i = 0; i < slot_ / 2; ++i)
                zip(v[slot_ + 2 * i], v[slot_ + 2 * i + 1], v[i], v[i + slot_ / 2]);
            std::rotate(v.begin(), v.begin() + slot_, v.end());
        }
    }

    void zip(const Xmm &low, const Xmm &high, const Xmm &a, const Xmm &b) {
        from_size_ == 1 ? vpunpcklbw(low, a, b) : vpunpcklwd(low, a, b);
        from_size_ == 1 ? vpunpckhbw(high, a, b) : vpunpckhwd(high, a, b);
    }

    void store_slots(const RegExp &to, const Xmm &v) {
        if (element_.conversion == conversion_t::plus_128) {
            uint32_t signs = 0;
            for (int i = 0; i < 4; ++i) signs |= i % slot_ < channels_ ? 0x80U << 8 * i : 0;
            vxorps(v, v, constant_bits(signs));
        }
        if (to_size_ == from_size_) return vmovups(ptr[to], v);
        widen_bytes(ymm_of(v), v);
        vmovups(ptr[to], ymm_of(v));
    }

    const int channels_, slot_;
    const bool is_planar_;
};

} // namespace

copy_kernel_t fetch_pad_kernel(element_conf_t element, channel_padding_t padding,
                               colours_t colours) {
    const bool has_small_slots = (padding.padded == 2 || padding.padded == 4) &&
                                 padding.channels < padding.padded && size_of(element.from) <= 2;
    if (!has_small_slots || !keeps_bits(element)) return {};
    element.isa = cpu_isa::avx2;
    return fetch_kernel<pad_generator_t>(pad_conf_t{canonical(element), padding, colours});
}

} // namespace kiln::impl::x64
