// Engines, streams and settings in C.
#include "c_api/boundary.hpp"
#include "common/runtime/team.hpp"

using namespace kiln;
using namespace kiln::impl;

extern "C" {

const char *dnnl_get_last_error_message() { return last_failure(); }

const dnnl_version_t *dnnl_version() {
    static constexpr dnnl_version_t followed{DNNL_VERSION_MAJOR, DNNL_VERSION_MINOR,
                                             DNNL_VERSION_PATCH, "kiln " KILN_VERSION_TEXT,
                                             DNNL_CPU_RUNTIME,   DNNL_GPU_RUNTIME};
    return &followed;
}

size_t dnnl_engine_get_count(dnnl_engine_kind_t kind) {
    return engine::get_count(engine::kind(kind));
}

dnnl_status_t dnnl_engine_create(dnnl_engine_t *engine, dnnl_engine_kind_t kind, size_t index) {
    return status_of([&] { give(engine, *kiln::engine(kiln::engine::kind(kind), index).get()); });
}

dnnl_status_t dnnl_engine_get_kind(dnnl_engine_t engine, dnnl_engine_kind_t *kind) {
    return status_of([&] { given(kind, "kind") = convert_to_c(engine_of(engine).get_kind()); });
}

dnnl_status_t dnnl_engine_destroy(dnnl_engine_t engine) { return destroyed(engine); }

dnnl_status_t dnnl_stream_create(dnnl_stream_t *stream, dnnl_engine_t engine, unsigned flags) {
    return status_of(
        [&] { give(stream, *kiln::stream(engine_of(engine), kiln::stream::flags(flags)).get()); });
}

dnnl_status_t dnnl_stream_get_engine(const_dnnl_stream_t stream, dnnl_engine_t *engine) {
    return status_of([&] { given(engine, "engine") = given(stream, "stream").owner.get(); });
}

dnnl_status_t dnnl_stream_wait(dnnl_stream_t stream) {
    return status_of([&] { given(stream, "stream"); });
}

dnnl_status_t dnnl_stream_destroy(dnnl_stream_t stream) { return destroyed(stream); }

dnnl_status_t dnnl_set_verbose(int level) {
    return status_of([&] {
        require(set_verbose(level) == status::success, "level must not be negative, but is ",
                level);
    });
}

dnnl_status_t dnnl_set_max_cpu_isa(dnnl_cpu_isa_t isa) {
    return status_of([&] { set_max_cpu_isa(cpu_isa(isa)); });
}

dnnl_cpu_isa_t dnnl_get_effective_cpu_isa() {
    return value_or(dnnl_cpu_isa_default, [] { return dnnl_cpu_isa_t(get_effective_cpu_isa()); });
}

dnnl_status_t dnnl_set_cpu_isa_hints(dnnl_cpu_isa_hints_t hints) {
    return status_of([&] { set_cpu_isa_hints(up_to(cpu_isa_hints::prefer_ymm, hints, "hints")); });
}

dnnl_cpu_isa_hints_t dnnl_get_cpu_isa_hints() { return dnnl_cpu_isa_hints_t(get_cpu_isa_hints()); }

dnnl_status_t dnnl_set_default_fpmath_mode(dnnl_fpmath_mode_t mode) {
    return status_of([&] { set_default_fpmath_mode(up_to(fpmath_mode::tf32, mode, "mode")); });
}

dnnl_status_t dnnl_get_default_fpmath_mode(dnnl_fpmath_mode_t *mode) {
    return status_of([&] { given(mode, "mode") = convert_to_c(get_default_fpmath_mode()); });
}

dnnl_status_t dnnl_set_primitive_cache_capacity(int capacity) {
    return status_of([&] { set_primitive_cache_capacity(capacity); });
}

dnnl_status_t dnnl_get_primitive_cache_capacity(int *capacity) {
    return status_of([&] { given(capacity, "capacity") = get_primitive_cache_capacity(); });
}

dnnl_status_t dnnl_set_kernel_cache_capacity(size_t bytes) {
    return status_of([&] { set_kernel_cache_capacity(bytes); });
}

dnnl_status_t dnnl_get_kernel_cache_capacity(size_t *bytes) {
    return status_of([&] { given(bytes, "bytes") = get_kernel_cache_capacity(); });
}

dnnl_status_t dnnl_set_jit_dump(int enable) {
    return status_of([&] { supported(enable == 0, "only KILN_JIT_DUMP=1 switches dumps on"); });
}

dnnl_status_t dnnl_set_jit_profiling_flags(unsigned flags) {
    return status_of([&] {
        supported(flags == DNNL_JIT_PROFILE_NONE, "only KILN_JIT_PROFILE=1 switches profiling on");
    });
}

dnnl_status_t dnnl_threadpool_interop_stream_create(dnnl_stream_t *stream, dnnl_engine_t engine,
                                                    void *threadpool) {
    return status_of([&] {
        auto *const pool = static_cast<threadpool_interop::threadpool_iface *>(threadpool);
        give(stream, *threadpool_interop::make_stream(engine_of(engine), pool).get());
    });
}

dnnl_status_t dnnl_threadpool_interop_stream_get_threadpool(dnnl_stream_t stream,
                                                            void **threadpool) {
    return status_of([&] { given(threadpool, "threadpool") = given(stream, "stream").pool; });
}

dnnl_status_t dnnl_threadpool_interop_set_max_concurrency(int threads) {
    return status_of([&] {
        primitive_attr().set_max_threads(threads); // checks the number
        max_concurrency = threads;
    });
}

dnnl_status_t dnnl_threadpool_interop_get_max_concurrency(int *threads) {
    return status_of([&] {
        given(threads, "threads") = max_concurrency > 0 ? max_concurrency : openmp_threads();
    });
}

} // extern "C"
