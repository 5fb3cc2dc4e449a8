// Takes four pixels at a time, which share the adding up of their lanes.
#include "cpu/x64/weights/energy_kernel.hpp"

#include "cpu/x64/jit/vector_io.hpp"

namespace kiln::impl::x64 {
namespace {

struct energy_conf_t {
    cpu_isa isa;
    data_type_t type;
    dim_t channels;
};

class energy_generator_t : public jit_generator {
public:
    using args_t = energy_args_t;

    explicit energy_generator_t(const energy_conf_t &conf)
        : jit_generator("energy", conf.isa, sizeof(args_t)), conf_(conf) {}

    void generate() {
        const auto extremes = lease_argument(offsetof(args_t, extremes));
        const auto left = lease_argument(offsetof(args_t, pixels));
        const Address least = ptr[extremes + offsetof(energy_extremes_t, least)];
        const Address largest = ptr[extremes + offsetof(energy_extremes_t, largest)];
        vmovups(xmm_of(least_), least);
        vmovups(xmm_of(largest_), largest);
        for (const int pixels : {4, 1})
            loop_while(
                condition_t::greater_equal, [&] { cmp(left, pixels); },
                [&] {
                    measure(pixels);
                    sub(left, pixels);
                });
        vmovups(least, xmm_of(least_));
        vmovups(largest, xmm_of(largest_));
    }

private:
    // Sums that start from this never become denormal, which would be slow.
    static constexpr float least_sum = 0x1p-120F;

    void measure(int pixels) {
        const register_tile_t sums = lease_tile(pixels, 1);
        for (const Vmm &sum : sums.all()) vmovaps(sum, constant(least_sum));
        const auto at = lease_copy(from_), scales = lease_argument(offsetof(args_t, scales));
        repeat(conf_.channels / vector_lanes(), [&] {
            add_squares(sums, at, scales, {});
            add(at, vector_lanes() * size_of(conf_.type));
            add(scales, vector_bytes());
        });
        if (const int rest = int(conf_.channels % vector_lanes()); rest != 0)
            add_squares(sums, at, scales, {*this, rest});

        const Xmm energies = added_up(sums);
        vpminud(xmm_of(least_), xmm_of(least_), energies);
        vpmaxud(xmm_of(largest_), xmm_of(largest_), energies);
        pixels == 1 ? vmovss(ptr[to_], energies) : vmovups(ptr[to_], energies);
        add(to_, pixels * int(sizeof(energy_t)));
        lea(from_, ptr[from_ + stride_ * pixels]);
    }

    void add_squares(const register_tile_t &sums, const Reg64 &first, const Reg64 &scales,
                     const lanes_t &lanes) {
        const auto scale = lease_vector(), value = lease_vector();
        const auto second = lease_gpr();
        load_floats(*this, scale, scales, data_type_t::f32, lanes);
        lea(second, ptr[first + stride_]);
        for (int pixel = 0; pixel < sums.rows(); ++pixel) {
            const Reg64 &base = pixel % 2 == 0 ? first : second;
            const RegExp at = pixel < 2 ? RegExp(base) : base + stride_ * 2;
            if (conf_.type == data_type_t::f32 && lanes.all()) {
                vmulps(value, scale, ptr[at]);
            } else {
                load_floats(*this, value, at, conf_.type, lanes);
                vmulps(value, value, scale);
            }
            vfmadd231ps(sums(pixel, 0), value, value);
        }
    }

    // Lane i gets the total of pixel i. A lone pixel stands in for all four.
    Xmm added_up(const register_tile_t &sums) {
        const auto front = lease_vector(), back = lease_vector(), other = lease_vector();
        const auto of = [&](int pixel) { return sums(pixel % sums.rows(), 0); };
        for (const auto &[to, pixel] : {std::pair<Vmm, int>{front, 0}, {back, 2}}) {
            vunpcklps(to, of(pixel), of(pixel + 1));
            vunpckhps(other, of(pixel), of(pixel + 1));
            vaddps(to, to, other);
        }
        const Vmm total = of(0);
        vunpcklpd(total, front, back);
        vunpckhpd(other, front, back);
        vaddps(total, total, other);
        if (is_avx512()) {
            vextractf32x8(ymm_of(other), zmm_of(total), 1);
            vaddps(ymm_of(total), ymm_of(total), ymm_of(other));
            vextractf32x4(xmm_of(other), ymm_of(total), 1);
        } else {
            vextractf128(xmm_of(other), ymm_of(total), 1);
        }
        vaddps(xmm_of(total), xmm_of(total), xmm_of(other));
        return xmm_of(total);
    }

    energy_conf_t conf_;
    lease_t<Reg64> from_ = lease_argument(offsetof(args_t, from));
    lease_t<Reg64> stride_ = lease_argument(offsetof(args_t, pixel_bytes));
    lease_t<Reg64> to_ = lease_argument(offsetof(args_t, to));
    lease_t<Vmm> least_ = lease_vector(), largest_ = lease_vector();
};

} // namespace

kernel_t<energy_args_t> fetch_energy_kernel(cpu_isa isa, data_type_t type, dim_t channels) {
    return fetch_kernel<energy_generator_t>(energy_conf_t{base_isa(isa), type, channels});
}

} // namespace kiln::impl::x64
