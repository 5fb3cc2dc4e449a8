// --mode=P: times the library and its peers in alternating turns, and takes medians.
#include "driver.hpp"
#include "instance.hpp"
#include "peak.hpp"
#include "sharing.hpp"
#include "table.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <omp.h>
#include <sys/resource.h>
#include <utility>

namespace benchdnn {
namespace {

constexpr int fewest_rounds = 7;

// How long one problem is timed.
struct budget_t {
    explicit budget_t(const options_t &options)
        : seconds(options.seconds_per_problem.value_or(options.layers ? 0.04 : 0.1)),
          patience(options.layers ? seconds : 0.5), fixed_rounds(options.rounds),
          hurried(options.layers > 0) {}

    bool allows(dim_t rounds, double spent) const {
        if (fixed_rounds) return rounds < fixed_rounds;
        return spent < seconds || (rounds < fewest_rounds && !(hurried && spent > 4 * seconds));
    }

    double seconds;
    double patience; // the most seconds that go to rounds which are disturbed and taken again
    dim_t fixed_rounds;
    bool hurried; // one of hundreds of layers gets fewer rounds if they are long
};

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
        for (const double end = seconds_now() + seconds; !runs || seconds_now() < end; ++runs)
            spent += run();
        samples_.push_back(spent / runs);
    }

    void forget_turn() { samples_.pop_back(); }

    timing_t timing_beside(const contender_t &first) const {
        timing_t timing = timing_;
        timing.seconds = paired_seconds(samples_, first.samples_);
        return timing;
    }

    // The median ratio of its time to that of `first`, in these rounds. 0 if they are too few.
    double ratio_to(const contender_t &first, const std::vector<std::size_t> &rounds) const {
        std::vector<double> ratios(rounds.size());
        for (std::size_t i = 0; i < rounds.size(); ++i)
            ratios[i] = samples_[rounds[i]] / first.samples_[rounds[i]];
        return ratios.size() < 2 ? 0 : median(ratios);
    }

    double run() {
        for (const auto &step : steps_) step->cool();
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

// Runs each contender once, which touches its scratch memory. A variant of the peer that is far
// behind the other cannot be the one that counts, and is dropped.
void warm_up(std::vector<contender_t> &contenders) {
    std::vector<double> seconds(contenders.size());
    std::ranges::transform(contenders, seconds.begin(), &contender_t::run);
    if (contenders.size() == 3 && seconds[2] > 0.02 && seconds[2] > 5 * seconds[1])
        contenders.pop_back();
}

// Returns, for each round, the lowest rate that a core showed just before or after it.
std::vector<double> race(std::vector<contender_t> &contenders, const budget_t &budget,
                         sharing_judge_t &judge) {
    warm_up(contenders);
    const double turn = std::min(0.001, budget.seconds / fewest_rounds / double(contenders.size()));
    std::vector<double> rates;
    double spent = 0, lost = 0, rate = judge.note(probe_cores());
    while (budget.allows(dim_t(rates.size()), spent)) {
        const usage_t before = usage_now();
        for (auto &contender : contenders) contender.take_turn(turn);
        const double took = seconds_now() - before.wall_seconds;
        const bool disturbed = lost < budget.patience && was_disturbed(before);
        const double earlier_rate = std::exchange(rate, judge.note(probe_cores()));
        if (disturbed) {
            for (auto &contender : contenders) contender.forget_turn();
            lost += took;
        } else {
            spent += took;
            rates.push_back(std::min(earlier_rate, rate));
        }
    }
    return rates;
}

// A drawn layer is named by its command, as its flags are its own.
std::string label_of(const options_t &options, const case_t &source, const problem_t &problem) {
    if (!options.layers) return problem.name.empty() ? source.descriptor.text : problem.name;
    case_t drawn = source;
    std::erase_if(drawn.flags, [](const auto &flag) { return !flag.second.is_drawn(); });
    return (drawn.flags_text() + " " + source.descriptor.text).substr(1);
}

void measure_race(run_t &run, const problem_t &problem, sharing_judge_t &judge, row_t &row) {
    const inputs_t inputs = draw_inputs(problem);
    std::vector<contender_t> contenders(1);
    run.note_implementation(problem,
                            contenders[0].append(run.library, problem, inputs).implementation());
    if (run.onednn) add_onednn(contenders, *run.onednn, problem, inputs);
    if (run.options.peer == "reorders")
        contenders.push_back(between_reorders(run.library, problem, inputs));
    const std::vector<double> rates = race(contenders, budget_t(run.options), judge);

    const contender_t &own = contenders[0];
    row.own = own.timing_beside(own);
    if (contenders.size() == 1) return;
    const contender_t &peer = *std::ranges::min_element(
        contenders.begin() + 1, contenders.end(), {},
        [&](const contender_t &c) { return c.timing_beside(own).seconds; });
    row.peer = peer.timing_beside(own);
    // Only the peer's first variant is created cold, as ours is.
    row.peer.creation_seconds = contenders[1].timing_beside(own).creation_seconds;

    std::vector<std::size_t> unshared, shared;
    const double threshold = judge.threshold();
    for (std::size_t round = 0; round < rates.size(); ++round)
        (rates[round] < threshold ? shared : unshared).push_back(round);
    row.unshared_ratio = peer.ratio_to(own, unshared);
    row.shared_ratio = peer.ratio_to(own, shared);
}

// A simulation of a machine with one core for each share. A share runs twice in a row, so that the
// second run finds the caches as its own core would have them. Each time is the least of the
// rounds, since the slowest of many medians would mostly measure noise.
void measure_shares(run_t &run, const problem_t &problem, row_t &row) {
    if (!run.options.peer.empty()) throw unsupported_t("--shares is timed without a --peer");
    problem_t for_one_core = problem;
    for_one_core.shares = 1;
    instance_t split(run.library, problem), unsplit(run.library, for_one_core);
    run.note_implementation(problem, split.implementation());
    const inputs_t inputs = draw_inputs(problem);
    split.load_inputs(inputs);
    unsplit.load_inputs(inputs);
    const auto time_share = [](instance_t &instance, int share, int shares, double &least) {
        instance.execute_share(share, shares);
        instance.cool();
        const double start = seconds_now();
        instance.execute_share(share, shares);
        least = std::min(least, seconds_now() - start);
    };
    double whole = INFINITY;
    std::vector<double> seconds(problem.shares, INFINITY);
    const budget_t budget(run.options);
    const double start = seconds_now();
    for (dim_t rounds = 0; budget.allows(rounds, seconds_now() - start); ++rounds) {
        time_share(unsplit, 0, 1, whole);
        for (int share = 0; share < problem.shares; ++share)
            time_share(split, share, problem.shares, seconds[share]);
    }
    row.own = {std::ranges::max(seconds), split.creation_seconds(), split.implementation()};
    row.ideal_seconds = whole / problem.shares;
    row.mean_seconds = std::accumulate(seconds.begin(), seconds.end(), 0.0) / problem.shares;
}

// Cases with the same flags, apart from drawn ones, which one table shows.
struct group_t {
    heading_t heading;
    std::vector<case_t> cases;
};

std::vector<group_t> group_cases(const script_t &script) {
    std::vector<group_t> groups;
    script.for_each_case([&](const case_t &source) {
        case_t given = source;
        if (script.options().layers)
            std::erase_if(given.flags, [](const auto &flag) { return flag.second.is_drawn(); });
        const std::string flags = given.flags_text();
        auto group = std::find_if(groups.begin(), groups.end(),
                                  [&](const group_t &g) { return g.heading.flags == flags; });
        if (group == groups.end()) group = groups.insert(group, {{.flags = flags}, {}});
        group->cases.push_back(source);
        try {
            const problem_t problem = parse_case(source, true);
            heading_t &heading = group->heading;
            heading.name_width = std::max(heading.name_width,
                                          text_width(label_of(script.options(), source, problem)));
            heading.in_shares = problem.shares > 0;
        } catch (const unsupported_t &) {
            return; // it gets no row, and is counted as skipped when its turn comes
        }
    });
    return groups;
}

void time_group(run_t &run, table_t &table, sharing_judge_t &judge, const group_t &group,
                const std::string &isa) {
    const std::string effective = run.library.effective_isa();
    table.begin(effective, group.heading);
    double peak = 0; // the best seen, as the host's speed drifts
    for (const case_t &source : group.cases)
        run.attempt(source, isa, [&] {
            const problem_t problem = parse_case(source, true);
            row_t row{label_of(run.options, source, problem), source.command(), problem.operations};
            if (problem.shares)
                measure_shares(run, problem, row);
            else
                measure_race(run, problem, judge, row);
            if (problem.operations > 0 && !problem.shares) {
                const type_t type =
                    (problem.at("dst").output ? problem.tensors[0] : problem.at("dst")).type;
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
    sharing_judge_t judge;
    for (const auto &isa : run.isas()) {
        run.select_isa(isa);
        for (const group_t &group : groups) time_group(run, table, judge, group, isa);
    }
    if (!run.options.peer.empty() && judge.threshold() > 0) run.print(judge.summary());
}

} // namespace benchdnn
