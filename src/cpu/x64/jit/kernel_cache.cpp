// A least-recently-used map from a generator and its conf to code.
#include "cpu/x64/jit/kernel_cache.hpp"

#include <list>
#include <map>
#include <mutex>

namespace kiln::impl::x64 {
namespace {

class cache_t {
public:
    code_ptr_t find(const std::string &key) {
        const std::lock_guard lock(mutex_);
        const auto found = index_.find(key);
        if (found == index_.end()) return nullptr;
        entries_.splice(entries_.begin(), entries_, found->second);
        return found->second->code;
    }

    // Threads that missed together all generate; the first to finish is kept.
    code_ptr_t insert(std::string key, code_ptr_t code) {
        std::list<entry_t> entry;
        entry.push_back({std::move(key), std::move(code)});
        const std::lock_guard lock(mutex_);
        ++generated_;
        const auto [place, is_new] = index_.emplace(entry.front().key, entry.begin());
        code_ptr_t kept = place->second->code;
        if (is_new) {
            bytes_ += entry.front().bytes();
            entries_.splice(entries_.begin(), entry);
            evict();
        }
        return kept;
    }

    void set_capacity(size_t bytes) {
        const std::lock_guard lock(mutex_);
        capacity_ = bytes;
        evict();
    }

    cache_statistics_t statistics() {
        const std::lock_guard lock(mutex_);
        return {capacity_, bytes_, entries_.size(), generated_};
    }

private:
    struct entry_t {
        std::string key;
        code_ptr_t code;
        size_t bytes() const { return key.size() + code->mapped_bytes(); }
    };

    void evict() {
        while (bytes_ > capacity_) {
            bytes_ -= entries_.back().bytes();
            index_.erase(entries_.back().key);
            entries_.pop_back();
        }
    }

    std::mutex mutex_;
    std::list<entry_t> entries_; // most recently used first
    std::map<std::string_view, std::list<entry_t>::iterator> index_;
    size_t capacity_ = size_t(16) << 20, bytes_ = 0, generated_ = 0;
};

// Never destroyed: other threads and static destructors may create primitives during exit.
cache_t &cache() {
    static auto *const instance = new cache_t;
    return *instance;
}

} // namespace

code_ptr_t fetch_code(generate_t generate, std::string_view conf) {
    std::string key(reinterpret_cast<const char *>(&generate), sizeof generate);
    key += conf;
    if (code_ptr_t code = cache().find(key)) return code;
    return cache().insert(std::move(key), generate(conf.data()));
}

void set_cache_capacity(size_t bytes) { cache().set_capacity(bytes); }

cache_statistics_t cache_statistics() { return cache().statistics(); }

} // namespace kiln::impl::x64
