// The graph's large allocations: arenas, packed weights and folded constants.
#pragma once

#include <list>
#include <mutex>

#include "graph/net/layout.hpp"

namespace kiln::graph {

// Aligned to 64 bytes. A large block asks for huge pages, which spare it most page faults and most
// misses of the TLB.
std::shared_ptr<char> allocate(dim_t bytes);

// Gives the whole pages in a part of a block back to the system.
void discard(char *first, dim_t bytes);

// A tensor in the arena, which lives from one step to another, both included.
struct lifetime_t {
    dim_t bytes = 0;
    int first = -1, last = -1; // -1: no step uses it
    dim_t offset = 0;
};
// Sets offsets at which tensors that live at the same time do not overlap, and gives the size of
// the whole. Each takes the lowest place it can, so the same few cache lines serve again and again.
dim_t assign_offsets(std::vector<lifetime_t *> tensors);

// Keeps an arena for each run that has been under way at the same time as others.
class arena_pool_t {
    struct arena_t {
        std::shared_ptr<char> block;
        dim_t bytes = 0;
    };

public:
    class lease_t {
    public:
        lease_t(arena_pool_t &pool, dim_t bytes);
        lease_t(const lease_t &) = delete;
        lease_t &operator=(const lease_t &) = delete;
        ~lease_t();

        char *data() const { return own_.front().block.get(); }

    private:
        arena_pool_t &pool_;
        std::list<arena_t> own_; // one, in a list so that returning it cannot fail
    };

private:
    std::mutex mutex_;
    std::list<arena_t> idle_; // the warmest first
};

} // namespace kiln::graph
