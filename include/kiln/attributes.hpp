// What modifies a primitive: post-ops, scales, zero points, the scratchpad mode and hints.
#pragma once

#include "kiln/primitive.hpp"

namespace kiln {

/// Who provides the temporary memory of an execution.
enum class scratchpad_mode {
    /// kiln, from a bounded list of buffers that it reuses.
    library,
    /// The caller, as KILN_ARG_SCRATCHPAD.
    user,
};

/// Permission to accumulate in another type. kiln always uses f32, or s32 for int8.
enum class accumulation_mode { strict, relaxed, any, s32, f32, f16 };

/// How results are rounded. kiln rounds to nearest-even, and refuses `stochastic`.
enum class rounding_mode { environment, stochastic };

/// Where scales come from. kiln takes them from the caller, and refuses the `dynamic` modes.
enum class quantization_mode { undef, static_sazp, dynamic_mx, dynamic_fp };

/// Up to 32 operations that are applied in order, in f32, to each result x before it is stored.
struct KILN_API post_ops : handle<impl::post_ops_state_t> {
    using handle::handle;

    /// An empty chain.
    post_ops();

    /// The number of operations.
    int len() const;
    /// The kind of one: sum, eltwise, binary, prelu or convolution.
    primitive::kind kind(int index) const;

    /// x + scale * (old - zero_point), where old is what the destination held, read as `data_type`
    /// if one is given. That type must be as large as the destination's.
    void append_sum(float scale = 1.F, int32_t zero_point = 0,
                    memory::data_type data_type = memory::data_type::undef);
    /// An eltwise function of x.
    void append_eltwise(algorithm aalgorithm, float alpha, float beta);
    /// x combined with a tensor whose axes each have the destination's size, or 1. Pass it as
    /// `KILN_ARG_ATTR_MULTIPLE_POST_OP(index) | KILN_ARG_SRC_1`.
    void append_binary(algorithm aalgorithm, const memory::desc &src1_desc);
    /// The same for binary_select: x where the tensor passed with KILN_ARG_SRC_2 is not zero, and
    /// src1 elsewhere.
    void append_binary(algorithm aalgorithm, const memory::desc &src1_desc,
                       const memory::desc &src2_desc);
    /// x if positive, else x * slope. The f32 slopes vary along the destination's axes whose bits
    /// are set in `mask`, and are dense with channels last. Pass them as
    /// `KILN_ARG_ATTR_MULTIPLE_POST_OP(index) | KILN_ARG_WEIGHTS`.
    void append_prelu(int mask);
    /// A depthwise convolution of the result of a 2D convolution, which then never leaves the
    /// cache. Its kernel is square, and each axis shrinks to size / stride, rounded up. The
    /// descriptor's dst_desc() and the post-ops that follow are then those of this convolution.
    /// Pass its weights as `KILN_ARG_ATTR_POST_OP_DW | KILN_ARG_WEIGHTS`, in the layout that
    /// query::exec_arg_md gives, and its bias likewise unless that type is `undef`.
    void append_dw(memory::data_type weights_data_type, memory::data_type bias_data_type,
                   memory::data_type dst_data_type, memory::dim kernel_size,
                   memory::dim stride_size, memory::dim padding_l_size);

    /// Reads back the scale of a sum.
    void get_params_sum(int index, float &scale) const;
    /// Reads back its scale and type.
    void get_params_sum(int index, float &scale, memory::data_type &data_type) const;
    /// Reads back all that append_sum took.
    void get_params_sum(int index, float &scale, int32_t &zero_point,
                        memory::data_type &data_type) const;
    /// Reads back what append_eltwise took.
    void get_params_eltwise(int index, algorithm &aalgorithm, float &alpha, float &beta) const;
    /// Reads back what append_binary took.
    void get_params_binary(int index, algorithm &aalgorithm, memory::desc &src1_desc) const;
    /// The same, with the condition of a select.
    void get_params_binary(int index, algorithm &aalgorithm, memory::desc &src1_desc,
                           memory::desc &src2_desc) const;
    /// Reads back what append_prelu took.
    void get_params_prelu(int index, int &mask) const;
    /// Reads back what append_dw took.
    void get_params_dw(int index, memory::data_type &weights_data_type,
                       memory::data_type &bias_data_type, memory::data_type &dst_data_type,
                       memory::dim &kernel_size, memory::dim &stride_size,
                       memory::dim &padding_l_size) const;
};

/// Options for a primitive descriptor, which copies them.
struct KILN_API primitive_attr : handle<impl::attr_state_t> {
    using handle::handle;

    /// The defaults: no post-ops, scales or zero points, and the library's scratchpad.
    primitive_attr();

    /// Copies a chain of post-ops in.
    void set_post_ops(const post_ops &ops);
    /// A copy of the chain.
    post_ops get_post_ops() const;

    /// Says that tensor `arg` holds real values divided by f32 scales, which are passed to
    /// `execute` as `KILN_ARG_ATTR_SCALES | arg`. They vary along the axes whose bits are set in
    /// `mask`; 0 means one scale.
    void set_scales_mask(int arg, int mask);
    /// The same. `groups` must be empty, the type f32 and the mode static.
    void set_scales(int arg, int mask, const memory::dims &groups,
                    memory::data_type data_type = memory::data_type::f32, bool is_on_host = false,
                    quantization_mode qmode = quantization_mode::static_sazp);
    /// The same, for one scale.
    void set_host_scale(int arg, memory::data_type data_type = memory::data_type::f32) {
        set_scales(arg, 0, {}, data_type, true);
    }

    /// Says that integer tensor `arg` is offset by s32 zero points, which are passed as
    /// `KILN_ARG_ATTR_ZERO_POINTS | arg`. Weights may have them too, with the masks of their
    /// scales.
    void set_zero_points_mask(int arg, int mask);
    /// The same. `groups` must be empty and the type s32, s8 or u8.
    void set_zero_points(int arg, int mask, const memory::dims &groups,
                         memory::data_type data_type = memory::data_type::s32,
                         bool is_on_host = false);
    /// The same, for one zero point.
    void set_host_zero_point(int arg, memory::data_type data_type = memory::data_type::s32) {
        set_zero_points(arg, 0, {}, data_type, true);
    }

    /// Chooses who provides the scratchpad.
    void set_scratchpad_mode(scratchpad_mode mode);
    /// That choice.
    scratchpad_mode get_scratchpad_mode() const;

    /// Sets the largest team that an execution uses, which also sizes the scratchpad. With 0, the
    /// default, it is OpenMP's thread count when the descriptor is made. Not in oneDNN.
    void set_max_threads(int threads);
    /// That limit, or 0.
    int get_max_threads() const;

    /// Opens the fast algorithms to this primitive, or closes them. A descriptor that asks for
    /// Winograd by name gets it either way. Not in oneDNN.
    void set_algorithms(algorithms which);
    /// That choice, or algorithms::undef. KILN_ALGORITHMS does not show here.
    algorithms get_algorithms() const;

    /// Keeps kiln from choosing a fast algorithm whose packed weights are more than `growth` times
    /// as large as the plain ones. It must be at least 1. Not in oneDNN.
    void set_max_weights_growth(float growth);
    /// That cap, at first infinity.
    float get_max_weights_growth() const;

    /// Chooses what the padding of a forward convolution holds. Padding may be longer than the
    /// image, whose pattern then repeats. Other primitives take only `zeros`. Not in oneDNN.
    void set_padding_mode(padding_mode mode);
    /// That choice, at first padding_mode::zeros.
    padding_mode get_padding_mode() const;

    /// With `bf16` or `any`, convolutions, matrix products and attention may round f32 operands to
    /// bf16; docs/fast-algorithms.md says where. Other modes keep f32. `apply_to_int` has no
    /// effect.
    void set_fpmath_mode(fpmath_mode mode, bool apply_to_int = false);
    /// That mode.
    fpmath_mode get_fpmath_mode() const;
    /// The same, with `apply_to_int`.
    void get_fpmath_mode(fpmath_mode &mode, bool &apply_to_int) const;

    /// A hint that is kept and has no effect.
    void set_accumulation_mode(accumulation_mode mode);
    /// That hint.
    accumulation_mode get_accumulation_mode() const;

    /// A hint that is kept and has no effect: results are always the same from run to run.
    void set_deterministic(bool value);
    /// That hint.
    bool get_deterministic() const;

    /// Accepts rounding_mode::environment only.
    void set_rounding_mode(int arg, rounding_mode mode);
    /// Always rounding_mode::environment.
    rounding_mode get_rounding_mode(int /*arg*/) const { return rounding_mode::environment; }

    /// Gives the zero descriptor: kiln has no dropout.
    void get_dropout(memory::desc &mask_desc) const { mask_desc = {}; }
    /// The same, with `undef` and false for its options.
    void get_dropout(memory::desc &mask_desc, memory::data_type &seed_dt, bool &use_offset,
                     bool &use_host_scalars) const {
        get_dropout(mask_desc);
        seed_dt = memory::data_type::undef;
        use_offset = use_host_scalars = false;
    }
};

} // namespace kiln
