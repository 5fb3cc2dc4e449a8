// The narrow kernel's loops over a band's valid taps: pieces of a row, planes, rows and bundles.
#pragma once

#include <functional>

#include "cpu/x64/conv/narrow/kernel.hpp"

namespace kiln::impl::x64 {

class tap_loops_t {
public:
    using emit_t = std::function<void()>;

    // A pointer that follows the taps, and where the arguments hold its tap_strides_t.
    struct cursor_t {
        const Reg64 &pointer;
        size_t strides;
    };
    using cursors_t = std::initializer_list<cursor_t>;

    // A register that moves by `step` with each tap along the row.
    struct follower_t {
        const Reg64 &value;
        int step;
    };

    // `band` points at the narrow_band_t, and `registers` are free to hold taps.
    tap_loops_t(jit_generator &g, const narrow_kernel_conf_t &conf, const Reg64 &band,
                int registers);

    // Rows with more taps than there are registers are cut into pieces.
    bool is_one_piece() const { return piece_taps_ == c_.taps; }
    void for_each_piece(std::initializer_list<follower_t> followers,
                        const std::function<void(const register_tile_t &taps)> &body) const;

    // Runs `body`, which may move the cursors, with them at the start of each plane.
    void for_each_plane(cursors_t cursors, const emit_t &body) const;
    // `count` is the offset of a field of the band.
    void for_each_row(size_t count, cursors_t cursors, const emit_t &body) const;
    // Runs `body` with the addresses of the rows of each bundle, as the first cursor finds them.
    void for_each_bundle(cursors_t cursors,
                         const std::function<void(std::vector<RegExp>)> &body) const;

private:
    void walk(size_t count, size_t stride, cursors_t cursors, const emit_t &body) const;

    jit_generator &g_;
    const narrow_kernel_conf_t &c_;
    const Reg64 &band_;
    const int piece_taps_;
};

} // namespace kiln::impl::x64
