// Counts come from the band and strides from the arguments, so neither is part of the code.
#include "cpu/x64/conv/narrow/tap_loops.hpp"

#include "common/arithmetic.hpp"

namespace kiln::impl::x64 {

tap_loops_t::tap_loops_t(jit_generator &g, const narrow_kernel_conf_t &conf, const Reg64 &band,
                         int registers)
    : g_(g), c_(conf), band_(band),
      piece_taps_(conf.taps == 0 ? 0 : int(div_up(conf.taps, div_up(conf.taps, registers)))) {}

void tap_loops_t::for_each_piece(std::initializer_list<follower_t> followers,
                                 const std::function<void(const register_tile_t &)> &body) const {
    if (is_one_piece()) return body(g_.lease_tile(1, piece_taps_));
    const int whole = c_.taps / piece_taps_, rest = c_.taps % piece_taps_;
    const Address left = g_.stack_slot();
    g_.mov(left, whole);
    g_.loop(left, [&] {
        body(g_.lease_tile(1, piece_taps_));
        for (const follower_t &f : followers) g_.add(f.value, piece_taps_ * f.step);
    });
    if (rest != 0) body(g_.lease_tile(1, rest));
    for (const follower_t &f : followers) g_.sub(f.value, whole * piece_taps_ * f.step);
}

void tap_loops_t::for_each_plane(cursors_t cursors, const emit_t &body) const {
    if (!c_.has_depth) return body();
    const Address left = g_.stack_slot();
    g_.copy(left, g_.argument(offsetof(narrow_args_t, planes)));
    g_.loop(left, [&] {
        std::vector<Address> starts;
        for (const cursor_t &cursor : cursors)
            g_.mov(starts.emplace_back(g_.stack_slot()), cursor.pointer);
        body();
        for (size_t i = 0; const cursor_t &cursor : cursors) {
            g_.mov(cursor.pointer, starts[i++]);
            g_.add(cursor.pointer, g_.argument(cursor.strides + offsetof(tap_strides_t, plane)));
        }
    });
}

void tap_loops_t::for_each_row(size_t count, cursors_t cursors, const emit_t &body) const {
    walk(count, offsetof(tap_strides_t, row), cursors, body);
}

void tap_loops_t::for_each_bundle(cursors_t cursors,
                                  const std::function<void(std::vector<RegExp>)> &body) const {
    const cursor_t &first = *cursors.begin();
    const auto stride = g_.lease_argument(first.strides + offsetof(tap_strides_t, row));
    walk(offsetof(narrow_band_t, bundles), offsetof(tap_strides_t, bundle), cursors, [&] {
        const auto second = g_.lease_gpr();
        if (c_.bundle > 3) g_.lea(second, g_.ptr[first.pointer + stride]);
        body({first.pointer, first.pointer + stride, first.pointer + stride * 2,
              second + stride * 2});
    });
}

// `stride` is the offset of a field of tap_strides_t.
void tap_loops_t::walk(size_t count, size_t stride, cursors_t cursors, const emit_t &body) const {
    const auto left = g_.lease_copy(g_.qword[band_ + count]);
    g_.test(left, left);
    g_.when(condition_t::not_equal, [&] {
        g_.loop(left, [&] {
            body();
            for (const cursor_t &cursor : cursors)
                g_.add(cursor.pointer, g_.argument(cursor.strides + stride));
        });
    });
}

} // namespace kiln::impl::x64
