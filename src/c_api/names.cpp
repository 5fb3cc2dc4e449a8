// The names of enumerators in C.
#include <mutex>
#include <set>

#include "c_api/boundary.hpp"

using namespace kiln;
using namespace kiln::impl;

namespace {

const char *word_at(int index, std::initializer_list<const char *> words, const char *otherwise) {
    return size_t(index) < words.size() ? words.begin()[index] : otherwise;
}

// A copy that lasts for good.
const char *kept(std::string_view name) {
    static std::mutex mutex;
    static auto *const names = new std::set<std::string>;
    const std::lock_guard lock(mutex);
    return names->emplace(name).first->c_str();
}

// Messages call a value that has no name by `prefix` and its number.
template <typename name_t>
const char *known(name_t name, const char *prefix, int value, const char *otherwise) {
    return value_or(otherwise, [&] {
        return text(name) == text(prefix, value) ? otherwise : kept(text(name));
    });
}

} // namespace

extern "C" {

const char *dnnl_status2str(dnnl_status_t value) {
    return word_at(int(value),
                   {"success", "out_of_memory", "invalid_arguments", "unimplemented",
                    "last_impl_reached", "runtime_error", "not_required"},
                   "unknown status");
}

const char *dnnl_dt2str(dnnl_data_type_t value) {
    return word_at(value,
                   {"undef", "f16", "bf16", "f32", "s32", "s8", "u8", "f64", "boolean", "f8_e5m2",
                    "f8_e4m3", "s4", "u4", "e8m0", "f4_e2m1", "f4_e3m0", "s64"},
                   "unknown dt");
}

const char *dnnl_fmt_kind2str(dnnl_format_kind_t value) {
    return word_at(value, {"undef", "any", "blocked", "opaque", "sparse", "host_scalar"},
                   "unknown fmt_kind");
}

const char *dnnl_fmt_tag2str(dnnl_format_tag_t value) {
    if (value < dnnl_a || value >= dnnl_format_tag_last)
        return word_at(value, {"undef", "any"}, "unknown fmt_tag");
    return value_or("", [&] { return kept(spelling_of(value)); });
}

const char *dnnl_sparse_encoding2str(dnnl_sparse_encoding_t value) {
    return word_at(value, {"undef", "csr", "packed", "coo"}, "unknown sparse_encoding");
}

const char *dnnl_engine_kind2str(dnnl_engine_kind_t value) {
    return word_at(value, {"any", "cpu", "gpu"}, "unknown engine_kind");
}

const char *dnnl_prop_kind2str(dnnl_prop_kind_t value) {
    return known(direction_name_t{prop_kind(value)}, "", value, "unknown prop_kind");
}

const char *dnnl_alg_kind2str(dnnl_alg_kind_t value) {
    return known(algorithm_name_t{algorithm(value)}, "algorithm ", value, "unknown alg_kind");
}

const char *dnnl_prim_kind2str(dnnl_primitive_kind_t value) {
    if (value == dnnl_attention) return "attention";
    return word_at(value,
                   {"undef",
                    "reorder",
                    "shuffle",
                    "concat",
                    "sum",
                    "convolution",
                    "deconvolution",
                    "eltwise",
                    "lrn",
                    "batch_normalization",
                    "inner_product",
                    "rnn",
                    "gemm",
                    "binary",
                    "matmul",
                    "resampling",
                    "pooling",
                    "reduction",
                    "prelu",
                    "softmax",
                    "layer_normalization",
                    "group_normalization"},
                   "unknown prim_kind");
}

const char *dnnl_scratchpad_mode2str(dnnl_scratchpad_mode_t value) {
    return word_at(value, {"library", "user"}, "unknown scratchpad_mode");
}

const char *dnnl_fpmath_mode2str(dnnl_fpmath_mode_t value) {
    return word_at(value, {"strict", "bf16", "f16", "any", "tf32"}, "unknown fpmath_mode");
}

const char *dnnl_accumulation_mode2str(dnnl_accumulation_mode_t value) {
    return word_at(value, {"strict", "relaxed", "any", "s32", "f32", "f16"},
                   "unknown accumulation_mode");
}

const char *dnnl_rounding_mode2str(dnnl_rounding_mode_t value) {
    return word_at(value, {"environment", "stochastic"}, "unknown rounding_mode");
}

const char *dnnl_quantization_mode2str(dnnl_quantization_mode_t value) {
    return word_at(value, {"undef", "static_sazp", "dynamic_mx", "dynamic_fp"},
                   "unknown quantization_mode");
}

const char *dnnl_cpu_isa_hints2str(dnnl_cpu_isa_hints_t value) {
    return word_at(value, {"cpu_isa_no_hints", "cpu_isa_prefer_ymm"}, "unknown cpu_isa_hints");
}

const char *dnnl_cpu_isa2str(dnnl_cpu_isa_t value) {
    switch (value) {
    case dnnl_cpu_isa_default: return "cpu_isa_default";
    case dnnl_cpu_isa_sse41: return "cpu_isa_sse41";
    case dnnl_cpu_isa_avx: return "cpu_isa_avx";
    case dnnl_cpu_isa_avx2: return "cpu_isa_avx2";
    case dnnl_cpu_isa_avx2_vnni: return "cpu_isa_avx2_vnni";
    case dnnl_cpu_isa_avx2_vnni_2: return "cpu_isa_avx2_vnni_2";
    case dnnl_cpu_isa_avx512_core: return "cpu_isa_avx512_core";
    case dnnl_cpu_isa_avx512_core_vnni: return "cpu_isa_avx512_core_vnni";
    case dnnl_cpu_isa_avx512_core_bf16: return "cpu_isa_avx512_core_bf16";
    case dnnl_cpu_isa_avx10_1_512: return "cpu_isa_avx10_1_512";
    case dnnl_cpu_isa_avx10_1_512_amx: return "cpu_isa_avx10_1_512_amx";
    case dnnl_cpu_isa_avx10_1_512_amx_fp16: return "cpu_isa_avx10_1_512_amx_fp16";
    case dnnl_cpu_isa_avx10_2: return "cpu_isa_avx10_2";
    case dnnl_cpu_isa_avx10_2_amx_2: return "cpu_isa_avx10_2_amx_2";
    }
    return "unknown cpu_isa";
}

const char *dnnl_runtime2str(unsigned value) {
    switch (value) {
    case DNNL_RUNTIME_NONE: return "none";
    case DNNL_RUNTIME_SEQ: return "sequential";
    case DNNL_RUNTIME_OMP: return "OpenMP";
    case DNNL_RUNTIME_TBB: return "TBB";
    case DNNL_RUNTIME_THREADPOOL: return "threadpool";
    case DNNL_RUNTIME_OCL: return "OpenCL";
    case DNNL_RUNTIME_SYCL: return "DPC++";
    case DNNL_RUNTIME_ZE: return "Level Zero";
    default: return "unknown";
    }
}

} // extern "C"
