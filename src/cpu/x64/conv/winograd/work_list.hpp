// Units of work that their owner takes from the front, and threads that ran out from the back.
// Cores differ in speed: by design, or because a sibling thread is busy.
#pragma once

#include <atomic>
#include <optional>

#include "common/arithmetic.hpp"

namespace kiln::impl::x64::winograd {

class alignas(64) work_list_t {
public:
    void assign(range_t units) { units_ = units; }

    // Only the owner may call this.
    std::optional<dim_t> take_first() {
        if (!reserve()) return {};
        return units_.begin + from_front_++;
    }
    std::optional<dim_t> take_last() {
        if (!reserve()) return {};
        return units_.end - 1 - from_back_++;
    }

private:
    bool reserve() { return reserved_ < units_.size() && reserved_++ < units_.size(); }

    range_t units_;
    dim_t from_front_ = 0;
    std::atomic<dim_t> from_back_ = 0, reserved_ = 0;
};

} // namespace kiln::impl::x64::winograd
