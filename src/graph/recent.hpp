// A small cache that forgets what was used longest ago. A look-up allocates nothing.
#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <vector>

namespace kiln::graph {

// A key is a function that passes its numbers, one by one, to the function that it is given.
template <typename value_t>
class recent_t {
public:
    using value_ptr = std::shared_ptr<const value_t>;

    explicit recent_t(size_t capacity) : capacity_(capacity) {}

    template <typename key_t>
    value_ptr find(const key_t &key) {
        const std::lock_guard lock(mutex_);
        for (auto entry = entries_.begin(); entry != entries_.end(); ++entry) {
            size_t at = 0;
            bool agrees = true;
            key([&](int64_t number) {
                agrees = agrees && at < entry->key.size() && entry->key[at++] == number;
            });
            if (!agrees || at != entry->key.size()) continue;
            entries_.splice(entries_.begin(), entries_, entry);
            return entry->value;
        }
        return nullptr;
    }

    template <typename key_t>
    void insert(const key_t &key, value_ptr value) {
        std::list<entry_t> own(1, {{}, std::move(value)});
        key([&](int64_t number) { own.front().key.push_back(number); });
        const std::lock_guard lock(mutex_);
        entries_.splice(entries_.begin(), own);
        if (entries_.size() > capacity_) own.splice(own.begin(), entries_, --entries_.end());
    }

    void clear() {
        std::list<entry_t> old;
        const std::lock_guard lock(mutex_);
        old.swap(entries_);
    }

private:
    struct entry_t {
        std::vector<int64_t> key;
        value_ptr value;
    };

    size_t capacity_;
    std::mutex mutex_;
    std::list<entry_t> entries_; // the latest first
};

} // namespace kiln::graph
