// The Toom-Cook schemes. Points come in pairs ±p, which share their even and odd parts.
#include "cpu/x64/weights/scheme.hpp"

namespace kiln::impl::x64::winograd {

int program_t::add(int x, double factor, int y) {
    steps.push_back({x, float(factor), y});
    return inputs + int(steps.size()) - 1;
}

std::vector<int> program_t::call(const program_t &other, std::vector<int> values) {
    for (const step_t &step : other.steps)
        values.push_back(add(step.x == none ? none : values[step.x], step.factor, values[step.y]));
    std::vector<int> results = other.outputs;
    for (int &result : results) result = values[result];
    return results;
}

namespace {

std::vector<int> sequence(int first, int count, int step = 1) {
    std::vector<int> values(count);
    for (int i = 0; i < count; ++i) values[i] = first + i * step;
    return values;
}

std::vector<int> joined(std::vector<int> first, const std::vector<int> &second) {
    for (const int value : second) first.push_back(value);
    return first;
}

// Appends scale * (g0 ± point * g1 + point² * g2) to the outputs.
void evaluate_pair(program_t &g, double point, double scale) {
    const int even = g.add(0, point * point, 2);
    for (const double p : {point, -point}) g.outputs.push_back(g.scale(scale, g.add(even, p, 1)));
}

// The points 0, ±1 and ∞.
scheme_t f2_3(int gain) {
    program_t d{4}, g{3}, m{4};
    d.outputs = {d.add(0, -1, 2), d.add(1, 1, 2), d.add(2, -1, 1), d.add(3, -1, 1)};
    g.outputs = {g.scale(gain, 0)};
    evaluate_pair(g, 1, gain / 2.0);
    g.outputs.push_back(g.scale(gain, 2));
    m.outputs = {m.add(m.add(1, 1, 2), 1, 0), m.add(m.add(1, -1, 2), 1, 3)};
    return {d, g, m, gain};
}

// The points 0, ±a, ±b and ∞. The output takes the factor `late` of the last position's gain.
scheme_t f4_3(double a, double b, int gain, int late) {
    const double a2 = a * a, b2 = b * b;
    program_t d{6}, g{3}, m{6};
    const int even_a = d.add(4, -b2, 2), odd_a = d.add(3, -b2, 1);
    d.outputs = {d.add(even_a, -a2, d.add(2, -b2, 0)), d.add(even_a, a, odd_a),
                 d.add(even_a, -a, odd_a)};
    const int last = d.add(d.add(5, -b2, 3), -a2, odd_a);
    const int even_b = d.add(4, -a2, 2), odd_b = d.add(3, -a2, 1);
    d.outputs.insert(d.outputs.end(), {d.add(even_b, b, odd_b), d.add(even_b, -b, odd_b), last});

    g.outputs = {g.scale(gain / (a2 * b2), 0)};
    evaluate_pair(g, a, gain / (2 * a2 * (a2 - b2)));
    evaluate_pair(g, b, gain / (2 * b2 * (b2 - a2)));
    g.outputs.push_back(g.scale(double(gain) / late, 2));

    const int sum_a = m.add(1, 1, 2), difference_a = m.scale(a, m.add(1, -1, 2));
    const int sum_b = m.add(3, 1, 4), difference_b = m.scale(b, m.add(3, -1, 4));
    m.outputs = {m.add(m.add(sum_a, 1, sum_b), 1, 0), m.add(difference_a, 1, difference_b),
                 m.add(m.scale(a2, sum_a), b2, sum_b),
                 m.add(m.add(m.scale(late, 5), a2, difference_a), b2, difference_b)};
    return {d, g, m, gain};
}

// The points 0, 1 and ∞.
scheme_t f2_2() {
    program_t d{3}, g{2}, m{3};
    d.outputs = {d.add(0, -1, 1), 1, d.add(2, -1, 1)};
    g.outputs = {0, g.add(0, 1, 1), 1};
    m.outputs = {m.add(0, 1, 1), m.add(1, 1, 2)};
    return {d, g, m};
}

// The points 0, ±1, 2 and ∞.
scheme_t f4_2(int gain) {
    program_t d{5}, g{2}, m{5};
    const int odd = d.add(3, -1, 1);
    d.outputs = {d.add(odd, -2, d.add(2, -1, 0)), d.add(odd, -1, d.add(1, 1, 2)),
                 d.add(odd, 3, d.add(1, -1, 2)), odd, d.add(d.add(4, -1, 2), -2, odd)};
    g.outputs = {g.scale(gain / 2.0, 0), g.scale(gain / -2.0, g.add(0, 1, 1)),
                 g.scale(gain / 6.0, g.add(1, -1, 0)), g.scale(gain / 6.0, g.add(0, 2, 1)),
                 g.scale(gain, 1)};
    const int sum = m.add(1, 1, 2), difference = m.add(1, -1, 2);
    m.outputs = {m.add(m.add(sum, 1, 3), 1, 0), m.add(difference, 2, 3), m.add(sum, 4, 3),
                 m.add(m.add(difference, 8, 3), 1, 4)};
    return {d, g, m, gain};
}

// The outer taps meet the even inputs at stride 1, and the middle tap the odd ones.
scheme_t down(const scheme_t &pair) {
    const int outputs = pair.outputs(), positions = pair.positions();
    program_t d{2 * outputs + 1}, g{3}, m{positions + outputs};
    d.outputs = joined(d.call(pair.source, sequence(0, outputs + 1, 2)), sequence(1, outputs, 2));
    g.outputs = g.call(pair.weights, {0, 2});
    g.outputs.push_back(g.scale(pair.gain, 1));
    m.outputs = m.call(pair.output, sequence(0, positions));
    for (int i = 0; i < outputs; ++i) m.outputs[i] = m.add(m.outputs[i], 1, positions + i);
    return {d, g, m, pair.gain, outputs - 1};
}

// Even and odd outputs each have two taps, and their inputs lie one apart.
scheme_t up(const scheme_t &pair) {
    const int positions = pair.positions();
    program_t d{pair.inputs() + 1, {}, {}}, g{4, {}, {}}, m{2 * positions};
    m.outputs.resize(size_t(2) * pair.outputs());
    for (int phase = 0; phase < 2; ++phase) {
        d.outputs = joined(d.outputs, d.call(pair.source, sequence(phase, pair.inputs())));
        g.outputs = joined(g.outputs, g.call(pair.weights, {phase, phase + 2}));
        const std::vector<int> outputs =
            m.call(pair.output, sequence(phase * positions, positions));
        for (int i = 0; i < pair.outputs(); ++i) m.outputs[2 * i + phase] = outputs[i];
    }
    return {d, g, m, pair.gain};
}

} // namespace

// Nearly reciprocal points keep rounding errors small, and these have exact squares.
//
// The exact F(4, 3) magnifies a source value 10 times at most and a weight 12 times, so on two axes
// values of up to ±128 still fit 16 bits.
const scheme_t &scheme_of(scheme_id_t id) {
    static const auto *const schemes = new std::vector<scheme_t>{
        {},          f2_3(1), f4_3(11.0 / 16, 1.5, 1, 1), down(f2_2()), down(f4_2(1)), up(f2_2()),
        up(f4_2(1)), f2_3(2), f4_3(1, 2, 24, 2),          down(f4_2(6))};
    return schemes->at(size_t(id));
}

std::vector<int> weight_rows(scheme_ids_t schemes) {
    const scheme_t &height = scheme_of(schemes[0]), &width = scheme_of(schemes[1]);
    const int weights_high = height.positions() - height.sharers;
    const int weights_wide = width.positions() - width.sharers;
    std::vector<int> rows;
    for (int j = 0; j < width.positions(); ++j)
        for (int i = 0; i < height.positions(); ++i)
            rows.push_back(std::min(j, weights_wide - 1) * weights_high +
                           std::min(i, weights_high - 1));
    return rows;
}

std::vector<scheme_id_t> schemes_for(const forward_problem_t &p, int axis) {
    using enum scheme_id_t;
    const axis_t &a = p.axes[axis];
    const bool exact = is_int8(p.src.type);
    if (a.dilation != 1) return {};
    if (a.stride == 1 && a.kernel == 1) return {single};
    if (a.stride == 1 && a.kernel == 3)
        return {exact ? exact_f2_3 : f2_3, exact ? exact_f4_3 : f4_3};
    if (a.stride == 2 && a.kernel == 3 && !p.transposed)
        return {down2, exact ? exact_down4 : down4};
    if (a.stride == 2 && a.kernel == 4 && p.transposed && a.pad % 2 != 0 && !exact)
        return {up4, up8};
    return {};
}

} // namespace kiln::impl::x64::winograd
