// One source zero point needs only the sums in the packed weights; the other kinds need tables.
#include "cpu/x64/conv/narrow/zero_points.hpp"

namespace kiln::impl::x64 {
namespace {

// False if all the weights' zero points are zero.
bool write_multipliers(const narrow_conf_t &c, const int32_t *given, range_t groups, uint32_t *to) {
    std::fill_n(to, c.multipliers.size(), 0);
    const dim_t first = groups.begin * c.problem.oc, columns = groups.size() * c.problem.oc;
    uint32_t any = 0;
    for (dim_t i = 0; i < columns; ++i) {
        to[i] = -read_unaligned<uint32_t>(given, c.zero_points.weights_by_channel ? first + i : 0);
        any |= to[i];
    }
    return any != 0;
}

void write_ones(const packing_t &packing, char *panel) {
    const dim_t tap_bytes = packing.tap_bytes();
    std::fill_n(panel, tap_bytes, 0);
    for (dim_t column = 0; column < packing.n_block; ++column)
        for (dim_t k = 0; k < packing.k; ++k) panel[packing.offset_of(0, column, k, 0)] = 1;
    for (dim_t tap = 1; tap < packing.taps; ++tap)
        std::copy_n(panel, tap_bytes, panel + tap * tap_bytes);
}

// For one panel, [tap][column] gets the sum over k of za(group, k) * (w + multiplier).
template <typename zero_point_t>
void write_corrections(const packing_t &packing, const char *panel, dim_t groups,
                       const zero_point_t &za, const uint32_t *multipliers, uint32_t *to) {
    const dim_t n_block = packing.n_block, tap_bytes = packing.tap_bytes(), taps = packing.taps;
    const dim_t column_bytes = packing.v * size_of(packing.element);
    std::fill_n(to, taps * n_block, 0);
    for (dim_t k = 0; k < packing.k; ++k) {
        // A widened weight is whole in the first of its bytes.
        const auto *w = reinterpret_cast<const int8_t *>(panel + packing.offset_of(0, 0, k, 0));
        for (dim_t group = 0, column = 0; group < groups; ++group)
            for (dim_t n = 0; n < packing.n; ++n, ++column) {
                const uint32_t factor = za(group, k);
                const uint32_t multiplier = multipliers != nullptr ? multipliers[column] : 0;
                for (dim_t tap = 0; tap < taps; ++tap)
                    to[tap * n_block + column] +=
                        factor * (w[tap * tap_bytes + column * column_bytes] + multiplier);
            }
    }
}

} // namespace

narrow_zero_points_t prepare_zero_points(const narrow_conf_t &c, const stage_operands_t &operands,
                                         range_t groups, const char *weights) {
    const packing_t &packing = c.weights.packing;
    narrow_zero_points_t z{weights + packing.sums_offset(), packing.panel_bytes()};
    uint32_t *multipliers = c.multipliers.get(operands.scratch);
    if (c.zero_points.has_weights &&
        write_multipliers(c, operands.weights_zero_points, groups, multipliers)) {
        write_ones(packing, c.ones.get(operands.scratch));
        z.multipliers = multipliers;
        z.ones = c.ones.get(operands.scratch);
    }
    if (!c.zero_points.has_source && c.zero_points.shift == 0) return z;

    const auto *given = operands.src_zero_points;
    const auto za = [&](dim_t group, dim_t k) {
        const dim_t at =
            c.zero_points.source_by_channel ? (groups.begin + group) * packing.k + k : 0;
        return (c.zero_points.has_source ? read_unaligned<uint32_t>(given, at) : 0) +
               c.zero_points.shift;
    };
    z.factor = -za(0, 0);
    if (!c.zero_points.source_by_channel && z.multipliers == nullptr) return z;

    uint32_t *table = c.corrections.get(operands.scratch);
    z.corrections = reinterpret_cast<const char *>(table);
    z.corrections_bytes = packing.taps * packing.n_block * 4;
    z.factor = -1;
    for (const dim_t step = c.kernel.panel_groups; !groups.empty(); groups.begin += step) {
        write_corrections(packing, weights, std::min(step, groups.size()), za,
                          z.multipliers != nullptr ? multipliers : nullptr, table);
        weights += packing.panel_bytes();
        multipliers += packing.n_block;
        table += packing.taps * packing.n_block;
    }
    return z;
}

} // namespace kiln::impl::x64
