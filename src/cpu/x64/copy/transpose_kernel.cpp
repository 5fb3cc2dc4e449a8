// Transposes in registers, a square tile at a time.
#include "cpu/x64/copy/copy_generator.hpp"
#include "cpu/x64/jit/register_transpose.hpp"

namespace kiln::impl::x64 {
namespace {

class transpose_generator_t : public copy_generator_t {
public:
    explicit transpose_generator_t(const element_conf_t &element)
        : copy_generator_t("copy_transpose", element) {}

    // The destination is written in strips of whole rows.
    void generate() {
        for_each_plane([&](const Reg64 &from, const Reg64 &to) {
            const auto left = lease_argument(offsetof(args_t, count));
            dec(left);
            imul(left, argument(offsetof(args_t, step)));
            inc(left); // source columns from the first to the last that is copied
            do_while(condition_t::greater, [&] {
                at_most_a_vector(columns_, left);
                transpose_strip(from, to);
                add(from, side_ * from_size_);
                advance_strip(to);
                sub(left, side_);
            });
        });
    }

private:
    void at_most_a_vector(const Reg64 &to, const Reg64 &count) {
        mov(to, side_);
        cmp(count, to);
        cmovl(to, count);
    }

    template <typename body_t>
    void for_step(const body_t &body) {
        dispatch(argument(offsetof(args_t, step)), 1, 2, body);
    }

    void advance_strip(const Reg64 &to) {
        const auto bytes = lease_gpr();
        for_step([&](int step) { imul(bytes, to_row_, side_ / step); });
        add(to, bytes);
    }

    void transpose_strip(const Reg64 &from_start, const Reg64 &to_start) {
        const auto from = lease_gpr(), to = lease_gpr();
        const auto left = lease_argument(offsetof(args_t, rows));
        mov(from, from_start);
        mov(to, to_start);
        do_while(condition_t::greater, [&] {
            at_most_a_vector(rows_, left);
            transpose_tile(from, to);
            add(to, side_ * to_size_);
            sub(left, side_);
        });
    }

    // Leaves `from` at the next tile.
    void transpose_tile(const Reg64 &from, const Reg64 &to_start) {
        const auto leased = lease_tile(side_ + 1, 1);
        std::vector<Vmm> tile = leased.all();
        for_each_vector(rows_, 1, columns_, [&](int i, const lanes_t &lanes) {
            load(tile[i], from, lanes);
            add(from, from_row_);
        });
        transpose_registers(*this, tile);
        const auto to = lease_gpr();
        mov(to, to_start);
        for_step([&](int step) {
            for_each_vector(columns_, step, rows_, [&](int i, const lanes_t &lanes) {
                store(to, tile[i], lanes);
                add(to, to_row_);
            });
        });
    }

    // Runs body(i, lanes) for every `step`th i below `vectors`, with `count` lanes.
    template <typename body_t>
    void for_each_vector(const Reg64 &vectors, int step, const Reg64 &count, const body_t &body) {
        const auto counted = [&](const lanes_t &lanes) {
            xbyak::Label end;
            for (int i = 0; i < side_; i += step) {
                if (i > 0) {
                    cmp(vectors, i);
                    jle(end, T_NEAR);
                }
                body(i, lanes);
            }
            L(end);
        };
        const auto partial = [&] {
            if (is_avx512()) return counted(lanes_t(*this, count));
            dispatch(count, 1, side_, [&](int lanes) { counted(lanes_t(*this, lanes)); });
        };
        const auto whole = [&] {
            for (int i = 0; i < side_; i += step) body(i, lanes_t());
        };
        {
            const auto both = lease_gpr();
            lea(both, ptr[vectors + count]);
            cmp(both, 2 * side_);
        }
        when(condition_t::equal, whole, partial);
    }

    const int side_ = vector_lanes();
    const lease_t<Reg64> from_row_ = lease_argument(offsetof(args_t, from_row));
    const lease_t<Reg64> to_row_ = lease_argument(offsetof(args_t, to_row));
    const lease_t<Reg64> rows_ = lease_gpr(), columns_ = lease_gpr(); // of the source's tile
};

} // namespace

copy_kernel_t fetch_transpose_kernel(const element_conf_t &element) {
    return fetch_kernel<transpose_generator_t>(canonical(element));
}

} // namespace kiln::impl::x64
