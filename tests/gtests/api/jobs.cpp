// The list of primitives that the API's promises are tested on.
#include "jobs.hpp"

namespace kiln::test {

void pool_t::parallel_for(int n, const std::function<void(int, int)> &fn) {
    if (refuses) throw std::domain_error("the pool is shutting down");
    most_jobs = std::max(most_jobs, n);
    for (int i = n - 1; i >= 0; --i)
        running.emplace_back([this, fn, i, n] {
            if (flags == ASYNCHRONOUS) std::this_thread::sleep_for(std::chrono::milliseconds(20));
            _mm_setcsr(worker_mode);
            fn(i, n);
            modes_changed += int(((_mm_getcsr() ^ worker_mode) & control_bits) != 0);
        });
    if (flags != ASYNCHRONOUS) running.clear();
}

job_t::job_t(const primitive_desc_base &of, const stream &reference)
    : pd(of), operation(of), args(arguments_for(of)) {
    operation.execute(reference, args);
    expected = bytes_of(args[output_id(pd)]);
}

bool job_t::agrees(const std::function<void(const arguments &)> &execute) const {
    arguments own = args;
    std::vector<char> bytes(expected.size(), 0x55);
    memory &output = own[output_id(pd)];
    output = memory(output.get_desc(), cpu, bytes.data());
    execute(own);
    return bytes == expected;
}

bool job_t::agrees_on(const stream &astream) const {
    return agrees([&](const arguments &own) { operation.execute(astream, own); });
}

std::vector<recipe_t> recipes() {
    using enum algorithm;
    static const desc image({2, 35, 13, 13}, f32, tag::nChw8c),
        small({2, 35, 6, 6}, f32, tag::nChw8c);
    static const desc bytes({2, 35, 13, 13}, u8, tag::nchw), matrix({70, 70}, f32, tag::ab);
    static const desc plain({35, 35, 3, 3}, f32, tag::oihw), any({35, 35, 3, 3}, f32, tag::any);
    static const memory::dims zeros{0, 0}, ones{1, 1}, twos{2, 2};
    static const auto team = [] {
        primitive_attr attr;
        attr.set_max_threads(3);
        return attr;
    };
    static const primitive_attr attr = team(), shifted = [] {
        primitive_attr with_zero_point = team();
        with_zero_point.set_zero_points_mask(KILN_ARG_SRC, 0);
        return with_zero_point;
    }();
    static const auto convolve = [](const desc &src, const desc &weights,
                                    algorithm alg = convolution_direct) {
        return convolution_forward::primitive_desc(cpu, inference, alg, src, weights, src, ones,
                                                   ones, ones, src == bytes ? shifted : attr);
    };
    // Only generated code has Winograd.
    static const auto transforming = [] {
        return get_effective_cpu_isa() > cpu_isa::avx ? convolution_winograd : convolution_auto;
    };
    return {
        [] { return convolve(image, any); },
        [] { return convolve(image, any, transforming()); },
        [] {
            return convolve({{2, 35, 30, 30}, f32, tag::nhwc}, any, transforming());
        },
        [] {
            return convolve(image, {{35, 1, 1, 3, 3}, f32, tag::goihw});
        },
        [] {
            return convolve(bytes, {{35, 35, 3, 3}, s8, tag::oihw});
        },
        [] {
            primitive_attr reflecting = team();
            reflecting.set_padding_mode(padding_mode::reflect);
            return convolution_forward::primitive_desc(cpu, inference, convolution_direct, image,
                                                       any, image, ones, ones, ones, reflecting);
        },
        [] {
            post_ops ops;
            ops.append_dw(f32, f32, f32, 3, 2, 1);
            primitive_attr fused = team();
            fused.set_post_ops(ops);
            return convolution_forward::primitive_desc(cpu, inference, convolution_direct, image,
                                                       any, image, ones, ones, ones, fused);
        },
        [] {
            return convolve({{2, 2, 60, 60}, f32, tag::nhwc}, {{2, 2, 3, 3}, f32, tag::oihw});
        },
        [] {
            return deconvolution_forward::primitive_desc(
                cpu, inference, deconvolution_direct, small, any, image, twos, zeros, zeros, attr);
        },
        [] {
            return convolution_backward_data::primitive_desc(cpu, convolution_direct, image, any,
                                                             small, twos, zeros, zeros, {}, attr);
        },
        [] {
            return convolution_backward_weights::primitive_desc(
                cpu, convolution_direct, image, plain, image, ones, ones, ones, {}, attr);
        },
        [] { return reorder::primitive_desc(cpu, bytes, cpu, image, attr); },
        [] {
            return reorder::primitive_desc(cpu, plain, cpu, convolve(image, any).weights_desc(),
                                           attr);
        },
        [] {
            return reorder::primitive_desc(cpu, convolve(image, any).weights_desc(), cpu,
                                           convolve(image, any, transforming()).weights_desc(),
                                           attr);
        },
        [] { return matmul::primitive_desc(cpu, matrix, matrix, matrix, attr); },
        [] {
            const desc small_matrices({900, 5, 5}, f32, tag::abc);
            return matmul::primitive_desc(cpu, small_matrices, small_matrices, small_matrices,
                                          attr);
        },
        [] {
            const desc of_bytes({70, 70}, u8, tag::ab);
            return matmul::primitive_desc(cpu, of_bytes, of_bytes, matrix, attr);
        },
        [] {
            const desc queries({2, 4, 37, 20}, f32, tag::acbd),
                keys({2, 2, 45, 20}, f32, tag::abcd);
            return attention_forward::primitive_desc(cpu, queries, keys, keys,
                                                     {{2, 1, 37, 45}, f32, tag::abcd}, queries,
                                                     0.5F, causal_mask::bottom_right, attr);
        },
        [] {
            return inner_product_forward::primitive_desc(cpu, inference, matrix, matrix, matrix,
                                                         attr);
        },
        [] {
            return eltwise_forward::primitive_desc(cpu, inference, eltwise_exp, image, image, attr);
        },
        [] {
            return eltwise_backward::primitive_desc(cpu, eltwise_tanh, image, image, image, {},
                                                    attr);
        },
        [] { return binary::primitive_desc(cpu, binary_div, image, image, image, attr); },
        [] {
            return sum::primitive_desc(cpu, {2.F, 3.F}, {image, image}, attr);
        },
        [] {
            return concat::primitive_desc(cpu, 1, {image, image}, attr);
        },
        [] {
            return softmax_forward::primitive_desc(cpu, inference, softmax_accurate, image, image,
                                                   1, attr);
        },
        [] {
            return batch_normalization_forward::primitive_desc(
                cpu, inference, image, image, 2, normalization_flags::use_global_stats, attr);
        },
        [] {
            return layer_normalization_forward::primitive_desc(cpu, inference, bytes, image, 2,
                                                               normalization_flags::none, attr);
        },
        [] {
            return group_normalization_forward::primitive_desc(cpu, inference, image, image, 7, 2,
                                                               normalization_flags::none, attr);
        },
        [] {
            return reduction::primitive_desc(cpu, reduction_sum, {{3, 30000}, f32, tag::ba},
                                             {{3, 1}, f32, tag::ab}, 0, 0, attr);
        },
        [] { return prelu_forward::primitive_desc(cpu, inference, image, image, image, attr); },
        [] { return shuffle_forward::primitive_desc(cpu, inference, image, image, 1, 5, attr); },
        [] {
            return lrn_forward::primitive_desc(cpu, inference, lrn_across_channels, image, image, 5,
                                               1, 0.75F, 1, attr);
        },
        [] {
            return pooling_forward::primitive_desc(cpu, inference, pooling_max, image, small, twos,
                                                   {3, 3}, zeros, zeros, zeros, attr);
        },
        [] {
            return resampling_forward::primitive_desc(cpu, inference, resampling_linear, small,
                                                      image, attr);
        },
    };
}

void for_each_job(const std::function<void(const job_t &)> &test) {
    for (const cpu_isa isa : {get_effective_cpu_isa(), cpu_isa::sse41}) {
        const isa_cap_t cap(isa);
        for (const recipe_t &recipe : recipes()) {
            const job_t job(recipe());
            SCOPED_TRACE(job.pd.impl_info_str());
            test(job);
        }
    }
}

} // namespace kiln::test
