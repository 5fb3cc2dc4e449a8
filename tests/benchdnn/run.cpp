// Loads the libraries, and counts and reports the outcomes of cases.
#include "run.hpp"

#include "instance.hpp"

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <dlfcn.h>
#include <unistd.h>

namespace benchdnn {
namespace {

const library_t &load_onednn() {
#ifdef BENCHDNN_ONEDNN_MODULE
    void *module = dlopen(BENCHDNN_ONEDNN_MODULE, RTLD_NOW | RTLD_LOCAL);
    void *entry = module ? dlsym(module, "benchdnn_library") : nullptr;
    if (!entry) throw std::runtime_error(std::string("cannot load oneDNN: ") + dlerror());
    return *reinterpret_cast<decltype(&benchdnn_library)>(entry)();
#else
    throw std::runtime_error(
        "this build has no oneDNN: run scripts/get-onednn and configure again");
#endif
}

// What to say if the case that is running touches a guard page or otherwise dies.
char last_words[8192];

void report_crash(int signal) {
    [[maybe_unused]] const auto written = write(STDOUT_FILENO, last_words, std::strlen(last_words));
    std::signal(signal, SIG_DFL);
    std::raise(signal);
}

const strings_t &status_names() {
    static const strings_t names =
        split("passed skipped mistrusted unimplemented invalid_arguments failed listed", ' ');
    return names;
}

bool is_failure(status_t status) {
    return status >= status_t::unimplemented && status <= status_t::failed;
}

} // namespace

run_t::run_t(const options_t &chosen, std::string program, dim_t cases)
    : options(chosen), library(chosen.library == "kiln" ? *benchdnn_library() : load_onednn()),
      onednn(chosen.peer == "onednn" ? &load_onednn() : nullptr), program_(std::move(program)) {
    // Before the emulator, which hands on the faults that are not its own.
    for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT})
        std::signal(signal, report_crash);

    for (const auto &isa : options.isas) {
        if (library.select_isa(isa, options.emulate))
            isas_.push_back(isa);
        else if (options.every_isa)
            print("this CPU cannot run " + isa);
        else
            throw std::runtime_error("this CPU cannot run " + isa +
                                     (options.emulate ? "" : "; try --emulate"));
    }
    if (options.isas.empty()) isas_.emplace_back();
    expected_ = cases * dim_t(isas_.size()) * (options.checks() && options.times() ? 2 : 1);

    const std::string isa = library.effective_isa();
    if (onednn && onednn != &library && !onednn->select_isa(isa, false))
        throw std::runtime_error("oneDNN cannot be capped at " + isa);
}

void run_t::select_isa(const std::string &isa) const {
    if (isas_.size() > 1) library.select_isa(isa, options.emulate);
}

std::string run_t::command(const case_t &source, const std::string &isa) const {
    std::string text = shell_word(program_);
    if (options.library != "kiln") text += " --library=" + options.library;
    if (!isa.empty()) text += (options.emulate ? " --emulate=" : " --isa=") + isa;
    if (!options.expect_impl.empty())
        text += " " + shell_word("--expect-impl=" + options.expect_impl);
    return text + " " + source.command();
}

// kiln is held to offer every valid problem, though not to offer Winograd for it.
outcome_t run_t::refused(const refusal_t &refusal, const case_t &source) const {
    if (refusal.kind == refusal_t::invalid_arguments)
        return {status_t::invalid_arguments, refusal.what()};
    if (refusal.kind != refusal_t::unimplemented) return {status_t::failed, refusal.what()};
    if (options.library != "kiln") return {status_t::skipped, "oneDNN has no implementation"};
    if (lower_case(reader_t(source).flag("alg")).find("wino") != std::string::npos)
        return {status_t::skipped, "Winograd is not offered for this problem"};
    return {status_t::unimplemented, refusal.what()};
}

void run_t::attempt(const case_t &source, const std::string &isa,
                    const std::function<outcome_t()> &body) {
    show_progress();
    const std::string again = command(source, isa);
    std::snprintf(last_words, sizeof last_words, "\n%ld:CRASHED\n  %s\n", long(tests_),
                  again.c_str());
    outcome_t outcome;
    try {
        if (options.gpu) throw unsupported_t("there is no GPU engine");
        outcome = body();
    } catch (const unsupported_t &reason) {
        outcome = {status_t::skipped, reason.what()};
    } catch (const refusal_t &refusal) {
        outcome = refused(refusal, source);
    } catch (const std::bad_alloc &) {
        outcome = {status_t::failed, "out of memory"};
    }

    const bool failure = is_failure(outcome.status);
    ++counts_[int(outcome.status)];
    if (failure && outcome.status != status_t::failed) ++counts_[int(status_t::failed)];
    if (outcome.status == status_t::skipped) ++skip_reasons_[outcome.detail];
    if (failure || options.verbose) {
        const std::string name = upper_case(status_names()[int(outcome.status)]);
        print(std::to_string(tests_) + ":" + name + " " + outcome.detail + "\n  " + again);
    }
    ++tests_;
}

void run_t::note_implementation(const problem_t &problem, const std::string &name) {
    const auto is_in_name = [&](const std::string &part) {
        return name.find(part) != std::string::npos;
    };
    if (std::ranges::any_of(problem.unwanted_implementations, is_in_name))
        throw unsupported_t("--skip-impl rules out " + name);
    if (!problem.wanted_implementations.empty() &&
        std::ranges::none_of(problem.wanted_implementations, is_in_name))
        throw unsupported_t("--impl does not name " + name);
    ++implementations_[name];
    const std::string &pattern = options.expect_impl;
    if (!pattern.empty() && !matches(pattern, name))
        throw refusal_t(refusal_t::other,
                        "the implementation is " + name + ", expected " + pattern);
}

void run_t::show_progress() {
    if (seconds_now() - last_progress_ < 0.1 || !isatty(STDERR_FILENO)) return;
    last_progress_ = seconds_now();
    std::fprintf(stderr, "\033[K%ld of %ld\r", long(tests_ + 1), long(expected_));
}

void run_t::print(const std::string &line) const {
    if (isatty(STDERR_FILENO)) std::fputs("\033[K", stderr);
    std::puts(line.c_str());
    std::fflush(stdout);
}

int run_t::finish() const {
    for (const auto &[reason, count] : skip_reasons_)
        print("skipped " + std::to_string(count) + ": " + reason);
    if (options.checks())
        for (const auto &[name, count] : implementations_)
            print("ran " + std::to_string(count) + ": " + name);
    std::string summary = "tests:" + std::to_string(tests_);
    for (std::size_t i = 0; i < counts_.size(); ++i)
        summary += " " + status_names()[i] + ":" + std::to_string(counts_[i]);
    print(summary);
    return counts_[int(status_t::failed)] ? 1 : 0;
}

} // namespace benchdnn
