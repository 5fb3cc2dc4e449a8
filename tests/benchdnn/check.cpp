// --mode=C checks each case against the reference, and its integer outputs between ISAs.
// --mode=B also runs it again and compares the bits. R only runs it, I only creates it, and L only
// lists it.
#include "compare.hpp"
#include "driver.hpp"
#include "instance.hpp"
#include "run.hpp"

#include <bit>

namespace benchdnn {
namespace {

// Floating-point sums may be taken in another order on another ISA; nothing else may differ.
bool is_same_on_every_isa(const problem_t &p, const tensor_t &output) {
    const bool has_inexact_terms = p.driver == "softmax" ||
                                   p.algorithm.starts_with("reduction_norm") ||
                                   (p.driver.ends_with("norm") && p.terms > 1);
    return is_integer(output.type) && !has_inexact_terms &&
           (p.terms == 1 || is_integer(p.tensors[0].type));
}

// One case, whose inputs and reference serve all its ISAs.
class checker_t {
public:
    checker_t(run_t &run, const case_t &source) : run_(run), source_(source) {}

    outcome_t check(const std::string &isa) {
        const problem_t problem = parse_case(source_, false);
        if (run_.options.mode == "L") {
            run_.print(source_.command());
            return {status_t::listed, ""};
        }
        run_.select_isa(isa);
        instance_t instance(run_.library, problem);
        outcome_t outcome{status_t::passed, instance.implementation()};
        run_.note_implementation(problem, outcome.detail);
        if (run_.options.mode == "I") return outcome;
        if (inputs_.empty()) inputs_ = draw_inputs(problem);
        instance.load_inputs(inputs_);
        instance.execute();
        if (run_.options.mode == "R") {
            run_.print(outcome.detail + " " + source_.command());
            return outcome;
        }

        if (expected_.empty())
            expected_ = find_driver(problem.driver)
                            ->reference({problem, inputs_, run_.options.library == "kiln"});
        std::string error = instance.stray_writes();
        for (const auto &[name, intervals] : expected_) {
            const tensor_t &output = problem.at(name);
            const values_t got = instance.read(output);
            const comparison_t result = compare(output, intervals, got);
            if (result.weak) outcome.status = status_t::mistrusted;
            if (error.empty()) error = result.mismatch;
            if (error.empty() && is_same_on_every_isa(problem, output))
                error = compare_isas(output, got, isa);
        }
        if (error.empty() && run_.options.mode == "B") error = compare_runs(problem, instance);
        return error.empty() ? outcome : outcome_t{status_t::failed, outcome.detail + ": " + error};
    }

private:
    std::string compare_runs(const problem_t &problem, instance_t &instance) const {
        const auto outputs = [&] {
            std::vector<std::uint64_t> bits;
            for (const auto &expected : expected_)
                for (const double value : instance.read(problem.at(expected.first)))
                    bits.push_back(std::bit_cast<std::uint64_t>(value));
            return bits;
        };
        const auto first = outputs();
        instance.load_inputs(inputs_);
        instance.execute();
        return outputs() == first ? "" : "a second run gave other bits";
    }

    std::string compare_isas(const tensor_t &output, const values_t &got, const std::string &isa) {
        if (run_.isas().size() == 1) return "";
        if (first_isa_.empty()) {
            first_isa_ = isa;
            first_result_.assign(got.begin(), got.end());
        }
        const std::string mismatch = compare(output, first_result_, got).mismatch;
        if (mismatch.empty()) return "";
        return "the results differ under --isa=" + first_isa_ + "," + isa + ": " + mismatch;
    }

    run_t &run_;
    const case_t &source_;
    inputs_t inputs_;
    expected_t expected_;
    std::string first_isa_;
    intervals_t first_result_;
};

} // namespace

void check_cases(run_t &run, const script_t &script) {
    script.for_each_case([&](const case_t &source) {
        checker_t checker(run, source);
        for (const auto &isa : run.isas())
            run.attempt(source, isa, [&] { return checker.check(isa); });
    });
}

} // namespace benchdnn
