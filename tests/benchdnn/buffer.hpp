// Memory that catches stray accesses: one end touches a forbidden page, the other a known pattern.
#pragma once

#include <cstddef>

namespace benchdnn {

// Which end of a buffer touches the forbidden page. `odd` starts one byte after it. `none` is
// for timing: it aligns as an allocator would and keeps clear, as masked accesses are slow there.
enum class guard_t { after, before, odd, none };

class buffer_t {
public:
    // Every byte starts as `poison`.
    buffer_t(std::size_t bytes, guard_t guard, unsigned char poison);
    buffer_t(const buffer_t &) = delete;
    buffer_t &operator=(const buffer_t &) = delete;
    ~buffer_t();

    unsigned char *data() const { return data_; }
    std::size_t size() const { return size_; }
    void make_read_only();
    // Writes the buffer back to memory, and drops it from the caches of all cores.
    void evict() const;
    bool margins_are_intact() const;

private:
    std::size_t size_, usable_;
    unsigned char *first_, *data_, poison_;
};

} // namespace benchdnn
