// Engines, streams, memories, attributes, errors and settings, as release 0.1 had them.
#include <kiln/arguments.hpp>
#include <kiln/attributes.hpp>
#include <kiln/engine.hpp>
#include <kiln/error.hpp>
#include <kiln/flags.hpp>
#include <kiln/format_tag.hpp>
#include <kiln/handle.hpp>
#include <kiln/memory.hpp>
#include <kiln/runtime.hpp>
#include <kiln/threadpool.hpp>
#include <kiln/types.hpp>

#include "expect.hpp"
#include "values.hpp"

using namespace kiln;
using tag = memory::format_tag;
using type = memory::data_type;
using desc = memory::desc;
using dims = memory::dims;

namespace {

const engine cpu(engine::kind::cpu, 0);

struct pool_t : threadpool_interop::threadpool_iface {
    int get_num_threads() const override { return 2; }
    bool get_in_parallel() const override { return false; }
    void parallel_for(int n, const std::function<void(int, int)> &fn) override {
        for (int i = 0; i < n; ++i, ++jobs) fn(i, n);
    }
    uint64_t get_flags() const override { return ASYNCHRONOUS; }
    void wait() override {}
    int jobs = 0;
};

void engines_and_streams() {
    expect(engine::get_count(engine::kind::cpu) == 1 && cpu.get_kind() == engine::kind::cpu);
    expect(!engine() && cpu != engine() && engine().get(true) == nullptr && cpu.get() != nullptr);
    auto flags = (stream::flags::in_order | stream::flags::out_of_order) & ~stream::flags::in_order;
    flags |= flags ^ stream::flags::in_order;
    flags &= stream::flags::out_of_order;
    flags ^= stream::flags::in_order;
    expect(unsigned(flags) == 3 && !stream());
    expect(stream(cpu, flags).wait().get_engine() == stream(cpu).get_engine());

    pool_t pool;
    const stream pooled = threadpool_interop::make_stream(cpu, &pool);
    expect(threadpool_interop::get_threadpool(pooled) == &pool);
    const memory from({{1024, 1024}, type::f32, tag::ab}, cpu),
        to({{1024, 1024}, type::u8, tag::ba}, cpu);
    primitive_attr two;
    two.set_max_threads(2);
    reorder(from, to, two).execute(pooled, from, to);
    expect(pool.jobs > 0);
}

void descriptors() {
    const desc blocked({2, 19, 3, 4}, type::f32, tag::nChw8c), rows({3, 5}, type::bf16, dims{8, 1});
    expect(blocked.get_ndims() == 4 && blocked.get_dims() == dims{2, 19, 3, 4});
    expect(blocked.get_padded_dims()[1] == 24 && blocked.get_padded_offsets() == dims(4));
    expect(blocked.get_strides() == dims{288, 96, 32, 8} && blocked.get_inner_nblks() == 1);
    expect(blocked.get_inner_blks() == dims{8} && blocked.get_inner_idxs() == dims{1});
    expect(blocked.get_size() == 2304 && rows.get_size(0) == 48 && rows != blocked);
    expect(rows.get_data_type() == type::bf16 && rows.get_data_type(1) == type::undef);
    expect(rows.get_format_kind() == memory::format_kind::blocked && rows.get_num_handles() == 1);
    expect(rows.get_nnz() == 0 && rows.get_sparse_encoding() == memory::sparse_encoding::undef);
    const desc box = rows.submemory_desc({1, 2}, {2, 1});
    expect(box.get_submemory_offset() == 17 && box.get_size() == 38);
    expect(blocked.reshape({2, 19, 12}).get_ndims() == 3 && !rows.reshape({4}, true));
    expect(rows.permute_axes({1, 0}).get_strides() == dims{1, 8} && !rows.permute_axes({0}, true));
    expect(!rows.submemory_desc({9, 9}, {0, 0}, true) && !desc({2}, type::u8, tag::ab, true));
    expect(!desc({2, 2}, type::u8, dims{1, 1}, true) && desc().is_zero());
    expect(desc(blocked.get_blob()) == blocked && memory::data_type_size(type::f16) == 2);
    expect(desc({KILN_RUNTIME_DIM_VAL}, type::f32, tag::a).get_size() == KILN_RUNTIME_SIZE_VAL);
}

void memories() {
    const desc list({2}, type::f32, tag::x);
    float values[2] = {};
    const memory later(list, cpu, KILN_MEMORY_NONE), listed(list, cpu, std::vector<void *>{values});
    later.set_data_handle(values);
    later.set_data_handle(values, 0);
    expect(later.get_data_handle() == values && listed.get_data_handle(0) == values);
    expect(later.map_data<float>() == values && later.map_data(0) == values);
    later.unmap_data(values);
    expect(later.get_desc() == list && later.get_engine() == cpu && !memory());
    expect(memory(list, cpu, KILN_MEMORY_ALLOCATE).get_data_handle() != nullptr);
    const memory scalar(desc::host_scalar(type::f32), 2.F);
    scalar.set_host_scalar_value(scalar.get_host_scalar_value<float>() + 1);
    expect(*scalar.map_data<float>() == 3);
}

void chains() {
    const desc operand({1, 4}, type::f32, tag::ab), condition({1, 4}, type::s8, tag::ab);
    post_ops ops;
    ops.append_sum(2, 3, type::s8);
    ops.append_eltwise(algorithm::eltwise_clip, -1, 6);
    ops.append_binary(algorithm::binary_add, operand);
    ops.append_binary(algorithm::binary_select, operand, condition);
    ops.append_prelu(2);
    ops.append_sum();
    primitive_attr attr;
    attr.set_post_ops(ops);
    ops = attr.get_post_ops();
    expect(ops.len() == 6 && ops.kind(2) == primitive::kind::binary);

    float scale = 0, alpha = 0, beta = 0;
    int zero_point = 0, mask = 0;
    type old = type::undef;
    algorithm alg = algorithm::undef;
    desc first, second;
    ops.get_params_sum(5, alpha);
    ops.get_params_sum(5, beta, old);
    expect(alpha == 1 && beta == 1 && old == type::undef);
    ops.get_params_sum(0, scale, zero_point, old);
    expect(scale == 2 && zero_point == 3 && old == type::s8);
    ops.get_params_eltwise(1, alg, alpha, beta);
    expect(alg == algorithm::eltwise_clip && alpha == -1 && beta == 6);
    ops.get_params_binary(2, alg, first);
    expect(alg == algorithm::binary_add && first == operand);
    ops.get_params_binary(3, alg, first, second);
    ops.get_params_prelu(4, mask);
    expect(second == condition && mask == 2);
}

void attributes() {
    primitive_attr attr;
    attr.set_scales_mask(KILN_ARG_SRC, 0);
    attr.set_scales(KILN_ARG_WEIGHTS, 1, {});
    attr.set_scales(KILN_ARG_WEIGHTS, 0, {}, type::f32, true, quantization_mode::static_sazp);
    attr.set_host_scale(KILN_ARG_DST);
    attr.set_zero_points_mask(KILN_ARG_SRC, 0);
    attr.set_zero_points(KILN_ARG_WEIGHTS, 0, {}, type::s32, false);
    attr.set_host_zero_point(KILN_ARG_DST);
    attr.set_scratchpad_mode(scratchpad_mode::user);
    attr.set_max_threads(3);
    attr.set_fpmath_mode(fpmath_mode::f16);
    expect(attr.get_fpmath_mode() == fpmath_mode::f16 && attr.get_max_threads() == 3);
    attr.set_fpmath_mode(fpmath_mode::any, true);
    attr.set_accumulation_mode(accumulation_mode::relaxed);
    attr.set_deterministic(true);
    attr.set_rounding_mode(KILN_ARG_DST, rounding_mode::environment);

    fpmath_mode mode{};
    bool to_int = false, offset = true, host_scalars = true;
    type seed = type::s32;
    desc dropout;
    attr.get_fpmath_mode(mode, to_int);
    attr.get_dropout(dropout);
    attr.get_dropout(dropout, seed, offset, host_scalars);
    expect(mode == fpmath_mode::any && to_int && dropout.is_zero() && !offset && !host_scalars);
    expect(attr.get_scratchpad_mode() == scratchpad_mode::user && attr.get_deterministic());
    expect(attr.get_accumulation_mode() == accumulation_mode::relaxed);
    expect(attr.get_rounding_mode(KILN_ARG_DST) == rounding_mode::environment);
}

void errors() {
    const error made(status::unimplemented, "why");
    const std::runtime_error &base = made;
    expect(made.status == status::unimplemented && std::string(made.message) == base.what());
    status caught = status::success;
    try {
        memory().get_desc();
    } catch (const error &refusal) {
        caught = refusal.status;
    }
    expect(caught == status::invalid_arguments);
}

void settings() {
    expect(set_max_cpu_isa(cpu_isa::sse41) == status::success);
    expect(get_effective_cpu_isa() == cpu_isa::sse41);
    set_kernel_cache_capacity(1000);
    set_primitive_cache_capacity(7);
    expect(get_kernel_cache_capacity() == 1000 && get_primitive_cache_capacity() == 7);
    expect(set_cpu_isa_hints(cpu_isa_hints::prefer_ymm) == status::success);
    expect(get_cpu_isa_hints() == cpu_isa_hints::prefer_ymm);
    expect(set_default_fpmath_mode(fpmath_mode::tf32) == status::success);
    expect(get_default_fpmath_mode() == fpmath_mode::tf32 && set_verbose(0) == status::success);
    const auto [major, minor, patch] = *version();
    expect(major == 0 && minor >= 1 && patch >= 0 && sizeof(version_t) == 12);
}

} // namespace

int main() {
    engines_and_streams();
    descriptors();
    memories();
    chains();
    attributes();
    errors();
    settings();
}
