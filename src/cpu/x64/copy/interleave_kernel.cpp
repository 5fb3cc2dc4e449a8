// Transposes by permutation, where one side has dense rows of a few elements.
#include "cpu/x64/copy/copy_generator.hpp"

namespace kiln::impl::x64 {
namespace {

enum class dense_side_t { destination, source };

struct interleave_conf_t {
    element_conf_t element;
    int width, count; // the elements of a dense row, and those of them that are copied
    dense_side_t dense_side;
};

class interleave_generator_t : public copy_generator_t {
public:
    explicit interleave_generator_t(const interleave_conf_t &conf)
        : copy_generator_t("copy_narrow", conf.element), width_(conf.width), count_(conf.count),
          interleaves_(conf.dense_side == dense_side_t::destination) {}

    void generate() {
        const auto row =
            lease_argument(interleaves_ ? offsetof(args_t, from_row) : offsetof(args_t, to_row));
        const auto three_rows = lease_gpr(), fifth = lease_gpr();
        lea(three_rows, ptr[row + row * 2]);
        // The rows are asked for in order.
        const auto strided = [&](const Reg64 &first, int i) {
            if (i == 4) lea(fifth, ptr[first + row * 4]);
            const Reg64 &base = i < 4 ? first : fifth;
            return i % 4 == 0   ? RegExp(base)
                   : i % 4 == 3 ? base + three_rows
                                : base + row * (i % 4);
        };
        const int from_bytes = vector_lanes() * from_size_, to_bytes = vector_lanes() * to_size_;
        const auto inputs = lease_tile(width_, 1);
        const auto output = lease_vector();
        const lanes_t all_lanes, last_lanes(*this, vector_lanes() - (width_ - count_));
        const int from_step = from_size_ * (interleaves_ ? 1 : width_);
        const int to_step = to_size_ * (interleaves_ ? width_ : 1);
        for_each_plane([&](const Reg64 &from, const Reg64 &to) {
            const auto left =
                lease_argument(interleaves_ ? offsetof(args_t, count) : offsetof(args_t, rows));
            do_while(condition_t::greater, [&] {
                step_back_to_end(left, from, from_step, to, to_step);
                for (int i = 0; i < width_; ++i)
                    load(inputs(i, 0), interleaves_ ? strided(from, i) : from + i * from_bytes,
                         i + 1 < width_ ? all_lanes : last_lanes);
                for (int i = 0; i < count_; ++i) {
                    pick(output, i, inputs);
                    store(interleaves_ ? to + i * to_bytes : strided(to, i), output);
                }
                add(from, from_step * vector_lanes());
                add(to, to_step * vector_lanes());
                sub(left, vector_lanes());
            });
        });
    }

private:
    // A last round that would be partial overlaps the one before instead.
    void step_back_to_end(const Reg64 &left, const Reg64 &from, int from_step, const Reg64 &to,
                          int to_step) {
        cmp(left, vector_lanes());
        when(condition_t::less, [&] {
            const auto bytes = lease_gpr();
            sub(left, vector_lanes());
            imul(bytes, left, from_step);
            add(from, bytes);
            imul(bytes, left, to_step);
            add(to, bytes);
        });
    }

    // Gathers output vector `number` from the inputs.
    void pick(const Vmm &output, int number, const register_tile_t &inputs) {
        const int lanes = vector_lanes();
        std::array<uint32_t, 16> source_lanes{};
        std::array<uint32_t, max_narrow_width> masks{}; // the lanes that come from each input
        for (int lane = 0; lane < lanes; ++lane) {
            const int dense = interleaves_ ? number * lanes + lane : lane * width_ + number;
            source_lanes[lane] = interleaves_ ? dense / width_ : dense % lanes;
            masks[interleaves_ ? dense % width_ : dense / lanes] |= 1U << lane;
        }
        if (is_avx512()) return pick_from_pairs(output, source_lanes, masks, inputs);
        const auto indices = lease_vector(), moved = lease_vector();
        vmovups(indices, constant_table(source_lanes));
        vpermd(ymm_of(output), ymm_of(indices), inputs(0, 0));
        for (int i = 1; i < width_; ++i) {
            vpermd(ymm_of(moved), ymm_of(indices), inputs(i, 0));
            vpblendd(output, output, moved, uint8_t(masks[i]));
        }
    }

    // The first permutation reads two inputs, and each later one an input and the output so far.
    void pick_from_pairs(const Vmm &output, const std::array<uint32_t, 16> &source_lanes,
                         const std::array<uint32_t, max_narrow_width> &masks,
                         const register_tile_t &inputs) {
        const auto indices = lease_vector();
        for (int i = 1; i < width_; ++i) {
            std::array<uint32_t, 16> table{};
            for (uint32_t lane = 0; lane < 16; ++lane)
                table[lane] = (masks[i] >> lane & 1) != 0 ? 16 + source_lanes[lane]
                              : i == 1                    ? source_lanes[lane]
                                                          : lane;
            vmovups(i == 1 ? output : indices, constant_table(table));
            if (i == 1)
                vpermi2d(output, inputs(0, 0), inputs(1, 0));
            else
                vpermt2d(output, indices, inputs(i, 0));
        }
    }

    const int width_, count_;
    const bool interleaves_;
};

} // namespace

copy_kernel_t fetch_interleave_kernel(const element_conf_t &element, int width) {
    return fetch_kernel<interleave_generator_t>(
        interleave_conf_t{canonical(element), width, width, dense_side_t::destination});
}

copy_kernel_t fetch_deinterleave_kernel(const element_conf_t &element, int width, int count) {
    return fetch_kernel<interleave_generator_t>(
        interleave_conf_t{canonical(element), width, count, dense_side_t::source});
}

} // namespace kiln::impl::x64
