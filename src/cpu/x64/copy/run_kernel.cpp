// Copies rows whose elements lie side by side, or fills each row with one element.
#include "cpu/x64/copy/copy_generator.hpp"

namespace kiln::impl::x64 {
namespace {

enum class source_t { run, one_element };

struct run_conf_t {
    element_conf_t element;
    source_t source;
};

class run_generator_t : public copy_generator_t {
public:
    explicit run_generator_t(const run_conf_t &conf)
        : copy_generator_t("copy_run", conf.element), source_(conf.source),
          width_(is_packed() ? vector_bytes() / to_size_ : vector_lanes()) {}

    void generate() {
        const auto count = lease_argument(offsetof(args_t, count));
        mov(tail_, count);
        and_(tail_, width_ - 1);
        if (is_avx512()) prepare_tail();
        // Short rows, such as colours and blocks of channels, get loops of their own.
        cmp(count, width_);
        when(condition_t::less, [&] { move_short_rows(); });
        cmp(count, width_);
        when(condition_t::equal,
             [&] { for_each_row([&](auto from, auto to) { move(from, to, 0, width_); }); });
        sub(count, tail_);
        cmp(argument(offsetof(args_t, count)), width_);
        when(condition_t::greater,
             [&] { for_each_row([&](auto from, auto to) { move_row(from, to, count); }); });
    }

private:
    static constexpr int unroll = 4;

    // Whether elements can stay as narrow in a register as they are in the destination.
    bool is_packed() const { return source_ == source_t::run && keeps_bits(element_); }
    bool shifts() const { return element_.conversion == conversion_t::plus_128; }
    bool widens() const { return is_int8(element_.from) && element_.to == s16; }

    template <typename body_t>
    void for_each_row(const body_t &body) {
        const auto from_row = lease_argument(offsetof(args_t, from_row));
        const auto to_row = lease_argument(offsetof(args_t, to_row));
        for_each_plane([&](const Reg64 &from, const Reg64 &to) {
            const auto rows = lease_argument(offsetof(args_t, rows));
            loop(rows, [&] {
                body(from, to);
                add(from, from_row);
                add(to, to_row);
            });
        });
    }

    void prepare_tail() {
        if (!is_packed()) {
            tail_lanes_.emplace(*this, tail_);
            return;
        }
        const auto bits = lease_gpr(), bytes = lease_gpr();
        mov(bits, -1);
        imul(bytes, tail_, from_size_);
        bzhi(bits, bits, bytes);
        kmovq(tail_mask_.emplace(lease_mask()), bits);
    }

    // A masked access pays for each cache line that its whole register would touch.
    void move_short_rows() {
        const auto general = [&] {
            for_each_row([&](auto from, auto to) { move_tail(from, to); });
        };
        const auto halves = [&] {
            const auto v = lease_vector();
            for_each_row([&](auto from, auto to) { move_masked(from, to, half_of(v)); });
        };
        if (!is_packed()) return general();
        if (!is_avx512()) return move_both_ends(width_ / 2);
        cmp(tail_, width_ / 2);
        when(condition_t::less_equal, halves, general);
    }

    // Two pieces that overlap cover any row from one piece long to two.
    void move_both_ends(int piece) {
        if (piece == 1) return for_each_row([&](auto from, auto to) { move(from, to, 0, 1); });
        const auto both_ends = [&] {
            for_each_row([&](const Reg64 &from, const Reg64 &to) {
                move_packed(from, to, piece);
                move_packed(from + tail_ * from_size_ - piece * from_size_,
                            to + tail_ * to_size_ - piece * to_size_, piece);
            });
        };
        cmp(tail_, piece);
        when(condition_t::greater_equal, both_ends, [&] { move_both_ends(piece / 2); });
    }

    void move_row(const Reg64 &from_start, const Reg64 &to_start, const Reg64 &whole) {
        const auto from = lease_gpr(), to = lease_gpr(), left = lease_gpr();
        mov(from, from_start);
        mov(to, to_start);
        mov(left, whole);
        for (const int vectors : {unroll, 1})
            loop_while(
                condition_t::greater_equal, [&] { cmp(left, vectors * width_); },
                [&] {
                    for (int i = 0; i < vectors; ++i) move(from, to, i * width_, width_);
                    advance(from, to, vectors * width_);
                    sub(left, vectors * width_);
                });
        test(tail_, tail_);
        when(condition_t::not_equal, [&] { move_tail(from, to); });
    }

    // AVX2 moves a piece for each bit of the count.
    void move_tail(const Reg64 &from_start, const Reg64 &to_start) {
        if (tail_lanes_) return move_lanes(from_start, to_start, *tail_lanes_);
        if (tail_mask_) return move_masked(from_start, to_start, lease_vector());
        const auto from = lease_gpr(), to = lease_gpr();
        mov(from, from_start);
        mov(to, to_start);
        for (int piece = width_ / 2; piece > 0; piece /= 2) {
            test(tail_, piece);
            when(condition_t::not_equal, [&] {
                move(from, to, 0, piece);
                if (piece > 1) advance(from, to, piece);
            });
        }
    }

    void advance(const Reg64 &from, const Reg64 &to, int elements) {
        if (source_ == source_t::run) add(from, elements * from_size_);
        add(to, elements * to_size_);
    }

    void move(const Reg64 &from, const Reg64 &to, int first, int count) {
        const RegExp source = source_ == source_t::run ? from + first * from_size_ : RegExp(from);
        if (is_packed()) return move_packed(source, to + first * to_size_, count);
        move_lanes(source, to + first * to_size_, lanes_t(*this, count));
    }

    void move_lanes(const RegExp &from, const RegExp &to, const lanes_t &lanes) {
        const auto v = lease_vector();
        if (source_ == source_t::run) load(v, from, lanes);
        if (source_ == source_t::one_element) broadcast(v, from);
        store(to, v, lanes);
    }

    void shift(const Vmm &v) { vxorps(v, v, constant_bits(0x80808080)); }

    void move_masked(const RegExp &from, const RegExp &to, const Vmm &v) {
        if (!tail_mask_) return;
        const Opmask &mask = *tail_mask_;
        if (widens()) {
            widen_bytes(v | mask | T_z, ptr[from]);
            return vmovdqu16(ptr[to] | mask, v);
        }
        vmovdqu8(v | mask | T_z, ptr[from]);
        if (shifts()) shift(v);
        vmovdqu8(ptr[to] | mask, v);
    }

    // `count` is a power of two.
    void move_packed(const RegExp &from, const RegExp &to, int count) {
        const auto whole = lease_vector();
        const Vmm v = count == width_ ? Vmm(whole) : xmm_of(whole);
        if (widens() && count * to_size_ >= 16) {
            widen_bytes(v, ptr[from]);
        } else {
            load_bytes(v, from, count * from_size_);
            if (widens()) widen_bytes(v, v);
        }
        if (shifts()) shift(v);
        store_bytes(to, v, count * to_size_);
    }

    void load_bytes(const Vmm &v, const RegExp &from, int bytes) {
        if (bytes >= 16) return vmovups(v, ptr[from]);
        if (bytes == 8) return vmovq(v, qword[from]);
        if (bytes == 4) return vmovd(v, dword[from]);
        if (bytes == 2) return vpbroadcastw(v, word[from]);
        vpbroadcastb(v, byte[from]);
    }

    void store_bytes(const RegExp &to, const Vmm &v, int bytes) {
        if (bytes >= 16) return vmovups(ptr[to], v);
        if (bytes == 8) return vmovq(qword[to], v);
        if (bytes == 4) return vmovd(dword[to], v);
        if (bytes == 2) return vpextrw(ptr[to], v, 0);
        vpextrb(ptr[to], v, 0);
    }

    const source_t source_;
    const int width_; // elements that one vector moves
    const lease_t<Reg64> tail_ = lease_gpr();
    std::optional<lanes_t> tail_lanes_;
    std::optional<lease_t<Opmask>> tail_mask_;
};

} // namespace

copy_kernel_t fetch_run_kernel(const element_conf_t &element) {
    return fetch_kernel<run_generator_t>(run_conf_t{canonical(element), source_t::run});
}

copy_kernel_t fetch_broadcast_kernel(const element_conf_t &element) {
    return fetch_kernel<run_generator_t>(run_conf_t{canonical(element), source_t::one_element});
}

} // namespace kiln::impl::x64
