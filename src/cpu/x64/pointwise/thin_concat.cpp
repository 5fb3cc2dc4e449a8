// A pixel is what a tensor has for one index of the axes outside that of the concatenation. A round
// is the fewest pixels that fill whole 16-byte vectors of dst:
//     for each round
//         for each vector: shuffle in the bytes of each source, and store it
#include "cpu/x64/pointwise/thin_concat.hpp"

#include <cstring>
#include <numeric>

#include "common/runtime/threading.hpp"
#include "common/tensor/layout.hpp"
#include "cpu/x64/jit/jit_generator.hpp"
#include "cpu/x64/pointwise/boxes.hpp"

namespace kiln::impl::x64 {
namespace {

constexpr int max_thin_sources = 8, max_thin_bytes = 48, shuffled_bytes = 16;

struct thin_pixels_t {
    cpu_isa isa;
    int sources = 0, dst_bytes = 0;
    std::array<int, max_thin_sources> bytes{};

    int round() const { return shuffled_bytes / std::gcd(dst_bytes, shuffled_bytes); }
};

class thin_concat_kernel_t : public jit_generator {
public:
    struct args_t {
        std::array<const char *, max_thin_sources> srcs;
        char *dst;
        dim_t rounds;
    };

    explicit thin_concat_kernel_t(const thin_pixels_t &pixels)
        : jit_generator("thin_concat", pixels.isa, sizeof(args_t)), pixels_(pixels) {}

    void generate() {
        std::vector<lease_t<Reg64>> srcs;
        srcs.reserve(pixels_.sources);
        for (int i = 0; i < pixels_.sources; ++i)
            srcs.push_back(lease_argument(offsetof(args_t, srcs) + i * sizeof(char *)));
        const auto dst = lease_argument(offsetof(args_t, dst)),
                   rounds = lease_argument(offsetof(args_t, rounds));
        const auto all = lease_vector(), part = lease_vector();
        const int round_bytes = pixels_.round() * pixels_.dst_bytes;
        loop(rounds, [&] {
            for (int at = 0; at < round_bytes; at += shuffled_bytes) {
                zero(all);
                for (int i = 0; i < pixels_.sources; ++i) {
                    const share_t share = share_of(i, at);
                    if (share.first < 0) continue;
                    vmovups(xmm_of(part), ptr[srcs[i] + share.first]);
                    vpshufb(xmm_of(part), xmm_of(part),
                            constant_table(std::bit_cast<std::array<uint32_t, 16>>(share.order)));
                    vorps(xmm_of(all), xmm_of(all), xmm_of(part));
                }
                vmovups(ptr[dst + at], xmm_of(all));
            }
            for (int i = 0; i < pixels_.sources; ++i)
                add(srcs[i], pixels_.round() * pixels_.bytes[i]);
            add(dst, round_bytes);
        });
    }

private:
    // What one source gives to a vector: its bytes from `first` on, which is -1 if there are none.
    struct share_t {
        int first = -1;
        std::array<int8_t, 64> order{}; // -1 gives zero
    };

    share_t share_of(int source, int vector_start) const {
        const int before =
            std::accumulate(pixels_.bytes.begin(), pixels_.bytes.begin() + source, 0);
        share_t share;
        share.order.fill(-1);
        for (int i = 0; i < shuffled_bytes; ++i) {
            const int pixel = (vector_start + i) / pixels_.dst_bytes,
                      own = (vector_start + i) % pixels_.dst_bytes - before;
            if (own < 0 || own >= pixels_.bytes[source]) continue;
            const int from = pixel * pixels_.bytes[source] + own;
            if (share.first < 0) share.first = from;
            share.order[i] = int8_t(from - share.first);
        }
        return share;
    }

    thin_pixels_t pixels_;
};

class thin_concat_t : public executor_t {
public:
    struct conf_t {
        thin_pixels_t pixels;
        dim_t count;
        int threads;
    };

    explicit thin_concat_t(const conf_t &conf)
        : conf_(conf), kernel_(fetch_kernel<thin_concat_kernel_t>(conf.pixels)) {}

    void execute(const execution_t &execution) const override {
        const thin_pixels_t &pixels = conf_.pixels;
        const dim_t round = pixels.round();
        parallel(execution, conf_.threads, div_up(conf_.count, round), [&](range_t rounds, int) {
            // The kernel reads up to a vector beyond its pixels, so it leaves the last ones.
            const range_t whole = intersection(rounds, {0, (conf_.count - shuffled_bytes) / round});
            dim_t pixel = rounds.begin * round;
            thin_concat_kernel_t::args_t args{
                {}, execution.output(arg::dst) + pixel * pixels.dst_bytes, whole.size()};
            for (int i = 0; i < pixels.sources; ++i)
                args.srcs[i] = execution.input(arg::multiple_src(i)) + pixel * pixels.bytes[i];
            if (!whole.empty()) kernel_(args);
            for (dim_t rest = whole.empty() ? 0 : whole.size() * round;
                 pixel + rest < std::min(rounds.end * round, conf_.count); ++rest) {
                char *to = args.dst + rest * pixels.dst_bytes;
                for (int i = 0; i < pixels.sources; to += pixels.bytes[i++])
                    std::memcpy(to, args.srcs[i] + rest * pixels.bytes[i], pixels.bytes[i]);
            }
        });
    }

private:
    conf_t conf_;
    kernel_t<thin_concat_kernel_t::args_t> kernel_;
};

} // namespace

std::optional<plan_t> plan_thin_concat(const concat_desc_t &desc, const attributes_t &attributes) {
    const tensor_t &dst = desc.dst;
    const auto is_dense = [&](tensor_t tensor) {
        tensor.offset0 = 0;
        return tensor.is_plain() && tensor.type == dst.type && !is_empty(tensor) &&
               same_tensor(tensor, with_layout_of(tensor, dst));
    };
    const dim_t step_bytes = dst.strides[desc.axis] * size_of(dst.type);
    if (desc.srcs.size() < 2 || desc.srcs.size() > max_thin_sources ||
        !attributes.scale_masks.empty() || !is_dense(dst) ||
        step_bytes * dst.dims[desc.axis] > max_thin_bytes ||
        !std::ranges::all_of(desc.srcs, is_dense))
        return {};
    thin_pixels_t pixels{isa_for_generated_code()};
    for (const tensor_t &src : desc.srcs)
        pixels.dst_bytes += pixels.bytes[pixels.sources++] = int(step_bytes * src.dims[desc.axis]);
    const dim_t bytes = dst.elements() * size_of(dst.type), count = bytes / pixels.dst_bytes;
    if (count == 1) return {}; // its sources may already lie in place
    return make_plan<thin_concat_t>(
        implementation_name("jit_concat", pixels.isa), {},
        thin_concat_t::conf_t{pixels, count,
                              threads_for_elements(bytes / 2, attributes.max_threads)});
}

} // namespace kiln::impl::x64
