// The reference computes, for each output, the interval of results that f32 arithmetic may give.
#pragma once

#include <string>
#include <vector>

namespace benchdnn {

// NaN at either end means that the result is unspecified, and anything passes. An interval that
// holds no number means that the result must be NaN; it takes no arithmetic.
struct interval_t {
    double low = 0, high = 0;

    interval_t() = default;
    interval_t(double point) : low(point), high(point) {}
    interval_t(double from, double to) : low(from), high(to) {}
    bool unspecified() const { return low != low || high != high; }
    static interval_t nan() { return {1, -1}; }
    bool is_nan() const { return low > high; }
};
using intervals_t = std::vector<interval_t>;

interval_t hull(interval_t a, interval_t b);
interval_t widen(interval_t x, double relative, double absolute = 0);
interval_t operator+(interval_t a, interval_t b);
interval_t operator*(interval_t a, interval_t b);
// One f32 rounding. It is monotonic, so a point stays a point and the check stays bit-exact.
interval_t rounded(interval_t x);
// A product that may be rounded, or fused into the addition that follows.
interval_t fusable(interval_t x);

extern const char *const eltwise_names, *const binary_names;

class eltwise_t {
public:
    eltwise_t(const std::string &name, float alpha, float beta);
    interval_t operator()(interval_t x) const;
    double value(double x) const;

private:
    enum class kind_t;
    double turning_point() const;
    kind_t kind_;
    double alpha_, beta_;
};

class binary_t {
public:
    explicit binary_t(const std::string &name);
    interval_t operator()(interval_t a, interval_t b) const;

private:
    enum class kind_t;
    kind_t kind_;
};

} // namespace benchdnn
