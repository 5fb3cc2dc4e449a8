// What the modes share: the libraries, the outcome of a case, and the count of outcomes.
#pragma once

#include "library.hpp"
#include "options.hpp"

#include <array>

namespace benchdnn {

enum class status_t {
    passed,
    skipped,
    mistrusted,
    unimplemented,
    invalid_arguments,
    failed,
    listed
};

struct outcome_t {
    status_t status = status_t::passed;
    std::string detail;
};

class run_t {
public:
    run_t(const options_t &chosen, std::string program, dim_t cases);

    // The ISAs to run on. An empty name stands for the library's own choice.
    const strings_t &isas() const { return isas_; }
    void select_isa(const std::string &isa) const;

    // Runs `body`, which returns or throws the outcome of a case, and counts and reports that.
    void attempt(const case_t &source, const std::string &isa,
                 const std::function<outcome_t()> &body);
    // Counts an implementation. Throws if --impl, --skip-impl or --expect-impl rules it out.
    void note_implementation(const problem_t &problem, const std::string &name);
    void print(const std::string &line) const;
    // Prints the summary and returns the exit status.
    int finish() const;

    const options_t &options;
    const library_t &library;
    const library_t *const onednn; // the peer, if any

private:
    std::string command(const case_t &source, const std::string &isa) const;
    outcome_t refused(const refusal_t &refusal, const case_t &source) const;
    void show_progress();

    std::string program_;
    strings_t isas_;
    dim_t expected_, tests_ = 0;
    double last_progress_ = 0;
    std::array<dim_t, 7> counts_{};
    std::map<std::string, dim_t> implementations_, skip_reasons_;
};

// Every mode but P.
void check_cases(run_t &run, const script_t &script);
// --mode=P.
void time_cases(run_t &run, const script_t &script);

} // namespace benchdnn
