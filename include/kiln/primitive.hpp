// What all primitives share: the queries of their descriptors, and execution.
#pragma once

#include <unordered_map>

#include "kiln/arguments.hpp"
#include "kiln/memory.hpp"

namespace kiln {

namespace impl {
struct choice_t;
} // namespace impl

struct primitive_attr;
struct primitive_desc_base;

/// An operation with its code generated. It never changes, and any number of threads may execute
/// it at once. Every kind of primitive can be held in this class.
struct KILN_API primitive : handle<const impl::executable_t> {
    /// The families of primitives. Those that kiln lacks are named so that programs compile.
    enum class kind {
        undef,
        reorder,
        shuffle,
        concat,
        sum,
        convolution,
        deconvolution,
        eltwise,
        lrn,
        batch_normalization,
        inner_product,
        rnn,
        binary,
        matmul,
        resampling,
        pooling,
        reduction,
        prelu,
        softmax,
        layer_normalization,
        group_normalization,
        attention,
    };

    using handle::handle;

    /// An empty handle.
    primitive() = default;
    /// Generates the kernels of `pd`, or finds them in the cache.
    primitive(const primitive_desc_base &pd);
    /// The same. There are no cache blobs, so `cache_blob` is not read.
    primitive(const primitive_desc_base &pd, const std::vector<uint8_t> & /*cache_blob*/)
        : primitive(pd) {}
    /// The same, from `pd.get()` or get_primitive_desc().
    primitive(const impl::choice_t *pd);
    /// The same; `cache_blob` is not read.
    primitive(const impl::choice_t *pd, const std::vector<uint8_t> & /*cache_blob*/)
        : primitive(pd) {}

    /// The descriptor, in the form that the constructors of descriptor classes take.
    const impl::choice_t *get_primitive_desc() const;
    /// The family.
    kind get_kind() const;
    /// Empty: kernels are quick to generate.
    std::vector<uint8_t> get_cache_blob() const { return {}; }

    /// Computes the result. `args` maps KILN_ARG_* values to memories, whose descriptors must be
    /// those that the primitive descriptor reports. If one is missing or differs, this throws
    /// before anything is written. Entries that the primitive does not use are ignored.
    void execute(const stream &astream, const std::unordered_map<int, memory> &args) const;

    /// Computes share `share` of `shares` of a forward primitive on the calling thread. The result
    /// is complete when every share has run, in any order or at once, with the same arguments.
    /// In scratchpad_mode::user, calls that overlap in time each need their own scratchpad.
    void execute_share(const std::unordered_map<int, memory> &args, int share, int shares) const;
};

/// What primitive_desc_base::query_md and query_s64 can be asked.
enum class query {
    undef,                  ///< Nothing.
    num_of_inputs_s32,      ///< Tensors that are read, not counting scales and zero points.
    num_of_outputs_s32,     ///< Tensors that are written.
    memory_consumption_s64, ///< Bytes of scratch that the library provides for one execution.
    src_md,                 ///< A source.
    diff_src_md,            ///< Its gradient.
    weights_md,             ///< The weights at index 0, and the bias at index 1.
    diff_weights_md,        ///< Their gradients.
    dst_md,                 ///< The destination.
    diff_dst_md,            ///< Its gradient.
    workspace_md,           ///< The zero descriptor.
    scratchpad_md,          ///< The caller's scratchpad.
    exec_arg_md,            ///< The tensor whose KILN_ARG_* value is the index.
};

/// The order of an RNN's steps. kiln has no RNNs.
enum class rnn_direction { undef };

/// A checked problem, the implementation that was chosen for it, and the layouts that `any`
/// became. It is cheap to make: no code is generated yet. A query that does not apply to the
/// primitive gives zero, `undef`, an empty list or the zero descriptor.
///
/// The constructors of the derived classes throw status::invalid_arguments for a problem that
/// makes no sense, and status::unimplemented for one that kiln does not offer. With `allow_empty`
/// they leave the handle empty instead.
struct KILN_API primitive_desc_base : handle<const impl::choice_t> {
    /// An empty handle.
    primitive_desc_base() = default;

    /// The engine that the descriptor was made for.
    engine get_engine() const;
    /// The engine for the scratchpad: the same.
    engine scratchpad_engine() const { return get_engine(); }
    /// The family.
    primitive::kind get_kind() const;
    /// The implementation and its ISA, such as "jit_conv:avx2". The portable ones start with "ref".
    const char *impl_info_str() const;
    /// A copy of the attributes.
    primitive_attr get_primitive_attr() const;
    /// Empty: there are no cache blobs.
    std::vector<uint8_t> get_cache_blob_id() const { return {}; }

    /// The direction.
    prop_kind get_prop_kind() const;
    /// The algorithm; for `convolution_auto`, the one that was chosen.
    algorithm get_algorithm() const;
    /// The strides of a convolution or pooling.
    memory::dims get_strides() const;
    /// Its dilations, where 0 is dense.
    memory::dims get_dilations() const;
    /// Its padding before each spatial axis.
    memory::dims get_padding_l() const;
    /// Its padding after each spatial axis.
    memory::dims get_padding_r() const;
    /// The window of a pooling.
    memory::dims get_kernel() const;
    /// The first parameter of an eltwise algorithm or LRN.
    float get_alpha() const;
    /// The second.
    float get_beta() const;
    /// The epsilon of a normalization or reduction.
    float get_epsilon() const;
    /// The flags of a normalization.
    template <typename T = unsigned>
    T get_flags() const {
        return static_cast<T>(flag_bits());
    }
    /// The axis of a softmax, concat or shuffle.
    int get_axis() const;
    /// The ratios of output to input size of a resampling.
    std::vector<float> get_factors() const;

    /// The width of an LRN's window.
    memory::dim get_local_size() const;
    /// The constant that an LRN adds.
    float get_k() const;
    /// The power of a reduction.
    float get_p() const;
    /// The group size of a shuffle, or the number of groups of a group normalization.
    memory::dim get_group_size() const;
    /// `undef`: it belongs to RNNs.
    algorithm get_cell_kind() const { return algorithm::undef; }
    /// `undef`: it belongs to RNNs.
    algorithm get_activation_kind() const { return algorithm::undef; }
    /// `undef`: it belongs to RNNs.
    rnn_direction get_direction() const { return rnn_direction::undef; }

    /// A count or size.
    memory::dim query_s64(query what) const;
    /// The descriptor of any tensor.
    memory::desc query_md(query what, int idx = 0) const;

    /// Source number `idx`.
    memory::desc src_desc(int idx = 0) const { return query_md(query::src_md, idx); }
    /// The destination.
    memory::desc dst_desc(int idx = 0) const { return query_md(query::dst_md, idx); }
    /// The weights, or for index 1 the bias.
    memory::desc weights_desc(int idx = 0) const { return query_md(query::weights_md, idx); }
    /// The bias.
    memory::desc bias_desc() const { return weights_desc(1); }
    /// The gradient of the source.
    memory::desc diff_src_desc(int idx = 0) const { return query_md(query::diff_src_md, idx); }
    /// The gradient of the destination.
    memory::desc diff_dst_desc(int idx = 0) const { return query_md(query::diff_dst_md, idx); }
    /// The gradient of the weights, or for index 1 of the bias.
    memory::desc diff_weights_desc(int idx = 0) const {
        return query_md(query::diff_weights_md, idx);
    }
    /// The gradient of the bias.
    memory::desc diff_bias_desc() const { return diff_weights_desc(1); }
    /// The zero descriptor: no primitive keeps a workspace.
    memory::desc workspace_desc() const { return query_md(query::workspace_md); }
    /// The bytes to pass as KILN_ARG_SCRATCHPAD in scratchpad_mode::user. It is the zero descriptor
    /// if none are needed, and in scratchpad_mode::library.
    memory::desc scratchpad_desc() const { return query_md(query::scratchpad_md); }

protected:
    /// Shares `pd`, which must be of this family and, unless `direction` is undef, direction.
    primitive_desc_base(const impl::choice_t *pd, primitive::kind family, prop_kind direction);

    /// The attributes of a constructor that is given none.
    static const primitive_attr &default_attr();

private:
    friend struct impl::api_t;
    unsigned flag_bits() const;
};

/// The base of the descriptors of all primitives but reorder, concat and sum.
struct KILN_API primitive_desc : primitive_desc_base {
    using primitive_desc_base::primitive_desc_base;

    /// Moves on to the next implementation that takes the problem. Returns false, and changes
    /// nothing, if there is none. Copies that were made earlier keep theirs.
    bool next_impl();
};

} // namespace kiln
