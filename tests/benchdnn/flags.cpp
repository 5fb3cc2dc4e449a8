// The lists of flags and drivers, and the check of flags that no case reads.
#include "flags.hpp"

#include "driver.hpp"

namespace benchdnn {
namespace {

// Each takes a list of values, and the lists multiply out.
constexpr const char *list_flags =
    "qtag ktag vtag mtag mdt mask_axes causal scale "
    "dir dt sdt ddt bia-dt bia_mask tag stag wtag dtag strides alg mb alpha beta axis flags scales "
    "inplace oflag runtime_dims_masks runtime-dim-mask encoding cross-engine ctx-exe attr-scales "
    "attr-zero-points attr-post-ops attr-scratchpad attr-fpmath attr-deterministic attr-acc-mode "
    "attr-dropout attr-rounding-mode attr-precomputed-reductions attr-algorithms "
    "attr-max-weights-growth attr-padding fill guard threads shares cold-cache stat_tag ss_dt p "
    "eps group";

// The commas in these belong to one value.
constexpr const char *whole_flags = "impl skip-impl global-impl global-skip-impl grouped "
                                    "buffer-prefix";

constexpr const char *onednn_drivers = "brgemm gated_mlp graph rnn sdpa zeropad";

// Only drivers among those take these.
constexpr const char *onednn_driver_flags =
    "activation cfg direction l prop scaling skip-nonlinear t trivial-strides with-peephole "
    "with-projection batch-kind brgemm-attr bs ld case expected-n-partitions in-shapes op-attrs "
    "op-kind tensor-property mask";

struct feature_t {
    const char *flag, *off, *reason; // `off` lists the values that leave the feature out
};

constexpr feature_t missing_features[] = {
    {"attr-dropout", "0", "dropout is not offered"},
    {"attr-precomputed-reductions", "", "precomputed reductions are not offered"},
    {"encoding", ":: :", "sparse tensors are not offered"},
    {"grouped", "", "grouped matrix products are not offered"},
    {"runtime-dim-mask", "0", "only matmul takes run-time sizes"},
    {"cross-engine", "none", "there is no GPU engine"},
    {"buffer-prefix", "", "benchdnn does not read tensors from files"}};

// Whether a field of this flag can be wrong for one descriptor and right for another.
bool depends_on_rank(const std::string &name) { return among(name, "strides axis"); }

// Puts the value into cases that a sweep draws. It is bad if it is at fault in all of them.
void try_on_drawn_cases(const std::string &driver, const std::string &name, const token_t &value) {
    constexpr int cases = 16;
    for (int index = 1;; ++index) {
        case_t probe = draw_case({driver, {}, {}}, 0, index, 1e6);
        probe.flags[name] = value;
        try {
            parse_case(probe, false);
            return;
        } catch (const unsupported_t &) {
            return;
        } catch (const input_error_t &error) {
            if (error.token != "--" + name + "=" + value.text) return;
            if (index == cases) throw;
        }
    }
}

void check_value(const std::string &driver, const std::string &name, const token_t &value) {
    if (!find_driver(driver) || value.text.empty()) return;
    const bool one_for_each_source = among(driver, "sum concat") && among(name, "sdt stag scales");
    if (!one_for_each_source && !depends_on_rank(name))
        return try_on_drawn_cases(driver, name, value);
    for (const std::string &field : split(value.text, ':')) {
        if (one_for_each_source) {
            try_on_drawn_cases(driver, name, {field, value.origin});
        } else if (field.find_first_not_of("0123456789x") != std::string::npos) {
            throw input_error_t({"--" + name + "=" + value.text, value.origin}, "expected numbers");
        }
    }
}

} // namespace

bool is_driver(const std::string &name) { return find_driver(name) || among(name, onednn_drivers); }

bool is_case_flag(const std::string &name) {
    return among(name, list_flags) || among(name, whole_flags) || among(name, onednn_driver_flags);
}

bool is_inert_option(const std::string &name) {
    return among(name, "allow-enum-tags-only attr-same-pd-check canonical check-alg cpu-isa-hints "
                       "ctx-init debug-check-ws execution-mode fast-ref mem-check memory-kind "
                       "mode-modifier num-streams perf-template stream-kind summary");
}

bool survives_reset(const std::string &name) {
    return among(name, "threads fill guard shares cold-cache global-impl global-skip-impl");
}

strings_t values_of(const std::string &name, const std::string &text) {
    return text.empty() || among(name, whole_flags) ? strings_t{text} : split(text, ',');
}

void skip_missing_features(reader_t &in) {
    for (const feature_t &feature : missing_features)
        if (const std::string value = in.flag(feature.flag);
            !value.empty() && !among(value, feature.off))
            throw unsupported_t(feature.reason);
}

void check_unused_flag(const std::string &name, const token_t &value, const strings_t &drivers) {
    for (const std::string &one : values_of(name, value.text))
        for (std::size_t i = 0; i < drivers.size(); ++i) {
            try {
                check_value(drivers[i], name, {one, value.origin});
                break;
            } catch (const input_error_t &) {
                if (i + 1 == drivers.size()) throw;
            }
        }
}

} // namespace benchdnn
