// One convolution through the C API: describe it, pack the weights once, and run it.
#include <stdio.h>
#include <stdlib.h>

#include <dnnl.h>
#include <dnnl_debug.h>

static void check(dnnl_status_t status) {
    if (status == dnnl_success) return;
    fprintf(stderr, "%s: %s\n", dnnl_status2str(status), dnnl_get_last_error_message());
    exit(1);
}

// Runs a problem once. A real program keeps the primitive.
static void run(const_dnnl_primitive_desc_t pd, dnnl_stream_t stream, int nargs,
                const dnnl_exec_arg_t *args) {
    dnnl_primitive_t primitive;
    check(dnnl_primitive_create(&primitive, pd));
    check(dnnl_primitive_execute(primitive, stream, nargs, args));
    check(dnnl_primitive_destroy(primitive));
}

enum { channels = 16, side = 28, pixels = side * side, taps = 3 * 3 };
static float src[pixels * channels], dst[pixels * channels], weights[channels * channels * taps];

int main(void) {
    for (int i = 0; i < pixels * channels; ++i) src[i] = 1;
    for (int i = 0; i < channels * channels * taps; ++i) weights[i] = 0.5F;

    dnnl_engine_t cpu;
    dnnl_stream_t stream;
    check(dnnl_engine_create(&cpu, dnnl_cpu, 0));
    check(dnnl_stream_create(&stream, cpu, dnnl_stream_default_flags));

    const dnnl_dims_t image_dims = {1, channels, side, side},
                      weights_dims = {channels, channels, 3, 3};
    dnnl_memory_desc_t image, plain, any;
    check(dnnl_memory_desc_create_with_tag(&image, 4, image_dims, dnnl_f32, dnnl_nhwc));
    check(dnnl_memory_desc_create_with_tag(&plain, 4, weights_dims, dnnl_f32, dnnl_oihw));
    check(dnnl_memory_desc_create_with_tag(&any, 4, weights_dims, dnnl_f32, dnnl_format_tag_any));

    const dnnl_dims_t strides = {1, 1}, padding = {1, 1};
    dnnl_primitive_desc_t convolution, packing;
    check(dnnl_convolution_forward_primitive_desc_create(
        &convolution, cpu, dnnl_forward_inference, dnnl_convolution_direct, image, any, NULL, image,
        strides, NULL, padding, padding, NULL));
    const_dnnl_memory_desc_t packed =
        dnnl_primitive_desc_query_md(convolution, dnnl_query_weights_md, 0);

    dnnl_memory_t from, to, plain_weights, packed_weights;
    check(dnnl_memory_create(&from, image, cpu, src));
    check(dnnl_memory_create(&to, image, cpu, dst));
    check(dnnl_memory_create(&plain_weights, plain, cpu, weights));
    check(dnnl_memory_create(&packed_weights, packed, cpu, DNNL_MEMORY_ALLOCATE));

    check(dnnl_reorder_primitive_desc_create(&packing, plain, cpu, packed, cpu, NULL));
    const dnnl_exec_arg_t to_pack[] = {{DNNL_ARG_FROM, plain_weights},
                                       {DNNL_ARG_TO, packed_weights}};
    run(packing, stream, 2, to_pack);
    const dnnl_exec_arg_t args[] = {
        {DNNL_ARG_SRC, from}, {DNNL_ARG_WEIGHTS, packed_weights}, {DNNL_ARG_DST, to}};
    run(convolution, stream, 3, args);

    dnnl_primitive_desc_destroy(packing);
    dnnl_primitive_desc_destroy(convolution);
    dnnl_memory_destroy(from);
    dnnl_memory_destroy(to);
    dnnl_memory_destroy(plain_weights);
    dnnl_memory_destroy(packed_weights);
    dnnl_memory_desc_destroy(image);
    dnnl_memory_desc_destroy(plain);
    dnnl_memory_desc_destroy(any);
    dnnl_stream_destroy(stream);
    dnnl_engine_destroy(cpu);

    // Each tap inside the image adds 16 * 0.5. A corner has 4 of them, and an edge 6.
    const float corner = dst[0], edge = dst[channels];
    printf("corner %g, edge %g\n", corner, edge);
    return corner > 31.99F && corner < 32.01F && edge > 47.99F && edge < 48.01F ? 0 : 1;
}
