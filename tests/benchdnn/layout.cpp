// Format tags and the offsets that they stand for.
#include "layout.hpp"

#include "text.hpp"

#include <cctype>

namespace benchdnn {
namespace {

constexpr const char *digits = "0123456789";

int dimension_of(char letter) { return std::tolower(static_cast<unsigned char>(letter)) - 'a'; }

struct block_t {
    int dimension;
    dim_t size;
};

// The blocks that follow the outer letters, outermost first.
std::vector<block_t> blocks_of(const std::string &tag, std::size_t rank) {
    std::vector<block_t> blocks;
    for (std::size_t at = rank; at < tag.size();) {
        const std::size_t letter = tag.find_first_not_of(digits, at);
        if (letter == std::string::npos) reject("a format tag", tag);
        const dim_t size = to_integer(tag.substr(at, letter - at), 1, INT32_MAX);
        if (size > 64 || blocks.size() == 4)
            throw unsupported_t("the blocked tag " + tag + " is not known to benchdnn");
        blocks.push_back({dimension_of(tag[letter]), size});
        at = letter + 1;
    }
    return blocks;
}

// Replaces names of dimensions (n, c, h, w, ...) by their positions (a, b, c, d, ...).
std::string to_letters(std::string tag) {
    const std::string lower = lower_case(tag);
    if (lower.find_first_of("gnoi") == std::string::npos) return tag;
    std::string present;
    for (const char name : std::string("gnoicdhw"))
        if (lower.find(name) != std::string::npos) present += name;
    for (std::size_t i = 0; i < tag.size(); ++i) {
        const std::size_t position = present.find(lower[i]);
        if (position != std::string::npos)
            tag[i] = char((tag[i] == lower[i] ? 'a' : 'A') + position);
    }
    return tag;
}

// An offset is the sum of one entry per dimension.
dims_t sum_tables(const std::vector<dims_t> &tables, dim_t base) {
    dims_t offsets{base};
    for (const auto &table : tables) {
        dims_t longer(offsets.size() * table.size());
        dim_t *next = longer.data();
        for (const dim_t outer : offsets)
            for (const dim_t inner : table) *next++ = outer + inner;
        offsets = std::move(longer);
    }
    return offsets;
}

layout_t blocked_layout(const dims_t &dims, const std::string &tag) {
    const auto blocks = blocks_of(tag, dims.size());
    dims_t outer = dims;
    dim_t block_volume = 1;
    for (const auto &block : blocks) {
        outer[block.dimension] = (outer[block.dimension] + block.size - 1) / block.size;
        block_volume *= block.size;
    }
    const dims_t strides = strides_of(tag, outer);
    std::vector<dims_t> tables(dims.size());
    for (std::size_t d = 0; d < dims.size(); ++d)
        for (dim_t i = 0; i < dims[d]; ++i) {
            dim_t rest = i, offset = 0, stride = 1;
            for (auto block = blocks.rbegin(); block != blocks.rend(); ++block) {
                if (block->dimension == int(d)) {
                    offset += rest % block->size * stride;
                    rest /= block->size;
                }
                stride *= block->size;
            }
            tables[d].push_back(offset + rest * strides[d] * block_volume);
        }
    return {sum_tables(tables, 0), volume(outer) * block_volume};
}

} // namespace

std::string spell_out(const std::string &tag, std::size_t rank) {
    if (among(tag, "tn nt tnc ntc") || tag.starts_with("ld"))
        throw unsupported_t("the tags of recurrent layers are not known to benchdnn");
    if (lower_case(tag).find('a') != std::string::npos && matches("^[a-lA-L]{7}", tag))
        throw unsupported_t("tensors have at most 6 dimensions");
    const std::string letters = to_letters(tag);
    const std::string outer = letters.substr(0, letters.find_first_of(digits));
    const std::string lower = lower_case(outer);
    if (outer.empty() || lower.find_first_not_of("abcdefx") != std::string::npos)
        reject("a format tag such as abx, nhwc or aBx16b", tag);

    const bool open = lower.find('x') != std::string::npos;
    std::string spelled;
    for (std::size_t i = 0; i < outer.size(); ++i) {
        if (lower.find(lower[i]) != i) reject("a format tag that names each dimension once", tag);
        if (lower[i] == 'x') {
            for (char letter = 'a'; dimension_of(letter) < int(rank); ++letter)
                if (lower.find(letter) == std::string::npos) spelled += letter;
        } else if (!open || dimension_of(outer[i]) < int(rank)) {
            spelled += outer[i];
        }
    }
    bool fits = spelled.size() == rank;
    for (const char letter : spelled) fits &= dimension_of(letter) < int(rank);
    spelled += letters.substr(outer.size());
    if (fits)
        for (const auto &block : blocks_of(spelled, rank))
            fits &= block.dimension >= 0 && block.dimension < int(rank);
    if (!fits)
        throw unsupported_t("the tag " + tag + " does not fit " + std::to_string(rank) +
                            " dimensions");
    return spelled;
}

format_t to_format(const std::string &text, const dims_t &dims) {
    format_t format;
    if (text == "any" || text == "undef") return format;
    const std::size_t view = text.find("/view");
    format.tag = spell_out(text.substr(0, view), dims.size());
    if (view == std::string::npos) return format;

    if (is_blocked(format)) reject("a view of a tag without blocks", text);
    const dim_t mask = to_integer(text.substr(view + 5), 0, 63);
    for (std::size_t d = 0; d < dims.size(); ++d) {
        const dim_t narrower = mask >> d & 1;
        format.parent.push_back(dims[d] + 3 * narrower);
        format.origin.push_back(narrower);
    }
    return format;
}

format_t row_major(std::size_t rank) { return to_format("x", dims_t(rank)); }

bool is_blocked(const format_t &format) {
    return format.tag.find_first_of(digits) != std::string::npos;
}

dims_t strides_of(const std::string &tag, const dims_t &dims) {
    dims_t strides(dims.size());
    dim_t stride = 1;
    for (std::size_t i = dims.size(); i-- > 0;) {
        const int d = dimension_of(tag[i]);
        strides[d] = stride;
        stride *= dims[d] ? dims[d] : 1;
    }
    return strides;
}

dims_t offsets_of(const dims_t &dims, const dims_t &strides) {
    std::vector<dims_t> tables(dims.size());
    for (std::size_t d = 0; d < dims.size(); ++d)
        for (dim_t i = 0; i < dims[d]; ++i) tables[d].push_back(i * strides[d]);
    return sum_tables(tables, 0);
}

layout_t layout_of(const dims_t &dims, const format_t &format) {
    if (!format.strides.empty()) {
        dims_t offsets = offsets_of(dims, format.strides);
        const dim_t size = offsets.empty() ? 0 : offsets.back() + 1;
        return {std::move(offsets), size};
    }
    if (format.parent.empty()) return blocked_layout(dims, format.tag);

    const dims_t strides = strides_of(format.tag, format.parent);
    layout_t layout{offsets_of(dims, strides), volume(format.parent)};
    dim_t base = 0;
    for (std::size_t d = 0; d < dims.size(); ++d) base += format.origin[d] * strides[d];
    for (dim_t &offset : layout.offsets) offset += base;
    return layout;
}

} // namespace benchdnn
