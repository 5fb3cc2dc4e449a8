// Kernels bake in the width of their panel, so a run of columns needs two of each at most.
#pragma once

#include "common/types.hpp"

namespace kiln::impl::x64 {

// The kernels for the whole panels, and for a narrower one after them.
template <typename kernels_t>
class panel_kernels_t {
public:
    panel_kernels_t() = default;
    // Calls fetch(width) for the widths that occur.
    template <typename fetch_t>
    panel_kernels_t(dim_t columns, int panel_width, const fetch_t &fetch) {
        if (columns >= panel_width) whole_ = fetch(panel_width);
        if (columns % panel_width != 0) last_ = fetch(int(columns % panel_width));
    }

    const kernels_t &of(bool is_whole) const { return is_whole ? whole_ : last_; }

private:
    kernels_t whole_, last_;
};

} // namespace kiln::impl::x64
