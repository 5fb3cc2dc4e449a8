// Toom and Cook's algorithm, transposed. For finite points p, let L_p(x) be the product of x − q
// over the other finite points q. Then for inputs d, taps g and outputs y,
//
//   y_i = Σ_p pⁱ · (Σ_j g_j pʲ / L_p(p)) · (Σ_j d_j · coefficient j of L_p)
//
// The point ∞ takes the last tap, the product over all finite points, and adds to the last output.
// Points come in pairs ±p where they can, since those share their even and odd parts.
#include "cpu/x64/weights/toom_cook.hpp"

#include <cmath>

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

int program_t::most_values() const {
    const int count = int(steps.size());
    std::vector<range_t> lives(inputs + steps.size(), {count, 0}); // in steps
    for (int at = 0; at < count; ++at)
        for (const int id : {steps[at].x, steps[at].y, inputs + at})
            if (id != none) lives[id] = {std::min<dim_t>(lives[id].begin, at), at + 1};
    for (const int id : outputs)
        if (id < inputs) lives[id].end = count;
    dim_t most = 1;
    for (int at = 0; at < count; ++at)
        most = std::max(most, std::ranges::count_if(lives, [&](range_t life) {
                            return life.begin <= at && at < life.end;
                        }));
    return int(most);
}

namespace {

// The point ∞ follows these if they are one too few.
struct points_t {
    std::vector<double> singles, pairs;
};

// Those of floats were searched for the least rounding error among fractions so short that their
// products are exact. The six exact points magnify a source value 10 times at most and a weight 12
// times, so on two axes values of up to ±128 still fit 16 bits, and so does the sum of the two.
points_t points_for(int count, arithmetic_t arithmetic) {
    if (count == 3) return {{0, 1}, {}};
    if (count == 4) return {{0}, {1}};
    if (arithmetic == arithmetic_t::exact)
        return count == 5 ? points_t{{0, 2}, {1}} : points_t{{0}, {1, 2}};
    if (count == 5) return {{0}, {13. / 16, 9. / 4}};
    if (count == 6) return {{0}, {11. / 16, 3. / 2}};
    if (count == 7) return {{0}, {5. / 8, 1, 5. / 2}};
    if (count == 8) return {{0}, {9. / 16, 1, 7. / 4}};
    if (count == 9) return {{0}, {7. / 16, 7. / 8, 3. / 2, 5. / 2}};
    return {{0}, {7. / 16, 13. / 16, 5. / 4, 9. / 4}};
}

using polynomial_t = std::vector<double>; // the lowest power first

// The product of x − p over the points, leaving out some.
polynomial_t vanishing_at(const points_t &points, std::initializer_list<double> except) {
    std::vector<double> roots = points.singles;
    for (const double p : points.pairs) roots.insert(roots.end(), {p, -p});
    polynomial_t product{1};
    for (const double root : roots) {
        if (std::ranges::count(except, root) != 0) continue;
        product.insert(product.begin(), 0);
        for (size_t i = 0; i + 1 < product.size(); ++i) product[i] -= root * product[i + 1];
    }
    return product;
}

double value_at(const polynomial_t &polynomial, double x) {
    double value = 0;
    for (size_t i = polynomial.size(); i-- > 0;) value = value * x + polynomial[i];
    return value;
}

struct term_t {
    double factor;
    int value;
};

// Starts from a term that needs no multiplication, if there is one.
int add_terms(program_t &program, std::vector<term_t> terms) {
    std::erase_if(terms, [](const term_t &term) { return term.factor == 0; });
    std::stable_partition(terms.begin(), terms.end(),
                          [](const term_t &term) { return term.factor == 1; });
    int sum = program.scale(terms[0].factor, terms[0].value);
    for (size_t i = 1; i < terms.size(); ++i)
        sum = program.add(sum, terms[i].factor, terms[i].value);
    return sum;
}

// Σ_j coefficient j * input (first + j)
int weigh_inputs(program_t &program, const polynomial_t &coefficients, int first) {
    std::vector<term_t> terms;
    for (int j = int(coefficients.size()); j-- > 0;) terms.push_back({coefficients[j], first + j});
    return add_terms(program, terms);
}

// Σ_j x^j * input (first + j * step)
int evaluate_inputs(program_t &program, double x, int first, int step) {
    std::vector<term_t> terms;
    for (int j = 0; first + j * step < program.inputs; ++j)
        terms.push_back({std::pow(x, j), first + j * step});
    return add_terms(program, terms);
}

// One part, at stride 1.
class part_builder_t {
public:
    part_builder_t(int outputs, int taps, arithmetic_t arithmetic, double gain)
        : gain_(gain),
          points_(points_for(outputs + taps - 1, arithmetic)), built_{{outputs + taps - 1},
                                                                      {taps},
                                                                      {outputs + taps - 1}},
          output_terms_(outputs) {}

    programs_t build() && {
        for (const double p : points_.singles) add_single(p);
        for (const double p : points_.pairs) add_pair(p);
        if (next_position() < built_.output.inputs) add_infinity();
        for (const std::vector<term_t> &terms : output_terms_)
            built_.output.outputs.push_back(add_terms(built_.output, terms));
        return std::move(built_);
    }

private:
    int next_position() const { return int(built_.source.outputs.size()); }

    void add_single(double p) {
        auto &[source, weights, output] = built_;
        for (size_t i = 0; i < output_terms_.size(); ++i)
            output_terms_[i].push_back({std::pow(p, i), next_position()});
        const polynomial_t others = vanishing_at(points_, {p});
        source.outputs.push_back(weigh_inputs(source, others, 0));
        weights.outputs.push_back(
            weights.scale(gain_ / value_at(others, p), evaluate_inputs(weights, p, 0, 1)));
    }

    void add_pair(double p) {
        auto &[source, weights, output] = built_;
        const int plus = next_position();
        const std::array parts{output.add(plus, 1, plus + 1), output.add(plus, -1, plus + 1)};
        for (size_t i = 0; i < output_terms_.size(); ++i)
            output_terms_[i].push_back({std::pow(p, i), parts[i % 2]});

        const polynomial_t others = vanishing_at(points_, {p, -p});
        const int high = weigh_inputs(source, others, 1), low = weigh_inputs(source, others, 0);
        const int even = evaluate_inputs(weights, p * p, 0, 2),
                  odd = evaluate_inputs(weights, p * p, 1, 2);
        term_t scaled_even{0, even};
        for (const double x : {p, -p}) {
            source.outputs.push_back(source.add(high, x, low));
            const double scale = gain_ / (2 * x * value_at(others, x));
            if (scale != scaled_even.factor) scaled_even = {scale, weights.scale(scale, even)};
            weights.outputs.push_back(weights.add(scaled_even.value, scale * x, odd));
        }
    }

    // The output takes the part of the gain that would magnify a weight more than 12 times.
    void add_infinity() {
        auto &[source, weights, output] = built_;
        const double late = std::ceil(gain_ / 12);
        output_terms_.back().push_back({late, next_position()});
        source.outputs.push_back(weigh_inputs(source, vanishing_at(points_, {}), 0));
        weights.outputs.push_back(weights.scale(gain_ / late, weights.inputs - 1));
    }

    double gain_;
    points_t points_;
    programs_t built_;
    std::vector<std::vector<term_t>> output_terms_;
};

std::vector<int> sequence(int first, int count, int step = 1) {
    std::vector<int> values(count);
    for (int i = 0; i < count; ++i) values[i] = first + i * step;
    return values;
}

// One tap needs no transform.
programs_t plain_part(int outputs, double gain) {
    const program_t copy{.inputs = outputs, .outputs = sequence(0, outputs)};
    program_t weights{1};
    weights.outputs = {weights.scale(gain, 0)};
    return {copy, weights, copy};
}

void append_call(program_t &to, const program_t &part, int first, int step) {
    for (const int value : to.call(part, sequence(first, part.inputs, step)))
        to.outputs.push_back(value);
}

} // namespace

programs_t programs_of(const scheme_t &scheme, arithmetic_t arithmetic) {
    const double gain = arithmetic == arithmetic_t::exact ? scheme.gain() : 1;
    programs_t whole{{scheme.inputs()}, {scheme.taps()}, {scheme.positions()}};
    whole.output.outputs.assign(scheme.tile_outputs(), program_t::none);
    for (int phase = 0; phase < scheme.stride; ++phase) {
        const part_t part = scheme.part(phase);
        const programs_t programs =
            part.taps == 1 ? plain_part(scheme.outputs, gain)
                           : part_builder_t(scheme.outputs, part.taps, arithmetic, gain).build();
        const std::vector<int> outputs = whole.output.call(
            programs.output, sequence(int(whole.source.outputs.size()), programs.output.inputs));
        for (int i = 0; i < scheme.outputs; ++i) {
            int &sum = whole.output.outputs[part.first_output + i * part.output_step];
            sum = sum == program_t::none ? outputs[i] : whole.output.add(sum, 1, outputs[i]);
        }
        append_call(whole.source, programs.source, part.first_input, part.input_step);
        append_call(whole.weights, programs.weights, part.first_tap, scheme.stride);
    }
    return whole;
}

} // namespace kiln::impl::x64::winograd
