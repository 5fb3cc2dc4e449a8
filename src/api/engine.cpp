// Engines and streams.
#include <dlfcn.h>

#include "api/state.hpp"

namespace kiln {

using namespace impl;

namespace {

// OpenMP's idle threads, the kernel cache and the idle scratch all outlive a call. Unloading would
// crash the first and leak the rest, so the file that holds kiln stays loaded: libkiln, or a plugin
// that links it statically.
[[gnu::constructor]] void stay_loaded() {
    Dl_info self{};
    if (dladdr(reinterpret_cast<void *>(&stay_loaded), &self) == 0) return;
    // This fails for the main program, which is never unloaded; the host must not see that error.
    if (dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE) == nullptr) dlerror();
}

} // namespace

void detail::throw_empty_handle() {
    fail(status::invalid_arguments,
         "a handle is empty: it was default-constructed, or its creation failed under allow_empty");
}

engine::engine(kind akind, size_t index) {
    require(akind == kind::cpu, "the engine's kind must be cpu: kiln has no other");
    require(index == 0, "the engine's index must be 0, but is ", index);
    reset(std::make_shared<engine_state_t>());
}

size_t engine::get_count(kind akind) { return akind == kind::cpu ? 1 : 0; }

engine::kind engine::get_kind() const {
    get();
    return kind::cpu;
}

stream::stream(const engine &aengine, flags /*aflags*/) {
    require(bool(aengine), "a stream needs an engine, but was given an empty handle");
    reset(std::make_shared<stream_state_t>(stream_state_t{aengine}));
}

engine stream::get_engine() const { return get()->owner; }

stream &stream::wait() { return *this; }

stream threadpool_interop::make_stream(const engine &aengine, threadpool_iface *threadpool) {
    stream result(aengine);
    *result.get() = {aengine, false, threadpool};
    return result;
}

threadpool_interop::threadpool_iface *threadpool_interop::get_threadpool(const stream &astream) {
    return astream.get()->pool;
}

} // namespace kiln
