// Memory descriptors and memories in C.
#include "c_api/boundary.hpp"
#include "common/tensor/layout.hpp"

using namespace kiln;
using namespace kiln::impl;

namespace {

void answer_for_tensor(const memory::desc &desc, dnnl_query_t what, int index, void *result) {
    static constexpr dims_t zeros{};
    const tensor_t &tensor = *desc.get();
    switch (what) {
    case dnnl_query_ndims_s32: return answer(result, tensor.ndims);
    case dnnl_query_dims: return answer(result, tensor.dims.data());
    case dnnl_query_data_type:
        return answer(result, memory::convert_to_c(desc.get_data_type(index)));
    case dnnl_query_submemory_offset_s64: return answer(result, tensor.offset0);
    case dnnl_query_padded_dims: return answer(result, tensor.padded_dims.data());
    case dnnl_query_padded_offsets: return answer(result, zeros.data());
    case dnnl_query_format_kind: return answer(result, dnnl_format_kind_t(desc.get_format_kind()));
    case dnnl_query_strides:
        require(tensor.layout == layout_t::strided, "there are no strides in ", tensor);
        return answer(result, tensor.strides.data());
    case dnnl_query_inner_nblks_s32: return answer(result, tensor.inner_blocks);
    case dnnl_query_inner_blks: return answer(result, tensor.inner_sizes.data());
    case dnnl_query_inner_idxs: return answer(result, tensor.inner_axes.data());
    case dnnl_query_sparse_encoding: return answer(result, dnnl_sparse_encoding_undef);
    case dnnl_query_nnz_s64: return answer(result, desc.get_nnz());
    case dnnl_query_num_handles_s32: return answer(result, desc.get_num_handles());
    default: supported(false, "a memory descriptor has no answer to query ", int(what));
    }
}

char *scalar_in(const memory_state_t &state) {
    const tensor_t &tensor = *state.desc.get();
    require(tensor.elements() == 1 && !tensor.is_absent() && state.data != nullptr,
            "a scalar needs a buffer of one element, but the memory is ", tensor);
    return state.data + tensor.offset0 * size_of(tensor.type);
}

char *bytes_at(void *value) { return &given(static_cast<char *>(value), "value"); }
const char *bytes_at(const void *value) { return bytes_at(const_cast<void *>(value)); }

} // namespace

extern "C" {

size_t dnnl_data_type_size(dnnl_data_type_t type) {
    return value_or(size_t(0), [&] { return memory::data_type_size(from_c(type)); });
}

dnnl_status_t dnnl_memory_desc_create_with_tag(dnnl_memory_desc_t *desc, int ndims,
                                               const dnnl_dims_t dims, dnnl_data_type_t type,
                                               dnnl_format_tag_t tag) {
    return status_of([&] {
        if (tag == dnnl_format_tag_undef) return give(desc, tensor_t());
        const tensor_t tensor = any_tensor(list_of(dims, ndims, "dims"), from_c(type));
        const bool is_open = tag == dnnl_format_tag_any || tensor.is_absent();
        give(desc, is_open ? tensor : with_spelling(tensor, spelling_of(tag)));
    });
}

dnnl_status_t dnnl_memory_desc_create_with_strides(dnnl_memory_desc_t *desc, int ndims,
                                                   const dnnl_dims_t dims, dnnl_data_type_t type,
                                                   const dnnl_dims_t strides) {
    return status_of([&] {
        const memory::dims steps =
            strides != nullptr ? list_of(strides, ndims, "strides") : memory::dims();
        give(desc, *memory::desc(list_of(dims, ndims, "dims"), from_c(type), steps).get());
    });
}

dnnl_status_t dnnl_memory_desc_create_host_scalar(dnnl_memory_desc_t *desc, dnnl_data_type_t type) {
    return status_of([&] { give(desc, *memory::desc::host_scalar(from_c(type)).get()); });
}

dnnl_status_t dnnl_memory_desc_create_submemory(dnnl_memory_desc_t *desc,
                                                const_dnnl_memory_desc_t parent,
                                                const dnnl_dims_t dims, const dnnl_dims_t offsets) {
    return status_of([&] {
        const int ndims = given(parent, "parent").ndims;
        give(desc,
             *desc_of(parent, "parent")
                  .submemory_desc(list_of(dims, ndims, "dims"), list_of(offsets, ndims, "offsets"))
                  .get());
    });
}

dnnl_status_t dnnl_memory_desc_reshape(dnnl_memory_desc_t *desc, const_dnnl_memory_desc_t from,
                                       int ndims, const dnnl_dims_t dims) {
    return status_of(
        [&] { give(desc, *desc_of(from, "from").reshape(list_of(dims, ndims, "dims")).get()); });
}

dnnl_status_t dnnl_memory_desc_permute_axes(dnnl_memory_desc_t *desc, const_dnnl_memory_desc_t from,
                                            const int *permutation) {
    return status_of([&] {
        const std::vector<int> axes =
            list_of(permutation, given(from, "from").ndims, "permutation");
        give(desc, *desc_of(from, "from").permute_axes(axes).get());
    });
}

dnnl_status_t dnnl_memory_desc_clone(dnnl_memory_desc_t *desc, const_dnnl_memory_desc_t from) {
    return status_of([&] { give(desc, given(from, "from")); });
}

dnnl_status_t dnnl_memory_desc_get_blob(uint8_t *blob, size_t *size,
                                        const_dnnl_memory_desc_t desc) {
    return status_of([&] {
        const std::vector<uint8_t> bytes = desc_of(desc, "desc").get_blob();
        if (blob != nullptr) {
            require(size == nullptr || *size >= bytes.size(), "the blob needs ", bytes.size(),
                    " bytes, but size says fewer");
            std::ranges::copy(bytes, blob);
        } else {
            given(size, "size") = bytes.size();
        }
    });
}

dnnl_status_t dnnl_memory_desc_create_with_blob(dnnl_memory_desc_t *desc, const uint8_t *blob) {
    return status_of([&] {
        const uint8_t *const first = &given(blob, "blob");
        const std::vector<uint8_t> bytes(first, first + memory::desc().get_blob().size());
        give(desc, *memory::desc(bytes).get());
    });
}

dnnl_status_t dnnl_memory_desc_query(const_dnnl_memory_desc_t desc, dnnl_query_t what,
                                     void *result) {
    return dnnl_memory_desc_query_v2(desc, what, 0, result);
}

dnnl_status_t dnnl_memory_desc_query_v2(const_dnnl_memory_desc_t desc, dnnl_query_t what, int index,
                                        void *result) {
    return status_of([&] { answer_for_tensor(desc_of(desc, "desc"), what, index, result); });
}

int dnnl_memory_desc_equal(const_dnnl_memory_desc_t a, const_dnnl_memory_desc_t b) {
    return value_or(0, [&] { return int(a == b || desc_of(a, "a") == desc_of(b, "b")); });
}

size_t dnnl_memory_desc_get_size(const_dnnl_memory_desc_t desc) {
    return dnnl_memory_desc_get_size_v2(desc, 0);
}

size_t dnnl_memory_desc_get_size_v2(const_dnnl_memory_desc_t desc, int index) {
    return value_or(size_t(0), [&] { return desc_of(desc, "desc").get_size(index); });
}

dnnl_status_t dnnl_memory_desc_destroy(dnnl_memory_desc_t desc) { return destroyed(desc); }

dnnl_status_t dnnl_memory_create(dnnl_memory_t *memory, const_dnnl_memory_desc_t desc,
                                 dnnl_engine_t engine, void *buffer) {
    return status_of([&] {
        give(memory,
             std::move(
                 *kiln::memory(api_t::wrap(given(desc, "desc")), engine_of(engine), buffer).get()));
    });
}

dnnl_status_t dnnl_memory_create_v2(dnnl_memory_t *memory, const_dnnl_memory_desc_t desc,
                                    dnnl_engine_t engine, int count, void **buffers) {
    return status_of([&] {
        const kiln::memory made(api_t::wrap(given(desc, "desc")), engine_of(engine),
                                list_of(buffers, count, "buffers"));
        give(memory, std::move(*made.get()));
    });
}

dnnl_status_t dnnl_memory_create_host_scalar(dnnl_memory_t *memory, const_dnnl_memory_desc_t desc,
                                             void *value) {
    return status_of([&] {
        const tensor_t &tensor = given(desc, "desc");
        require(!has_runtime_sizes(tensor) && tensor.elements() == 1,
                "a scalar has one element, but desc is ", tensor);
        const kiln::memory made(api_t::wrap(tensor), engine(engine::kind::cpu, 0));
        std::ranges::copy_n(bytes_at(value), size_of(desc->type), scalar_in(*made.get()));
        give(memory, std::move(*made.get()));
    });
}

dnnl_status_t dnnl_memory_get_host_scalar_value(const_dnnl_memory_t memory, void *value) {
    return status_of([&] {
        const char *const scalar = scalar_in(given(memory, "memory"));
        std::ranges::copy_n(scalar, size_of(memory->desc.get_data_type()), bytes_at(value));
    });
}

dnnl_status_t dnnl_memory_set_host_scalar_value(dnnl_memory_t memory, const void *value) {
    return status_of([&] {
        char *const scalar = scalar_in(given(memory, "memory"));
        std::ranges::copy_n(bytes_at(value), size_of(memory->desc.get_data_type()), scalar);
    });
}

dnnl_status_t dnnl_memory_get_memory_desc(const_dnnl_memory_t memory,
                                          const_dnnl_memory_desc_t *desc) {
    return status_of([&] { given(desc, "desc") = given(memory, "memory").desc.get(); });
}

dnnl_status_t dnnl_memory_get_engine(const_dnnl_memory_t memory, dnnl_engine_t *engine) {
    return status_of([&] { given(engine, "engine") = given(memory, "memory").owner.get(); });
}

dnnl_status_t dnnl_memory_get_data_handle(const_dnnl_memory_t memory, void **buffer) {
    return dnnl_memory_get_data_handle_v2(memory, buffer, 0);
}

dnnl_status_t dnnl_memory_get_data_handle_v2(const_dnnl_memory_t memory, void **buffer, int index) {
    return status_of([&] {
        given(buffer, "buffer") = borrowed<kiln::memory>(memory, "memory").get_data_handle(index);
    });
}

dnnl_status_t dnnl_memory_set_data_handle(dnnl_memory_t memory, void *buffer) {
    return dnnl_memory_set_data_handle_v2(memory, buffer, 0);
}

dnnl_status_t dnnl_memory_set_data_handle_v2(dnnl_memory_t memory, void *buffer, int index) {
    return status_of(
        [&] { borrowed<kiln::memory>(memory, "memory").set_data_handle(buffer, index); });
}

dnnl_status_t dnnl_memory_map_data(const_dnnl_memory_t memory, void **mapped) {
    return dnnl_memory_get_data_handle_v2(memory, mapped, 0);
}

dnnl_status_t dnnl_memory_map_data_v2(const_dnnl_memory_t memory, void **mapped, int index) {
    return dnnl_memory_get_data_handle_v2(memory, mapped, index);
}

dnnl_status_t dnnl_memory_unmap_data(const_dnnl_memory_t memory, void *mapped) {
    return dnnl_memory_unmap_data_v2(memory, mapped, 0);
}

dnnl_status_t dnnl_memory_unmap_data_v2(const_dnnl_memory_t memory, void *mapped, int index) {
    return status_of([&] { borrowed<kiln::memory>(memory, "memory").unmap_data(mapped, index); });
}

dnnl_status_t dnnl_memory_destroy(dnnl_memory_t memory) { return destroyed(memory); }

} // extern "C"
