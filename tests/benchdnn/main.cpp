// benchdnn checks and times kiln's primitives. Exit status: 0 if all passed, 1 if a case failed,
// 2 for bad input, 77 if this CPU has none of the ISAs of --isa=all.
#include "audit/audit.hpp"
#include "driver.hpp"
#include "run.hpp"

#include <cstdio>

namespace benchdnn {
namespace {

void check_options(const options_t &o) {
    const auto require = [](bool holds, const char *message) {
        if (!holds) throw std::runtime_error(message);
    };
    require(o.times() || (o.peer.empty() && o.csv.empty()), "--peer and --csv need --mode=P");
    require(!o.times() || !o.emulate, "--emulate proves results, not speed: it cannot be timed");
    require(!o.sweep || !o.layers, "--sweep and --layers do not go together");
    require(o.isas.size() <= 1 || (o.library != "onednn" && o.peer != "onednn"),
            "oneDNN takes one ISA in a run");
}

// Reads every case before any runs, so that a mistake at the end of a file shows at once.
dim_t count_cases(const script_t &script) {
    dim_t count = 0;
    script.for_each_case([&](const case_t &source) {
        ++count;
        try {
            parse_case(source, script.options().mode == "P");
        } catch (const unsupported_t &) {
            return; // reported when its turn comes
        }
    });
    if (count == 0) throw std::runtime_error("there is no case to run; see --help");
    return count;
}

int run_program(const std::string &program, const strings_t &arguments) {
    const script_t script(arguments, BENCHDNN_INPUTS);
    const options_t &options = script.options();
    if (options.help) {
        std::fputs(help_text, stdout);
        return 0;
    }
    check_options(options);
    if (options.checks()) kiln::audit::enable();
    run_t run(options, program, count_cases(script));
    if (run.isas().empty()) return 77;
    if (options.mode != "P") check_cases(run, script);
    if (options.times()) time_cases(run, script);
    return run.finish();
}

} // namespace
} // namespace benchdnn

int main(int argc, char **argv) {
    try {
        return benchdnn::run_program(argv[0], {argv + 1, argv + argc});
    } catch (const std::exception &error) {
        std::fprintf(stderr, "benchdnn: %s\n", error.what());
        return 2;
    }
}
