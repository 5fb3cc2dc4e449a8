// The free list. It takes no lock, so it also works in the child of a fork.
#include "common/runtime/scratch_lease.hpp"

#include <array>
#include <atomic>
#include <cstdlib>

#include "common/arithmetic.hpp"
#include "common/error.hpp"

namespace kiln::impl {

// The scratch follows this header.
struct alignas(64) scratch_lease_t::buffer_t {
    dim_t bytes;
};

namespace {

using buffer_t = scratch_lease_t::buffer_t;

// The list keeps the larger of these two.
constexpr dim_t max_idle_bytes = dim_t(256) << 20, max_idle_bytes_per_thread = dim_t(8) << 20;
constexpr dim_t granule = 64 << 10; // so that slowly growing requests rarely allocate

struct slot_t {
    std::atomic<buffer_t *> buffer;
    std::atomic<dim_t> bytes; // a hint, which may be that of an earlier buffer
};

std::array<slot_t, 256> idle;
std::atomic<dim_t> idle_bytes;

// The first buffer that seems to have at least so many bytes.
buffer_t *take_idle(dim_t least) {
    for (slot_t &slot : idle) {
        if (slot.buffer.load(std::memory_order_relaxed) == nullptr) continue;
        if (slot.bytes.load(std::memory_order_relaxed) < least) continue;
        if (buffer_t *buffer = slot.buffer.exchange(nullptr)) {
            idle_bytes -= buffer->bytes;
            return buffer;
        }
    }
    return nullptr;
}

bool keep_idle(buffer_t *buffer, int threads) {
    const dim_t bytes = buffer->bytes;
    if ((idle_bytes += bytes) <= std::max(max_idle_bytes, threads * max_idle_bytes_per_thread))
        for (slot_t &slot : idle)
            if (buffer_t *none = nullptr; slot.buffer.compare_exchange_strong(none, buffer)) {
                slot.bytes.store(bytes, std::memory_order_relaxed);
                return true;
            }
    idle_bytes -= bytes;
    return false;
}

} // namespace

scratch_lease_t::scratch_lease_t(dim_t bytes, int threads) : threads_(threads) {
    if (bytes == 0) return;
    buffer_ = take_idle(bytes);
    // A new buffer takes the place of one that is too small.
    if (buffer_ == nullptr) buffer_ = take_idle(0);
    if (buffer_ != nullptr && buffer_->bytes >= bytes) return;
    std::free(buffer_);
    bytes = round_up(bytes, granule);
    buffer_ =
        static_cast<buffer_t *>(std::aligned_alloc(alignof(buffer_t), sizeof(buffer_t) + bytes));
    if (buffer_ == nullptr)
        fail(status::out_of_memory, text("cannot allocate ", bytes, " bytes of scratch"));
    buffer_->bytes = bytes;
}

scratch_lease_t::~scratch_lease_t() {
    if (buffer_ != nullptr && !keep_idle(buffer_, threads_)) std::free(buffer_);
}

char *scratch_lease_t::data() const {
    return buffer_ != nullptr ? reinterpret_cast<char *>(buffer_ + 1) : nullptr;
}

} // namespace kiln::impl
