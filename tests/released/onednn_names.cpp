// The names that kiln::dnnl gave to oneDNN programs in release 0.1.
#include <dnnl.hpp>
#include <dnnl_config.h>
#include <dnnl_debug.h>
#include <dnnl_threadpool.hpp>
#include <dnnl_threadpool_iface.hpp>
#include <dnnl_types.h>
#include <oneapi/dnnl/dnnl.hpp>
#include <oneapi/dnnl/dnnl_config.h>
#include <oneapi/dnnl/dnnl_debug.h>
#include <oneapi/dnnl/dnnl_threadpool.hpp>
#include <oneapi/dnnl/dnnl_threadpool_iface.hpp>
#include <oneapi/dnnl/dnnl_types.h>

#include "expect.hpp"
#include "values.hpp"

#if DNNL_CPU_RUNTIME != DNNL_RUNTIME_OMP || DNNL_CPU_THREADING_RUNTIME != DNNL_RUNTIME_OMP ||      \
    DNNL_GPU_RUNTIME != DNNL_RUNTIME_NONE
#error "The runtimes have changed."
#endif

// clang-format off
static_assert(1042766207U == digest({
    DNNL_ARG_SRC, DNNL_ARG_SRC_0, DNNL_ARG_SRC_1, DNNL_ARG_SRC_2, DNNL_ARG_DST, DNNL_ARG_DST_0,
    DNNL_ARG_FROM, DNNL_ARG_TO, DNNL_ARG_WEIGHTS, DNNL_ARG_WEIGHTS_0, DNNL_ARG_BIAS, DNNL_ARG_MEAN,
    DNNL_ARG_VARIANCE, DNNL_ARG_SCALE, DNNL_ARG_SHIFT, DNNL_ARG_WORKSPACE, DNNL_ARG_SCRATCHPAD,
    DNNL_ARG_DIFF_SRC, DNNL_ARG_DIFF_SRC_0, DNNL_ARG_DIFF_DST, DNNL_ARG_DIFF_DST_0,
    DNNL_ARG_DIFF_WEIGHTS, DNNL_ARG_DIFF_WEIGHTS_0, DNNL_ARG_DIFF_BIAS, DNNL_ARG_MULTIPLE_SRC,
    DNNL_ARG_ATTR_SCALES, DNNL_ARG_ATTR_ZERO_POINTS, DNNL_ARG_ATTR_MULTIPLE_POST_OP_BASE}));
// clang-format on
static_assert(DNNL_ARG_ATTR_MULTIPLE_POST_OP(0) == 32768 && DNNL_MAX_NDIMS == 12);
static_assert(DNNL_RUNTIME_DIM_VAL == INT64_MIN && DNNL_RUNTIME_SIZE_VAL == size_t(1) << 63);
static_assert(DNNL_VERSION_MAJOR == 3 && DNNL_VERSION_MINOR >= 13 && DNNL_VERSION_PATCH >= 0);
static_assert((DNNL_RUNTIME_SEQ | DNNL_RUNTIME_TBB | DNNL_RUNTIME_THREADPOOL | DNNL_RUNTIME_OCL |
               DNNL_RUNTIME_SYCL | DNNL_RUNTIME_ZE) == 1805 &&
              DNNL_RUNTIME_DPCPP == 512);
static_assert(std::is_same_v<dnnl_status_t, kiln::status>);
static_assert(std::is_same_v<oneapi::dnnl::memory, kiln::memory>);
static_assert(std::is_same_v<dnnl_dims_t, int64_t[12]> && std::is_same_v<dnnl_dim_t, int64_t>);

namespace {

int number_of(dnnl::status status) {
    switch (status) {
    case dnnl_success: return 0;
    case dnnl_out_of_memory: return 1;
    case dnnl_invalid_arguments: return 2;
    case dnnl_unimplemented: return 3;
    case dnnl_last_impl_reached: return 4;
    case dnnl_runtime_error: return 5;
    case dnnl_not_required: return 6;
    }
    return -1;
}

} // namespace

int main() {
    using namespace dnnl;
    const engine cpu(engine::kind::cpu, 0);
    const memory::desc list({4}, memory::data_type::f32, memory::format_tag::x);
    expect(memory(list, cpu, DNNL_MEMORY_NONE).get_data_handle() == nullptr);
    expect(memory(list, cpu, DNNL_MEMORY_ALLOCATE).get_data_handle() != nullptr);

    const reorder::primitive_desc pd(cpu, list, cpu, list);
    dnnl_primitive_desc_t raw = pd.get();
    const primitive copy(raw);
    const_dnnl_primitive_desc_t again = copy.get_primitive_desc();
    raw = again;
    expect(reorder::primitive_desc(raw).src_desc() == list);

    dnnl_status_t status = dnnl_success;
    try {
        engine(engine::kind::cpu, 1).get_kind();
    } catch (const error &refusal) {
        status = refusal.status;
    }
    expect(number_of(status) == 2 && std::string(dnnl_status2str(status)) == "invalid_arguments");
}
