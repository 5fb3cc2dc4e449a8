// Attention in f64, one query at a time.
#include <cmath>

#include "cpu/ref/elements.hpp"
#include "cpu/ref/ref.hpp"

namespace kiln::impl::ref {
namespace {

class attention_t {
public:
    attention_t(const attention_desc_t &desc, const execution_t &execution)
        : desc_(desc), queries_(execution, arg::queries), keys_(execution, arg::keys),
          values_(execution, arg::values), mask_(execution, arg::mask), dst_(execution, arg::dst) {}

    // `sums` has room for one row of dst.
    void attend(dims_t query, double *sums) const {
        const dim_t channels = desc_.dst.dims[3];
        const dim_t seen = std::min(query[2] + desc_.keys_ahead + 1, desc_.keys.dims[2]);
        dims_t key{query[0], query[1] / (desc_.queries.dims[1] / desc_.keys.dims[1])};
        double largest = std::numeric_limits<double>::lowest(), total = 0;
        for (key[2] = 0; key[2] < seen; ++key[2]) largest = std::max(largest, score(query, key));
        std::fill_n(sums, channels, 0);
        for (key[2] = 0; key[2] < seen; ++key[2]) {
            const double share = std::exp(score(query, key) - largest);
            total += share;
            for (key[3] = 0; key[3] < channels; ++key[3]) sums[key[3]] += share * values_.load(key);
        }
        for (query[3] = 0; query[3] < channels; ++query[3])
            dst_.store(query, total == 0 ? 0 : float(sums[query[3]] / total));
    }

private:
    double score(dims_t query, dims_t key) const {
        double sum = 0;
        for (dim_t i = 0; i < desc_.keys.dims[3]; ++i) {
            query[3] = key[3] = i;
            sum += double(queries_.load(query)) * keys_.load(key);
        }
        sum *= desc_.scale;
        if (!mask_) return sum;
        query[3] = key[2];
        if (!is_integer(desc_.mask.type)) return sum + mask_.load(query);
        return mask_.load(query) != 0 ? sum : -std::numeric_limits<double>::infinity();
    }

    const attention_desc_t &desc_;
    elements_t queries_, keys_, values_, mask_, dst_;
};

} // namespace

plan_t plan_attention(attention_desc_t &desc, const attributes_t &attributes) {
    const int threads = attributes.max_threads;
    scratchpad_t scratchpad;
    const auto sums = scratchpad.book<double>(desc.dst.dims[3], threads);
    const auto run = [=](const execution_t &execution) {
        const attention_t attention(desc, execution);
        const dims_t &sizes = desc.dst.dims;
        parallel(execution, threads, sizes[0] * sizes[1] * sizes[2], [&](range_t rows, int thread) {
            for (dim_t row = rows.begin; row < rows.end; ++row) {
                dims_t query{};
                unflatten(row, sizes, 0, 3, query);
                attention.attend(query, sums.get(execution, thread));
            }
        });
    };
    return plan_function("attention", arg::dst, run, scratchpad);
}

} // namespace kiln::impl::ref
