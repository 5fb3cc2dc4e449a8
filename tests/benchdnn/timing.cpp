// --mode=P: times the library and its peers in alternating turns, and takes medians.
#include "driver.hpp"
#include "instance.hpp"
#include "peak.hpp"
#include "table.hpp"

#include <algorithm>
#include <omp.h>
#include <sys/resource.h>

namespace benchdnn {
namespace {

constexpr int fewest_rounds = 7;
// The most time that one problem spends on rounds that are disturbed and taken again.
constexpr double patience_seconds = 0.5;

// One way of computing a problem: primitives that run one after another.
class contender_t {
public:
    instance_t &append(const library_t &library, const problem_t &problem, const inputs_t &inputs) {
        instance_t &added = *steps_.emplace_back(std::make_unique<instance_t>(library, problem));
        added.load_inputs(inputs);
        timing_.creation_seconds += added.creation_seconds();
        timing_.implementation += (steps_.size() > 1 ? " + " : "") + added.implementation();
        return added;
    }

    // The first run of a turn finds the caches holding a rival's data, and is not counted unless
    // it is too long for that to matter.
    void take_turn(double seconds) {
        const double first = run();
        if (first > 0.005) return samples_.push_back(first);
        double spent = 0;
        int runs = 0;
        for (; spent < seconds; ++runs) spent += run();
        samples_.push_back(spent / runs);
    }

    void forget_turn() { samples_.pop_back(); }

    timing_t timing_beside(const contender_t &first) const {
        timing_t timing = timing_;
        timing.seconds = paired_seconds(samples_, first.samples_);
        return timing;
    }

    double run() {
        const double start = seconds_now();
        for (const auto &step : steps_) step->execute();
        return seconds_now() - start;
    }

private:
    std::vector<std::unique_ptr<instance_t>> steps_;
    std::vector<double> samples_;
    timing_t timing_;
};

bool is_activation(const tensor_t &tensor) {
    return among(tensor.name, "src dst diff_src diff_dst");
}

// oneDNN as asked, and also on channels-last activations where their layout was left to it.
void add_onednn(std::vector<contender_t> &contenders, const library_t &onednn,
                const problem_t &problem, const inputs_t &inputs) {
    std::vector<problem_t> variants{problem, problem};
    bool differs = false;
    for (tensor_t &tensor : variants[1].tensors)
        if (is_activation(tensor) && tensor.format.tag == "any" &&
            among(problem.driver, "conv deconv")) {
            tensor.format = to_format("axb", tensor.dims);
            differs = true;
        }
    if (!differs) variants.pop_back();
    for (const problem_t &variant : variants) {
        try {
            contender_t contender;
            contender.append(onednn, variant, inputs);
            contenders.push_back(std::move(contender));
        } catch (const refusal_t &refusal) {
            if (refusal.kind == refusal_t::other) throw;
        }
    }
}

// The same problem on channels-last activations, between reorders from and to the given layouts.
contender_t between_reorders(const library_t &library, const problem_t &problem,
                             const inputs_t &inputs) {
    if (!problem.find("src") || !problem.find("dst") || problem.at("src").format.tag == "any" ||
        problem.at("dst").format.tag == "any")
        throw unsupported_t("--peer=reorders needs a forward problem with --stag and --dtag");
    problem_t inner = problem;
    for (tensor_t &tensor : inner.tensors)
        if (is_activation(tensor)) tensor.format = to_format("axb", tensor.dims);

    contender_t contender;
    const auto append_reorder = [&](const tensor_t &from, const tensor_t &to) -> instance_t & {
        problem_t reorder;
        reorder.driver = "reorder";
        reorder.timed = true;
        reorder.guard = problem.guard;
        reorder.threads = problem.threads;
        reorder.user_scratchpad = problem.user_scratchpad;
        reorder.add("src", from.dims, from.type, from.format);
        reorder.add("dst", to.dims, to.type, to.format).output = true;
        return contender.append(library, reorder, draw_inputs(reorder));
    };
    const instance_t &before = append_reorder(problem.at("src"), inner.at("src"));
    instance_t &middle = contender.append(library, inner, inputs);
    middle.share("src", before, "dst");
    append_reorder(inner.at("dst"), problem.at("dst")).share("src", middle, "dst");
    return contender;
}

struct usage_t {
    double wall_seconds, cpu_seconds;
    long preemptions;
};

usage_t usage_now() {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    const auto seconds = [](timeval t) { return double(t.tv_sec) + 1e-6 * double(t.tv_usec); };
    return {seconds_now(), seconds(usage.ru_utime) + seconds(usage.ru_stime), usage.ru_nivcsw};
}

// Whether another process took a core for a part of the time since `before` that matters.
bool was_disturbed(const usage_t &before) {
    const usage_t now = usage_now();
    const double due = (now.wall_seconds - before.wall_seconds) * omp_get_max_threads();
    return now.preemptions > before.preemptions && now.cpu_seconds - before.cpu_seconds < 0.9 * due;
}

void race(std::vector<contender_t> &contenders, double seconds) {
    for (auto &contender : contenders) contender.run(); // touches the scratch memory
    const double turn = std::min(0.001, seconds / fewest_rounds / double(contenders.size()));
    double spent = 0, lost = 0;
    for (int rounds = 0; rounds < fewest_rounds || spent < seconds;) {
        const usage_t before = usage_now();
        for (auto &contender : contenders) contender.take_turn(turn);
        const double took = seconds_now() - before.wall_seconds;
        if (lost < patience_seconds && was_disturbed(before)) {
            for (auto &contender : contenders) contender.forget_turn();
            lost += took;
        } else {
            spent += took;
            ++rounds;
        }
    }
}

std::string label_of(const case_t &source, const problem_t &problem) {
    return problem.name.empty() ? source.descriptor.text : problem.name;
}

row_t measure(run_t &run, const case_t &source, const problem_t &problem) {
    const inputs_t inputs = draw_inputs(problem);
    std::vector<contender_t> contenders(1);
    run.note_implementation(contenders[0].append(run.library, problem, inputs).implementation());
    if (run.onednn) add_onednn(contenders, *run.onednn, problem, inputs);
    if (run.options.peer == "reorders")
        contenders.push_back(between_reorders(run.library, problem, inputs));
    race(contenders, run.options.seconds_per_problem);

    row_t row{label_of(source, problem),
              source.command(),
              problem.operations,
              0,
              contenders[0].timing_beside(contenders[0]),
              {}};
    for (std::size_t i = 1; i < contenders.size(); ++i)
        if (const timing_t timing = contenders[i].timing_beside(contenders[0]);
            i == 1 || timing.seconds < row.peer.seconds)
            row.peer = timing;
    // Only the peer's first variant is created cold, as ours is.
    if (contenders.size() > 1)
        row.peer.creation_seconds = contenders[1].timing_beside(contenders[0]).creation_seconds;
    return row;
}

// Cases with the same flags, which one table shows.
struct group_t {
    std::string flags;
    std::vector<case_t> cases;
    std::size_t name_width = 16;
};

std::vector<group_t> group_cases(const script_t &script) {
    std::vector<group_t> groups;
    script.for_each_case([&](const case_t &source) {
        const std::string flags = source.flags_text();
        auto group = std::find_if(groups.begin(), groups.end(),
                                  [&](const group_t &g) { return g.flags == flags; });
        if (group == groups.end()) group = groups.insert(group, {flags, {}});
        group->cases.push_back(source);
        try {
            group->name_width =
                std::max(group->name_width, text_width(label_of(source, parse_case(source, true))));
        } catch (const unsupported_t &) {
            return; // it gets no row, and is counted as skipped when its turn comes
        }
    });
    return groups;
}

void time_group(run_t &run, table_t &table, const group_t &group, const std::string &isa) {
    const std::string effective = run.library.effective_isa();
    table.begin(effective, group.flags, group.name_width);
    double peak = 0; // the best seen, as the host's speed drifts
    for (const case_t &source : group.cases)
        run.attempt(source, isa, [&] {
            const problem_t problem = parse_case(source, true);
            row_t row = measure(run, source, problem);
            if (problem.operations > 0) {
                const type_t type = problem.at(problem.at("dst").output ? "src" : "dst").type;
                peak = std::max(peak, peak_rate(effective, type, omp_get_max_threads()));
            }
            row.peak = peak;
            table.add(row);
            return outcome_t{};
        });
    table.end();
}

} // namespace

void time_cases(run_t &run, const script_t &script) {
    const std::vector<group_t> groups = group_cases(script);
    table_t table(run);
    for (const auto &isa : run.isas()) {
        run.select_isa(isa);
        for (const group_t &group : groups) time_group(run, table, group, isa);
    }
}

} // namespace benchdnn
