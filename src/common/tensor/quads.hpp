// Exact int8 on vpmaddubsw, which takes three instructions for four bytes where vpmaddwd takes
// four and a widened source. It saturates only if two neighbouring weights add up to more than 128
// in size, which is rare in trained weights. So each panel holds its weights a second time, as
// quads, and the second weight of such a pair is moved to a spill: a vector that is multiplied on
// its own. Weights with too many spills run on vpmaddwd.
#pragma once

#include "common/tensor/packing.hpp"
#include "common/tensor/unaligned.hpp"

namespace kiln::impl {

// Adds room for the quads to a packing for vpmaddwd, if they can be faster.
packing_t with_quads(packing_t pairs, int lanes);

// The quads of a panel: a panel of `packing`; for each vector of columns and each tap the number
// of its first spill, then their count; the step of each spill; and the spills.
class quads_t {
public:
    quads_t() = default;
    // Of no size if the packing has no room for quads.
    explicit quads_t(const packing_t &pairs);

    const packing_t &packing() const { return packing_; }
    dim_t bytes() const { return spills_offset_ + most_spills_ * vector_bytes_; }
    dim_t most_spills() const { return most_spills_; }

    // Completes a panel whose pairs and sums are packed.
    void derive(char *panel) const;
    bool are_faster(const char *weights) const;

    // The spills of one vector of columns and one tap. `quads` is the start of a panel's quads.
    range_t spills_of(const char *quads, dim_t vector, dim_t tap) const {
        const dim_t list = vector * pairs_.tap_rows() + tap;
        return {first_spill(quads, list), std::min(first_spill(quads, list + 1), most_spills_)};
    }
    dim_t step_of(const char *quads, dim_t spill) const {
        return read_number(quads + steps_offset_, spill);
    }
    const char *weights_of(const char *quads, dim_t spill) const {
        return quads + spills_offset_ + spill * vector_bytes_;
    }

private:
    static dim_t read_number(const char *numbers, dim_t index) {
        return read_unaligned<uint32_t>(numbers, index);
    }
    dim_t first_spill(const char *quads, dim_t list) const {
        return read_number(quads + firsts_offset_, list);
    }
    dim_t spill_count(const char *quads) const { return first_spill(quads, lists_); }
    bool split_vector(const char *pairs, bool has_second, char *quads, char *spill) const;

    packing_t pairs_, packing_;
    dim_t vector_bytes_ = 0, vectors_ = 0, steps_ = 0, lists_ = 0, most_spills_ = 0;
    dim_t firsts_offset_ = 0, steps_offset_ = 0, spills_offset_ = 0;
};

} // namespace kiln::impl
