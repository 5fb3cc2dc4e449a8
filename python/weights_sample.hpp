// Notices changes of weights that PyTorch does not count, such as those through `.data` or NumPy.
#pragma once

#include <algorithm>
#include <cstring>
#include <span>
#include <vector>

namespace kiln::python {

// A copy of pieces of some memory. Reading all weights would take as long as running the model, so
// the pieces share a budget: small tensors are copied whole, and large ones at even distances.
class weights_sample_t {
public:
    explicit weights_sample_t(std::vector<std::span<const char>> tensors) {
        std::sort(tensors.begin(), tensors.end(),
                  [](const auto &a, const auto &b) { return a.size() < b.size(); });
        size_t left = tensors.size();
        for (const std::span<const char> tensor : tensors) {
            const size_t share = (budget_bytes - std::min(budget_bytes, copy_.size())) / left--;
            const size_t pieces = std::max(share / piece_bytes, size_t(2));
            if (tensor.size() <= pieces * piece_bytes) {
                keep(tensor);
                continue;
            }
            const size_t last = tensor.size() - piece_bytes;
            for (size_t i = 0; i < pieces; i++)
                keep(tensor.subspan(last * i / (pieces - 1), piece_bytes));
        }
    }

    // The memory must still be there.
    bool is_unchanged() const {
        // The pieces are cold. Asking for all of them first lets their misses overlap.
        for (const std::span<const char> piece : pieces_) __builtin_prefetch(piece.data());
        const char *copied = copy_.data();
        for (const std::span<const char> piece : pieces_) {
            if (std::memcmp(piece.data(), copied, piece.size()) != 0) return false;
            copied += piece.size();
        }
        return true;
    }

private:
    static constexpr size_t budget_bytes = 32 << 10, piece_bytes = 64;

    void keep(std::span<const char> piece) {
        pieces_.push_back(piece);
        copy_.insert(copy_.end(), piece.begin(), piece.end());
    }

    std::vector<std::span<const char>> pieces_;
    std::vector<char> copy_;
};

} // namespace kiln::python
