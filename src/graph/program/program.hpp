// A program: the steps that run a net at given layouts on a given number of threads.
#pragma once

#include "common/runtime/team.hpp"
#include "graph/description.hpp"
#include "graph/program/draft.hpp"

namespace kiln::graph {

// It never changes, so any number of threads may run it, each in an arena of its own.
class program_t {
public:
    // The primitives of all drafts have been chosen.
    program_t(plan_t plan, int threads);

    dim_t arena_bytes() const { return arena_bytes_; }

    // Only the addresses of the buffers are read. `report` is null, or has been prepared.
    void run(std::span<const buffer_t> inputs, std::span<const buffer_t> outputs, char *arena,
             const impl::team_t &team, report_t *report) const;

    // All but the times.
    report_t report(const description_t &network) const;

private:
    // Where an argument is found in each run.
    struct address_t {
        role_t role;
        int index;        // of an input or output
        const char *data; // of a constant
        dim_t offset;     // in bytes, from one of those or from the arena
        impl::argument_t argument;
    };

    struct step_t {
        primitive_desc_base chosen;
        std::unique_ptr<impl::executor_t> executor;
        std::vector<address_t> addresses;

        std::string what;
        std::vector<value_t> origins;
        layout_t result;
    };

    step_t make_step(draft_t &draft);

    std::vector<step_t> steps_;
    std::vector<std::shared_ptr<const void>> constants_; // what the addresses point into
    // The arena holds the tensors, then the scratch that all steps share, and then the crew.
    dim_t scratch_offset_ = 0, crew_offset_ = 0, arena_bytes_ = 0;
    dim_t plain_bytes_ = 0, packed_bytes_ = 0;
};

} // namespace kiln::graph
