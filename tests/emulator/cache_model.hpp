// A model of the first-level data cache of Intel's cores with AMX: 48 KiB, in 64 sets of 12 lines,
// that evicts the line used longest ago. It prefetches nothing.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace kiln::emulator {

class cache_model_t {
public:
    static constexpr int line_bytes = 64, set_count = 64, ways = 12;

    // A line that is brought in for one use is the next of its set to go. That is how tileloaddt1
    // behaves on Emerald Rapids: 32 KiB of tiles stay in the cache while it streams others past.
    enum class use_t { again, once };

    // Brings these bytes into the cache, and returns how many of their lines were not there.
    int touch(uint64_t address, int bytes, use_t use = use_t::again) {
        int misses = 0;
        for (uint64_t line = address / line_bytes; line * line_bytes < address + bytes; ++line) {
            auto &set = sets_[line % set_count];
            auto found = std::ranges::find(set, line);
            if (found == set.end()) {
                ++misses;
                *--found = line;
                if (use == use_t::once) continue;
            }
            std::rotate(set.begin(), found, found + 1);
        }
        return misses;
    }

private:
    // The latest line comes first. No program has line 0, which thus marks an empty way.
    std::array<std::array<uint64_t, ways>, set_count> sets_{};
};

} // namespace kiln::emulator
