// Memory descriptors and memories.
#include <cstring>

#include "api/spellings.hpp"
#include "api/state.hpp"
#include "common/tensor/layout.hpp"
#include "common/tensor/reshape.hpp"

namespace kiln {

using namespace impl;

std::string_view impl::spelling_of(memory::format_tag tag) {
    static constexpr auto tags = KILN_SPELLINGS(KILN_DETAIL_SPELLED_TAGS);
    return tags.of_tag(int(tag));
}

namespace {

template <typename make_t>
memory::desc made_by(bool allow_empty, const make_t &make) {
    try {
        return with_kiln_errors([&] { return api_t::wrap(make()); });
    } catch (const error &) {
        if (!allow_empty) throw;
        return api_t::empty_desc();
    }
}

memory::dims first(const dims_t &values, int count) {
    return {values.begin(), values.begin() + count};
}

void require_only_buffer(int index) {
    require(index == 0, "a tensor has one buffer, so the index must be 0, but is ", index);
}

// The checksum also covers the version, because the layout of a tensor_t may change with it.
struct blob_t {
    tensor_t tensor;
    uint64_t checksum;
};

uint64_t checksum_of(const uint8_t *blob) {
    uint64_t hash = version()->major * 1000000 + version()->minor * 1000 + version()->patch;
    for (size_t i = 0; i < sizeof(tensor_t); ++i) hash = (hash ^ blob[i]) * 0x100000001b3;
    return hash;
}

char *allocate(memory_state_t &state) {
    const tensor_t &tensor = *state.desc.get();
    const dim_t bytes = round_up(bytes_of(tensor), 64);
    if (bytes == 0) return nullptr;
    state.allocation.reset(static_cast<char *>(std::aligned_alloc(64, bytes)));
    if (!state.allocation)
        fail(status::out_of_memory, text("cannot allocate ", bytes, " bytes for ", tensor));
    zero_padding(tensor, state.allocation.get() + tensor.offset0 * size_of(tensor.type));
    return state.allocation.get();
}

void *only_handle(const std::vector<void *> &handles) {
    require(handles.size() == 1, "a tensor has one buffer, but handles has ", handles.size());
    return handles[0];
}

} // namespace

size_t memory::data_type_size(data_type adata_type) { return size_of(adata_type); }

memory::desc::desc() {
    static constexpr tensor_t zero;
    reset({std::shared_ptr<const tensor_t>(), &zero});
}

memory::desc::desc(const dims &adims, data_type adata_type, format_tag aformat_tag,
                   bool allow_empty)
    : desc(made_by(allow_empty, [&] {
          if (aformat_tag == format_tag::undef) return tensor_t();
          const tensor_t tensor = any_tensor(adims, adata_type);
          if (aformat_tag == format_tag::any || tensor.is_absent()) return tensor;
          return with_spelling(tensor, spelling_of(aformat_tag));
      })) {}

memory::desc::desc(const dims &adims, data_type adata_type, const dims &strides, bool allow_empty)
    : desc(made_by(allow_empty, [&] {
          const sizes_t used(strides.data(), std::min(strides.size(), adims.size()));
          return with_strides(any_tensor(adims, adata_type), used);
      })) {}

memory::desc::desc(const std::vector<uint8_t> &blob) {
    blob_t saved{};
    require(blob.size() == sizeof saved, "a descriptor's blob has ", sizeof saved,
            " bytes, but this one has ", blob.size());
    std::memcpy(&saved, blob.data(), sizeof saved);
    require(saved.checksum == checksum_of(blob.data()),
            "the blob is damaged, or from another version of kiln");
    *this = api_t::wrap(saved.tensor);
}

std::vector<uint8_t> memory::desc::get_blob() const {
    blob_t saved{*get(), 0};
#if __has_builtin(__builtin_clear_padding)
    __builtin_clear_padding(&saved);
#endif
    const auto *bytes = reinterpret_cast<const uint8_t *>(&saved);
    saved.checksum = checksum_of(bytes);
    return {bytes, bytes + sizeof saved};
}

memory::desc memory::desc::host_scalar(data_type adata_type) {
    return {{1}, adata_type, format_tag::a};
}

memory::desc memory::desc::submemory_desc(const dims &adims, const dims &offsets,
                                          bool allow_empty) const {
    return made_by(allow_empty, [&] { return submemory(*get(), adims, offsets); });
}

memory::desc memory::desc::reshape(const dims &adims, bool allow_empty) const {
    return made_by(allow_empty, [&] { return impl::reshape(*get(), adims); });
}

memory::desc memory::desc::permute_axes(const std::vector<int> &permutation,
                                        bool allow_empty) const {
    return made_by(allow_empty, [&] { return impl::permute_axes(*get(), permutation); });
}

int memory::desc::get_ndims() const { return get()->ndims; }

memory::dims memory::desc::get_dims() const { return first(get()->dims, get_ndims()); }

memory::dims memory::desc::get_padded_dims() const {
    return first(get()->padded_dims, get_ndims());
}

memory::dims memory::desc::get_padded_offsets() const { return first({}, get_ndims()); }

memory::dim memory::desc::get_submemory_offset() const { return get()->offset0; }

memory::dims memory::desc::get_strides() const {
    return first(get()->strides, get()->layout == layout_t::strided ? get_ndims() : 0);
}

int memory::desc::get_inner_nblks() const { return get()->inner_blocks; }

memory::dims memory::desc::get_inner_blks() const {
    return first(get()->inner_sizes, get_inner_nblks());
}

memory::dims memory::desc::get_inner_idxs() const {
    return first(get()->inner_axes, get_inner_nblks());
}

memory::data_type memory::desc::get_data_type(int index) const {
    return index == 0 ? get()->type : data_type::undef;
}

memory::format_kind memory::desc::get_format_kind() const {
    constexpr std::array kinds = {format_kind::undef, format_kind::any, format_kind::blocked,
                                  format_kind::opaque};
    return kinds[size_t(get()->layout)];
}

size_t memory::desc::get_size(int index) const {
    if (index != 0) return 0;
    return has_runtime_sizes(*get()) ? KILN_RUNTIME_SIZE_VAL : size_t(bytes_of(*get()));
}

bool memory::desc::is_zero() const { return !*this || get()->is_absent(); }

bool memory::desc::operator==(const desc &other) const {
    if (is_zero() || other.is_zero()) return is_zero() == other.is_zero();
    return same_tensor(*get(), *other.get());
}

memory::memory(const desc &md, const engine &aengine) : memory(md, aengine, KILN_MEMORY_ALLOCATE) {}

memory::memory(const desc &md, const engine &aengine, const std::vector<void *> &handles)
    : memory(md, aengine, only_handle(handles)) {}

memory::memory(const desc &md, const engine &aengine, void *handle) {
    require(bool(aengine), "a memory needs an engine, but was given an empty handle");
    require(!md.get()->is_any() && !has_runtime_sizes(*md.get()),
            "a memory needs a layout and known sizes, but was given ", *md.get());
    reset(with_kiln_errors([&] {
        return std::make_shared<memory_state_t>(memory_state_t{md, aengine});
    }));
    get()->data = handle == KILN_MEMORY_ALLOCATE ? allocate(*get()) : static_cast<char *>(handle);
}

memory::desc memory::get_desc() const { return get()->desc; }

engine memory::get_engine() const { return get()->owner; }

void *memory::get_data_handle(int index) const {
    require_only_buffer(index);
    return get()->data;
}

void memory::set_data_handle(void *handle, int index) const {
    require_only_buffer(index);
    require(handle != KILN_MEMORY_ALLOCATE, "only a memory's constructor allocates");
    get()->data = static_cast<char *>(handle);
}

void *memory::scalar_of_size(size_t bytes) const {
    const tensor_t &tensor = *get()->desc.get();
    require(tensor.elements() == 1 && size_t(size_of(tensor.type)) == bytes, "a scalar of ", bytes,
            " bytes does not match a memory of ", tensor);
    require(get()->data != nullptr, "the scalar's memory has no buffer");
    return get()->data + tensor.offset0 * bytes;
}

} // namespace kiln
