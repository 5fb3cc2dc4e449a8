// Tensors: their descriptors, and the buffers that hold them.
#pragma once

#include <cstdint>
#include <vector>

#include "kiln/engine.hpp"
#include "kiln/format_tag.hpp"
#include "kiln/types.hpp"

/// A size or stride of a matmul that is only known at execution.
#define KILN_RUNTIME_DIM_VAL INT64_MIN
/// What memory::desc::get_size gives for a tensor that has one.
#define KILN_RUNTIME_SIZE_VAL (size_t(KILN_RUNTIME_DIM_VAL))
/// The most axes that a tensor can have.
#define KILN_MAX_NDIMS 12

/// As a buffer: none yet. Give one with memory::set_data_handle before executing.
#define KILN_MEMORY_NONE (nullptr)
/// As a buffer: the library allocates and owns one.
#define KILN_MEMORY_ALLOCATE (reinterpret_cast<void *>(~size_t(0)))

namespace kiln {

namespace impl {
struct api_t;
} // namespace impl

// The compatibility header dnnl_types.h defines these.
namespace detail::c_api {
enum dnnl_data_type_t : int;
enum dnnl_format_tag_t : int;
} // namespace detail::c_api

/// A descriptor and a buffer. The buffer may have any alignment.
struct KILN_API memory : handle<impl::memory_state_t> {
    /// A size, stride or offset, in elements.
    using dim = int64_t;
    /// One of those for each axis.
    using dims = std::vector<dim>;
    /// Element types.
    using data_type = detail::data_type;
    /// Whether a layout is open (`any`), given by strides and blocks, or the library's own.
    using format_kind = detail::format_kind;
    /// Named layouts; see kiln/format_tag.hpp.
    using format_tag = detail::format_tag;

    /// Ways to store a sparse tensor. kiln has none, so every descriptor gives `undef`.
    enum class sparse_encoding { undef, csr, packed, coo };

    /// Bytes in one element, rounded up.
    static size_t data_type_size(data_type adata_type);

    /// The C API's value for a type, which is not always that of the C++ enumerator.
    static detail::c_api::dnnl_data_type_t convert_to_c(data_type adata_type);
    /// The same for a tag.
    static detail::c_api::dnnl_format_tag_t convert_to_c(format_tag format);

    /// The shape, element type and layout of a tensor. Axes keep their logical order, such as
    /// N, C, H, W, in every layout. A descriptor never changes.
    ///
    /// Where a function has `allow_empty` and it is set, bad arguments give an empty handle
    /// instead of an error.
    struct KILN_API desc : handle<const impl::tensor_t> {
        using handle::handle;

        /// The zero descriptor, which stands for an absent tensor.
        desc();
        /// A dense tensor in a named layout. With format_tag::undef it is the zero descriptor.
        desc(const dims &adims, data_type adata_type, format_tag aformat_tag,
             bool allow_empty = false);
        /// A tensor whose neighbours along each axis lie `strides` elements apart. No strides
        /// means row-major, and those beyond the axes are ignored. Elements must not overlap.
        desc(const dims &adims, data_type adata_type, const dims &strides,
             bool allow_empty = false);
        /// The descriptor that get_blob() gave.
        desc(const std::vector<uint8_t> &blob);

        /// One value, such as a scale.
        static desc host_scalar(data_type adata_type);

        /// The box of size `adims` at `offsets`. Use it with the buffer of the whole tensor. In a
        /// blocked axis the box starts on a block, and ends on one or with the axis.
        desc submemory_desc(const dims &adims, const dims &offsets, bool allow_empty = false) const;
        /// The same bytes with axes split, joined, or of size 1 added or dropped. Axes that are
        /// joined must be adjacent in memory, and blocked axes must stay whole.
        desc reshape(const dims &adims, bool allow_empty = false) const;
        /// The same bytes with axis i renamed to `permutation[i]`.
        desc permute_axes(const std::vector<int> &permutation, bool allow_empty = false) const;

        /// The number of axes.
        int get_ndims() const;
        /// The size of each axis.
        dims get_dims() const;
        /// The sizes, rounded up to whole blocks.
        dims get_padded_dims() const;
        /// Zeros: padding always follows the data.
        dims get_padded_offsets() const;
        /// Elements from the start of the buffer to the first of this tensor.
        dim get_submemory_offset() const;
        /// Elements between neighbours along each axis, or between its blocks. Empty unless the
        /// format kind is `blocked`.
        dims get_strides() const;
        /// The number of inner blocks: 1 for nChw8c.
        int get_inner_nblks() const;
        /// Their sizes, outermost first: {8} for nChw8c.
        dims get_inner_blks() const;
        /// Their axes: {1} for nChw8c.
        dims get_inner_idxs() const;
        /// The element type. A tensor has one buffer, so `index` is 0.
        data_type get_data_type(int index = 0) const;
        /// The kind of layout.
        format_kind get_format_kind() const;
        /// The number of buffers: 1.
        int get_num_handles() const { return 1; }
        /// The stored elements of a sparse tensor: 0.
        dim get_nnz() const { return 0; }
        /// Always sparse_encoding::undef.
        sparse_encoding get_sparse_encoding() const { return sparse_encoding::undef; }
        /// Bytes that a buffer needs. Zero for `any`; KILN_RUNTIME_SIZE_VAL with run-time sizes.
        size_t get_size(int index = 0) const;
        /// The descriptor as bytes, for use within the process. It is no stored format.
        std::vector<uint8_t> get_blob() const;
        /// Whether this is the zero descriptor.
        bool is_zero() const;

        /// Whether shape, type and the place of every element agree, however each was made.
        bool operator==(const desc &other) const;
        /// The opposite.
        bool operator!=(const desc &other) const { return !(*this == other); }

    private:
        friend struct impl::api_t;
        explicit desc(std::shared_ptr<const impl::tensor_t> tensor) { reset(std::move(tensor)); }
    };

    using handle::handle;

    /// An empty handle.
    memory() = default;
    /// Allocates a buffer, aligned to 64 bytes. Only the padding of a blocked layout is zeroed.
    memory(const desc &md, const engine &aengine);
    /// Borrows a buffer of at least `md.get_size()` bytes, or takes KILN_MEMORY_NONE or
    /// KILN_MEMORY_ALLOCATE.
    memory(const desc &md, const engine &aengine, void *handle);
    /// The same, from a list of one buffer.
    memory(const desc &md, const engine &aengine, const std::vector<void *> &handles);
    /// Holds `value`, for a descriptor from desc::host_scalar.
    template <typename T>
    memory(const desc &md, T value) : memory(md, engine(engine::kind::cpu, 0)) {
        set_host_scalar_value(value);
    }

    /// The descriptor.
    desc get_desc() const;
    /// The engine that the memory was made for.
    engine get_engine() const;
    /// The buffer.
    void *get_data_handle(int index = 0) const;
    /// Borrows another buffer. All copies of this handle see the change.
    void set_data_handle(void *handle, int index = 0) const;

    /// The buffer, which the host can always address.
    template <typename T = void>
    T *map_data(int index = 0) const {
        return static_cast<T *>(get_data_handle(index));
    }
    /// Does nothing.
    void unmap_data(void * /*mapped_ptr*/, int /*index*/ = 0) const {}

    /// The value of a one-element tensor. T must be as large as its type.
    template <typename T>
    T get_host_scalar_value() const {
        return *static_cast<const T *>(scalar_of_size(sizeof(T)));
    }
    /// Changes that value.
    template <typename T>
    void set_host_scalar_value(T value) const {
        *static_cast<T *>(scalar_of_size(sizeof(T))) = value;
    }

private:
    void *scalar_of_size(size_t bytes) const;
};

} // namespace kiln
