// Where the planar kernel finds its weights: f32 in any direct packing, as it lies; the other types
// in a copy that each thread widens to 4 bytes a value, as [group][column][tap][channel].
#pragma once

#include "cpu/x64/conv/planar/conf.hpp"

namespace kiln::impl::x64 {

// In bytes, from a weight to that of the next tap and the next input channel.
struct planar_weights_strides_t {
    dim_t tap, channel;
};
planar_weights_strides_t planar_weights_strides(const planar_conf_t &conf);

// One thread's reading in one execution.
class planar_weights_t {
public:
    planar_weights_t(const planar_conf_t &conf, const stage_operands_t &operands)
        : c_(conf), reader_(operands.weights), widened_(conf.widened.get(operands.scratch)) {}

    void start_block(range_t groups);
    // The first weight of an output channel, in one of the block's groups.
    const char *column(dim_t group, dim_t n) const;

private:
    const char *packed_column(dim_t group, dim_t n) const;
    template <typename load_t>
    void widen(const load_t &load) const;

    const planar_conf_t &c_;
    weights_reader_t &reader_;
    uint32_t *widened_;
    range_t groups_;
    const char *panels_ = nullptr; // from that of the block's first column on
};

} // namespace kiln::impl::x64
