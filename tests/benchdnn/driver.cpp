// The list of drivers, and the flags that all of them take.
#include "driver.hpp"

#include "flags.hpp"
#include "limits.hpp"

#include <cmath>
#include <unistd.h>

namespace benchdnn {
namespace {

double scale_of(const problem_t &p, const std::string &tensor) {
    const tensor_t *scales = p.find("scales." + tensor);
    return scales ? scales->range.high : 1;
}

// Without scales to match, full-range products would saturate nearly every narrow output, and
// hide most errors. Such a problem gets small integers around its zero points.
void keep_outputs_in_range(problem_t &p) {
    if (!p.find("wei") || !is_integer(p.at("src").type)) return;
    const type_t type = p.at("dst").type;
    const double spread = 1e4 * std::sqrt(double(p.terms)) * scale_of(p, "src") *
                          scale_of(p, "wei") / scale_of(p, "dst");
    if (!(size_of(type) == 1 && spread > 2e3) && !(type == type_t::f16 && spread > 2e5)) return;
    for (const std::string name : {"src", "wei"}) {
        range_t &range = p.at(name).range;
        const tensor_t *zero = p.find("zero_points." + name);
        const double middle = zero ? std::round((zero->range.low + zero->range.high) / 2) : 0;
        const double low = std::fmin(std::fmax(middle - 2, range.low), range.high - 4);
        range = {low, low + 4};
    }
}

void apply_fill(problem_t &p, const std::string &fill, bool timed) {
    choice(fill, "full extreme bell ends nonfinite");
    if (fill == "nonfinite") {
        if (p.driver != "pool" || is_integer(p.at("src").type) || !p.post_ops.empty())
            throw unsupported_t("--fill=nonfinite is for pooling of floats, without post-ops");
        p.at("src").range.fill = fill_t::nonfinite;
    }
    if (fill == "full" && !timed) keep_outputs_in_range(p);
    for (auto &tensor : p.tensors) {
        if (tensor.name != "src" && tensor.name != "wei") continue;
        range_t &range = tensor.range;
        if (among(fill, "bell ends") && tensor.name == "wei") range.fill = fill_t::bell;
        // Under the largest activations, any pair of weights that can saturate a 16-bit sum does.
        if (fill == "ends" && tensor.name == "src") range.fill = fill_t::ends;
        if (fill != "extreme" || size_of(tensor.type) != 1) continue;
        if (!p.find("wei"))
            range.fill = fill_t::ends;
        else
            range.low = range.high = tensor.type == type_t::u8 ? 255 : -128;
    }
}

void parse_modes(reader_t &in, problem_t &p) {
    p.user_scratchpad = choice(lower_case(in.flag("attr-scratchpad", p.timed ? "library" : "user")),
                               "library user");
    p.deterministic = to_bool(in.flag("attr-deterministic", "false"));
    p.fpmath = split(lower_case(in.flag("attr-fpmath", "strict")), ':')[0];
    choice(p.fpmath, "strict bf16 f16 tf32 any");
    p.accumulation = lower_case(in.flag("attr-acc-mode", "strict"));
    choice(p.accumulation, accumulation_names);
    p.algorithms = lower_case(in.flag("attr-algorithms"));
    if (!p.algorithms.empty()) choice(p.algorithms, "direct fast");
    if (const std::string growth = in.flag("attr-max-weights-growth"); !growth.empty()) {
        p.max_weights_growth = to_float(growth);
        if (!(p.max_weights_growth >= 1)) reject("a number of at least 1", growth);
    }
    for (const std::string &entry : split(lower_case(in.flag("attr-rounding-mode")), '+')) {
        const strings_t fields = split(entry, ':');
        if (fields.size() < 2) reject("ARG:MODE", entry);
        if (choice(fields[1], "environment stochastic"))
            throw unsupported_t("stochastic rounding is not offered");
    }
}

cold_t to_cold(const std::string &text) {
    const std::string mode = split(text, '+')[0];
    if (choice(mode, "none wei all custom") == 3 || text.starts_with(mode + "+tlb"))
        throw unsupported_t("--cold-cache is offered as none, wei or all, with a warm TLB");
    return cold_t(choice(text, "none wei all"));
}

strings_t parse_names(reader_t &in, const std::string &flag) {
    std::string text = in.flag(flag) + "," + in.flag("global-" + flag);
    std::erase(text, '\'');
    strings_t names = split(text, ',');
    std::erase(names, "");
    return names;
}

void parse_shared_flags(reader_t &in, problem_t &p, bool timed) {
    p.timed = timed;
    apply_fill(p, in.flag("fill", "full"), timed);
    const std::string team = split(in.flag("ctx-exe", "auto"), ':')[0];
    p.threads = int(to_integer(in.flag("threads", team == "auto" ? "0" : team), 0, 1024));
    p.shares = int(to_integer(in.flag("shares", "0"), 0, 1024));
    if (p.shares && p.direction > direction_t::training)
        throw unsupported_t("only forward primitives run in shares");
    p.guard = guard_t(choice(in.flag("guard", timed ? "none" : "after"), "after before odd none"));
    p.cold = to_cold(in.flag("cold-cache", "none"));
    p.wanted_implementations = parse_names(in, "impl");
    p.unwanted_implementations = parse_names(in, "skip-impl");
    parse_modes(in, p);
}

// Values, offsets and intervals come to several times the size of the tensors themselves.
void require_memory(const problem_t &p) {
    double bytes = 0;
    for (const tensor_t &tensor : p.tensors)
        bytes += (is_sampled(p, tensor) ? 16 : 48) * double(volume(tensor.dims));
    static const double installed = double(sysconf(_SC_PHYS_PAGES)) * double(sysconf(_SC_PAGESIZE));
    if (bytes > installed)
        throw unsupported_t("the harness needs more memory than this machine has");
}

} // namespace

const driver_t *find_driver(const std::string &name) {
    for (const driver_t *driver :
         {&conv_driver,      &deconv_driver,    &matmul_driver,  &ip_driver,
          &attention_driver, &reorder_driver,   &eltwise_driver, &binary_driver,
          &sum_driver,       &concat_driver,    &pool_driver,    &resampling_driver,
          &bnorm_driver,     &softmax_driver,   &lnorm_driver,   &gnorm_driver,
          &lrn_driver,       &reduction_driver, &prelu_driver,   &shuffle_driver})
        if (name == driver->name) return driver;
    return nullptr;
}

problem_t parse_case(const case_t &source, bool timed) {
    reader_t in(source);
    problem_t problem;
    problem.driver = source.driver;
    try {
        if (!find_driver(source.driver))
            throw unsupported_t("--" + source.driver + " is not offered");
        skip_missing_features(in);
        in.descriptor();
        find_driver(source.driver)->parse(in, problem);
        parse_shared_flags(in, problem, timed);
        in.reject_unread_flags();
    } catch (const std::invalid_argument &error) {
        throw input_error_t(in.latest(), error.what());
    }
    require_offered(problem);
    require_memory(problem);
    return problem;
}

case_t draw_case(case_t pinned, std::uint64_t seed, std::uint64_t index, double budget) {
    // An empty attribute pins its absence; any other empty flag is left to the sweep.
    std::erase_if(pinned.flags, [](const auto &flag) {
        return flag.second.text.empty() && !flag.first.starts_with("attr-");
    });
    sweep_t sweep(pinned, mix(mix(seed) + index), budget);
    pinned.descriptor.origin = token_t::drawn;
    if (!find_driver(pinned.driver))
        throw input_error_t({"--" + pinned.driver, "--sweep"}, "this primitive is not offered");
    try {
        find_driver(pinned.driver)->draw(sweep);
    } catch (const std::invalid_argument &error) {
        throw input_error_t({"--sweep", "a pinned flag"}, error.what());
    }
    sweep.flag("threads", sweep.word("1 1 1 2 2 2 3 7"));
    if (sweep.chance(0.4)) sweep.flag("guard", sweep.word("before odd"));
    if (sweep.chance(0.2)) sweep.flag("attr-scratchpad", "library");
    return pinned;
}

} // namespace benchdnn
