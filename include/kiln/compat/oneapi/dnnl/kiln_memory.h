// The tensors of the C API. dnnl.h has the rules that all functions follow.
#pragma once

#include "dnnl_common.h"

/// Bytes in one element, or 0 for no type.
KILN_C(size_t, dnnl_data_type_size)(dnnl_data_type_t type);

/// Describes a dense tensor in a named layout. With no axes or no tag it is the zero descriptor.
KILN_C(dnnl_status_t, dnnl_memory_desc_create_with_tag)
(dnnl_memory_desc_t *desc, int ndims, const dnnl_dims_t dims, dnnl_data_type_t type,
 dnnl_format_tag_t tag);
/// Describes a tensor by its strides, in elements. Null strides mean row-major.
KILN_C(dnnl_status_t, dnnl_memory_desc_create_with_strides)
(dnnl_memory_desc_t *desc, int ndims, const dnnl_dims_t dims, dnnl_data_type_t type,
 const dnnl_dims_t strides);
/// Describes one value, such as a scale.
KILN_C(dnnl_status_t, dnnl_memory_desc_create_host_scalar)
(dnnl_memory_desc_t *desc, dnnl_data_type_t type);
/// kiln::memory::desc::submemory_desc.
KILN_C(dnnl_status_t, dnnl_memory_desc_create_submemory)
(dnnl_memory_desc_t *desc, const_dnnl_memory_desc_t parent, const dnnl_dims_t dims,
 const dnnl_dims_t offsets);
/// kiln::memory::desc::reshape.
KILN_C(dnnl_status_t, dnnl_memory_desc_reshape)
(dnnl_memory_desc_t *desc, const_dnnl_memory_desc_t from, int ndims, const dnnl_dims_t dims);
/// kiln::memory::desc::permute_axes.
KILN_C(dnnl_status_t, dnnl_memory_desc_permute_axes)
(dnnl_memory_desc_t *desc, const_dnnl_memory_desc_t from, const int *permutation);
/// Copies a descriptor.
KILN_C(dnnl_status_t, dnnl_memory_desc_clone)
(dnnl_memory_desc_t *desc, const_dnnl_memory_desc_t from);
/// With a null `blob`, gives the size of a descriptor's bytes; otherwise writes them to a buffer of
/// that size. They are for use within the process.
KILN_C(dnnl_status_t, dnnl_memory_desc_get_blob)
(uint8_t *blob, size_t *size, const_dnnl_memory_desc_t desc);
/// Makes the descriptor that those bytes came from.
KILN_C(dnnl_status_t, dnnl_memory_desc_create_with_blob)
(dnnl_memory_desc_t *desc, const uint8_t *blob);
/// Answers a query. `result` points to the type that ends the query's name, to the enumeration that
/// it names, or for a list to a `const dnnl_dims_t *`, which is lent.
KILN_C(dnnl_status_t, dnnl_memory_desc_query)
(const_dnnl_memory_desc_t desc, dnnl_query_t what, void *result);
/// The same. A tensor has one buffer, so `index` is 0.
KILN_C(dnnl_status_t, dnnl_memory_desc_query_v2)
(const_dnnl_memory_desc_t desc, dnnl_query_t what, int index, void *result);
/// 1 if shape, type and the place of every element agree, and otherwise 0.
KILN_C(int, dnnl_memory_desc_equal)(const_dnnl_memory_desc_t a, const_dnnl_memory_desc_t b);
/// Bytes that a buffer needs.
KILN_C(size_t, dnnl_memory_desc_get_size)(const_dnnl_memory_desc_t desc);
/// The same for `index` 0, and otherwise 0.
KILN_C(size_t, dnnl_memory_desc_get_size_v2)(const_dnnl_memory_desc_t desc, int index);
/// Frees a descriptor.
KILN_C(dnnl_status_t, dnnl_memory_desc_destroy)(dnnl_memory_desc_t desc);

/// Makes a memory that borrows `buffer`, which may also be DNNL_MEMORY_NONE or
/// DNNL_MEMORY_ALLOCATE.
KILN_C(dnnl_status_t, dnnl_memory_create)
(dnnl_memory_t *memory, const_dnnl_memory_desc_t desc, dnnl_engine_t engine, void *buffer);
/// The same, from a list of one buffer.
KILN_C(dnnl_status_t, dnnl_memory_create_v2)
(dnnl_memory_t *memory, const_dnnl_memory_desc_t desc, dnnl_engine_t engine, int count,
 void **buffers);
/// Makes a memory that holds a copy of one value.
KILN_C(dnnl_status_t, dnnl_memory_create_host_scalar)
(dnnl_memory_t *memory, const_dnnl_memory_desc_t desc, void *value);
/// Reads that value.
KILN_C(dnnl_status_t, dnnl_memory_get_host_scalar_value)(const_dnnl_memory_t memory, void *value);
/// Changes it.
KILN_C(dnnl_status_t, dnnl_memory_set_host_scalar_value)(dnnl_memory_t memory, const void *value);
/// Lends the memory's descriptor.
KILN_C(dnnl_status_t, dnnl_memory_get_memory_desc)
(const_dnnl_memory_t memory, const_dnnl_memory_desc_t *desc);
/// Lends its engine.
KILN_C(dnnl_status_t, dnnl_memory_get_engine)(const_dnnl_memory_t memory, dnnl_engine_t *engine);
/// Gives its buffer.
KILN_C(dnnl_status_t, dnnl_memory_get_data_handle)(const_dnnl_memory_t memory, void **buffer);
/// The same; `index` is 0.
KILN_C(dnnl_status_t, dnnl_memory_get_data_handle_v2)
(const_dnnl_memory_t memory, void **buffer, int index);
/// Borrows another buffer.
KILN_C(dnnl_status_t, dnnl_memory_set_data_handle)(dnnl_memory_t memory, void *buffer);
/// The same; `index` is 0.
KILN_C(dnnl_status_t, dnnl_memory_set_data_handle_v2)
(dnnl_memory_t memory, void *buffer, int index);
/// Gives the buffer, which the host can always address.
KILN_C(dnnl_status_t, dnnl_memory_map_data)(const_dnnl_memory_t memory, void **mapped);
/// The same; `index` is 0.
KILN_C(dnnl_status_t, dnnl_memory_map_data_v2)
(const_dnnl_memory_t memory, void **mapped, int index);
/// Does nothing.
KILN_C(dnnl_status_t, dnnl_memory_unmap_data)(const_dnnl_memory_t memory, void *mapped);
/// Does nothing.
KILN_C(dnnl_status_t, dnnl_memory_unmap_data_v2)
(const_dnnl_memory_t memory, void *mapped, int index);
/// Frees a memory, and the buffer if the library allocated it.
KILN_C(dnnl_status_t, dnnl_memory_destroy)(dnnl_memory_t memory);
