#include "graph/program/memory.hpp"

#include <sys/mman.h>

#include <algorithm>

#include "common/arithmetic.hpp"

namespace kiln::graph {
namespace {

constexpr dim_t cache_line = 64, page = 4096, huge_page = dim_t(2) << 20;

} // namespace

std::shared_ptr<char> allocate(dim_t bytes) {
    const dim_t unit = bytes >= huge_page / 2 ? huge_page : cache_line;
    const auto alignment = std::align_val_t(unit);
    bytes = impl::round_up(std::max<dim_t>(bytes, 1), unit);
    void *block = operator new(bytes, alignment);
    if (unit == huge_page) madvise(block, bytes, MADV_HUGEPAGE);
    return {static_cast<char *>(block),
            [alignment](char *own) { operator delete(own, alignment); }};
}

void discard(char *first, dim_t bytes) {
    const auto skipped = dim_t(-reinterpret_cast<uintptr_t>(first) % page);
    if (bytes >= skipped + page)
        madvise(first + skipped, (bytes - skipped) / page * page, MADV_DONTNEED);
}

dim_t assign_offsets(std::vector<lifetime_t *> tensors) {
    std::erase_if(tensors, [](const lifetime_t *tensor) { return tensor->first < 0; });
    std::ranges::stable_sort(tensors, std::greater(), &lifetime_t::bytes);
    std::vector<const lifetime_t *> placed; // by offset
    dim_t whole = 0;
    for (lifetime_t *tensor : tensors) {
        for (const lifetime_t *other : placed) {
            if (other->last < tensor->first || other->first > tensor->last) continue;
            if (other->offset >= tensor->offset + tensor->bytes) break;
            tensor->offset =
                std::max(tensor->offset, impl::round_up(other->offset + other->bytes, cache_line));
        }
        placed.insert(std::ranges::upper_bound(placed, tensor->offset, {}, &lifetime_t::offset),
                      tensor);
        whole = std::max(whole, tensor->offset + tensor->bytes);
    }
    return impl::round_up(whole, cache_line);
}

arena_pool_t::lease_t::lease_t(arena_pool_t &pool, dim_t bytes) : pool_(pool) {
    {
        const std::lock_guard lock(pool.mutex_);
        if (!pool.idle_.empty()) own_.splice(own_.begin(), pool.idle_, pool.idle_.begin());
    }
    if (own_.empty()) own_.emplace_back();
    arena_t &arena = own_.front();
    if (arena.bytes >= bytes) return;
    // With room to spare, so that sizes that creep up do not allocate at each call.
    arena.bytes = std::max(bytes, arena.bytes + arena.bytes / 2);
    arena.block.reset();
    arena.block = allocate(arena.bytes);
}

arena_pool_t::lease_t::~lease_t() {
    const std::lock_guard lock(pool_.mutex_);
    pool_.idle_.splice(pool_.idle_.begin(), own_);
}

} // namespace kiln::graph
