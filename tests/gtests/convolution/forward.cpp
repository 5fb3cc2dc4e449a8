// Runs convolutions through the public API.
#include "convolution/forward.hpp"

#include <cstring>

#include "cpu/x64/machine/cpu_isa.hpp"
#include "emulator/emulator.hpp"

namespace kiln::test {
namespace {

using tag = memory::format_tag;

const engine &cpu() {
    static const engine one(engine::kind::cpu, 0);
    return one;
}

memory around(const values_t &values, const memory::desc &like) {
    return {{like.get_dims(), f32, memory::dims{}}, cpu(), const_cast<float *>(values.data())};
}

memory copied(const memory &from, const memory &to) {
    reorder(from, to).execute(stream(cpu()), from, to);
    return to;
}

memory poisoned(const memory::desc &desc) {
    memory filled(desc, cpu());
    if (desc.get_size() > 0) std::memset(filled.get_data_handle(), 0xff, desc.get_size());
    return filled;
}

struct pool_in_turn_t : threadpool_interop::threadpool_iface {
    explicit pool_in_turn_t(const forward_t &layer) : layer(layer) {}

    int get_num_threads() const override { return layer.threads; }
    bool get_in_parallel() const override { return false; }
    uint64_t get_flags() const override { return 0; }
    void parallel_for(int n, const std::function<void(int, int)> &fn) override {
        layer.most_jobs = std::max(layer.most_jobs, n);
        for (int i = n - 1; i >= 0; --i) fn(i, n);
    }

    const forward_t &layer;
};

} // namespace

memory::dim forward_t::out_size() const {
    const memory::dim extent = (kernel - 1) * dilation + 1;
    if (is_transposed()) return (size - 1) * stride + extent - 2 * padding;
    return (size + 2 * padding - extent) / stride + 1;
}

primitive_desc forward_t::describe() const {
    const auto high = [&](memory::dim side, memory::dim of_line = 1) {
        return is_line ? of_line : side;
    };
    const memory::desc input({mb, groups * ic, high(size), size}, src, tag::any);
    const memory::desc filters =
        packed.value_or(memory::desc({groups, oc, ic, high(kernel), kernel}, weights, tag::any));
    const memory::desc output({mb, groups * oc, high(out_size()), out_size()}, dst, tag::any);
    const memory::dims strides{high(stride), stride}, pads{high(padding, 0), padding},
        gaps(2, dilation - 1);
    primitive_attr attr;
    attr.set_max_threads(threads);
    attr.set_algorithms(choice);
    attr.set_max_weights_growth(most_growth);
    attr.set_fpmath_mode(fpmath);
    attr.set_scratchpad_mode(scratchpad_mode::user);
    if (has_zero_point) attr.set_zero_points_mask(KILN_ARG_SRC, 0);
    constexpr auto inference = prop_kind::forward_inference;
    if (is_transposed())
        return deconvolution_forward::primitive_desc(cpu(), inference, alg, input, filters, output,
                                                     strides, gaps, pads, pads, attr);
    return convolution_forward::primitive_desc(cpu(), inference, alg, input, filters, output,
                                               strides, gaps, pads, pads, attr);
}

memory forward_t::pack(const values_t &values) const {
    const memory::desc desc = describe().weights_desc();
    return copied(around(values, desc), poisoned(desc));
}

values_t forward_t::run(const values_t &input, const memory &filters, int32_t zero_point) const {
    const primitive_desc pd = describe();
    const memory output = poisoned(pd.dst_desc());
    pool_in_turn_t pool(*this);
    primitive(pd).execute(
        runs_jobs_in_turn ? threadpool_interop::make_stream(cpu(), &pool) : stream(cpu()),
        {{KILN_ARG_SRC, copied(around(input, pd.src_desc()), poisoned(pd.src_desc()))},
         {KILN_ARG_WEIGHTS, filters},
         {KILN_ARG_DST, output},
         {KILN_ARG_ATTR_ZERO_POINTS | KILN_ARG_SRC, memory({{1}, s32, tag::a}, cpu(), &zero_point)},
         {KILN_ARG_SCRATCHPAD, poisoned(pd.scratchpad_desc())}});
    values_t values(mb * groups * oc * area(out_size()));
    copied(output, around(values, pd.dst_desc()));
    return values;
}

values_t forward_t::naive(const values_t &input, const values_t &values, int32_t zero_point) const {
    const memory::dim out = out_size(), taps = area(kernel);
    const auto input_of = [&](memory::dim at, memory::dim tap) -> memory::dim {
        const memory::dim reach = is_transposed() ? at + padding - tap * dilation
                                                  : at * stride - padding + tap * dilation;
        if (reach < 0 || (is_transposed() && reach % stride != 0)) return size;
        return is_transposed() ? reach / stride : reach;
    };
    values_t result(mb * groups * oc * area(out));
    for (memory::dim i = 0; i < std::ssize(result); ++i) {
        const memory::dim plane = i / area(out);
        double sum = 0;
        for (memory::dim tap = 0; tap < taps; ++tap) {
            const memory::dim h = is_line ? 0 : input_of(i / out % out, tap / kernel);
            const memory::dim w = input_of(i % out, tap % kernel);
            for (memory::dim c = 0; c < ic && h < size && w < size; ++c)
                sum += (double(input[(plane / oc * ic + c) * area(size) + h * size + w]) -
                        zero_point) *
                       values[(plane % (groups * oc) * ic + c) * taps + tap];
        }
        result[i] = float(sum);
    }
    return result;
}

std::ostream &operator<<(std::ostream &out, const forward_t &l) {
    return out << "g" << l.groups << "mb" << l.mb << "ic" << l.groups * l.ic << "ih" << l.size
               << "oc" << l.groups * l.oc << "kh" << l.kernel << "sh" << l.stride << "ph"
               << l.padding << "dh" << l.dilation - 1 << (l.is_line ? " as a line" : "") << " on "
               << l.threads << " threads, " << l.describe().impl_info_str();
}

bool convolution::traps(memory::data_type type) {
    const cpu_isa isa = GetParam();
    const bool uses_dot =
        type == bf16 ? impl::x64::has_bf16(isa) : type != f32 && impl::x64::has_vnni(isa);
    return uses_dot &&
           !emulator::is_native(impl::x64::has_amx(isa) ? cpu_isa::avx512_core_bf16 : isa);
}

values_t convolution::draw(memory::dim count, float low, float high) {
    values_t values(count);
    for (float &value : values) value = std::uniform_real_distribution(low, high)(random);
    return values;
}

INSTANTIATE_TEST_SUITE_P(isa, convolution,
                         testing::Values(cpu_isa::avx2, cpu_isa::avx2_vnni, cpu_isa::avx512_core,
                                         cpu_isa::avx512_core_vnni, cpu_isa::avx512_core_bf16,
                                         cpu_isa::avx512_core_amx),
                         by_isa);

} // namespace kiln::test
