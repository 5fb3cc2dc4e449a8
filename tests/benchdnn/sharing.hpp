// Tells whether this process has its cores to itself. A virtual CPU is often one hardware thread of
// a core whose other thread runs another tenant's work, and the system does not report that.
#pragma once

#include <string>
#include <vector>

namespace benchdnn {

// The instructions per cycle that each thread of the team reaches in a loop of multiply-adds and
// no-ops, which only the core's issue width limits. A busy sibling thread takes up to half of that.
// Empty on a CPU without FMA.
std::vector<double> probe_cores();

class sharing_judge_t {
public:
    // Notes the results of `probe_cores`, and returns the lowest.
    double note(const std::vector<double> &rates);
    // The rate below which a core is shared, given the rates noted so far.
    double threshold() const;
    std::string summary() const;

private:
    std::vector<double> rates_;
};

} // namespace benchdnn
