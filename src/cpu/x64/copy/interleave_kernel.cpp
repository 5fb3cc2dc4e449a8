// Transposes by permutation, where one side has dense rows of a few elements.
#include "cpu/x64/copy/copy_generator.hpp"

namespace kiln::impl::x64 {
namespace {

enum class dense_side_t { destination, source };

struct interleave_conf_t {
    element_conf_t element;
    int width;
    dense_side_t dense_side;
};

class interleave_generator_t : public copy_generator_t {
public:
    explicit interleave_generator_t(const interleave_conf_t &conf)
        : copy_generator_t("copy_narrow", conf.element), width_(conf.width),
          interleaves_(conf.dense_side == dense_side_t::destination) {}

    void generate() {
        const auto row =
            lease_argument(interleaves_ ? offsetof(args_t, from_row) : offsetof(args_t, to_row));
        const auto three_rows = lease_gpr();
        lea(three_rows, ptr[row + row * 2]);
        const auto strided = [&](const Reg64 &base, int i) {
            return i == 0 ? RegExp(base) : i == 3 ? base + three_rows : base + row * i;
        };
        const int from_bytes = vector_lanes() * from_size_, to_bytes = vector_lanes() * to_size_;
        const auto inputs = lease_tile(width_, 1);
        const auto output = lease_vector();
        for_each_plane([&](const Reg64 &from, const Reg64 &to) {
            const auto left =
                lease_argument(interleaves_ ? offsetof(args_t, count) : offsetof(args_t, rows));
            do_while(condition_t::greater, [&] {
                for (int i = 0; i < width_; ++i)
                    load(inputs(i, 0), interleaves_ ? strided(from, i) : from + i * from_bytes);
                for (int i = 0; i < width_; ++i) {
                    pick(output, i, inputs);
                    store(interleaves_ ? to + i * to_bytes : strided(to, i), output);
                }
                add(from, from_bytes * (interleaves_ ? 1 : width_));
                add(to, to_bytes * (interleaves_ ? width_ : 1));
                sub(left, vector_lanes());
            });
        });
    }

private:
    // Gathers output vector `number` from the inputs.
    void pick(const Vmm &output, int number, const register_tile_t &inputs) {
        const int lanes = vector_lanes();
        std::array<uint32_t, 16> source_lanes{};
        std::array<uint32_t, max_narrow_width> masks{};
        for (int lane = 0; lane < lanes; ++lane) {
            const int dense = interleaves_ ? number * lanes + lane : lane * width_ + number;
            source_lanes[lane] = interleaves_ ? dense / width_ : dense % lanes;
            masks[interleaves_ ? dense % width_ : dense / lanes] |= 1U << lane;
        }
        const auto indices = lease_vector();
        vmovups(indices, constant_table(source_lanes));
        zero(output);
        for (int i = 0; i < width_; ++i) permute_into(output, masks[i], indices, inputs(i, 0));
    }

    void permute_into(const Vmm &to, uint32_t lanes, const Vmm &indices, const Vmm &from) {
        if (is_avx512()) {
            const auto mask = lease_mask();
            kmovw(mask, constant_bits(lanes));
            return vpermd(zmm_of(to) | mask, zmm_of(indices), from);
        }
        const auto moved = lease_vector();
        vpermd(ymm_of(moved), ymm_of(indices), from);
        vpblendd(to, to, moved, uint8_t(lanes));
    }

    const int width_;
    const bool interleaves_;
};

} // namespace

copy_kernel_t fetch_interleave_kernel(const element_conf_t &element, int width) {
    return fetch_kernel<interleave_generator_t>(
        interleave_conf_t{canonical(element), width, dense_side_t::destination});
}

copy_kernel_t fetch_deinterleave_kernel(const element_conf_t &element, int width) {
    return fetch_kernel<interleave_generator_t>(
        interleave_conf_t{canonical(element), width, dense_side_t::source});
}

} // namespace kiln::impl::x64
