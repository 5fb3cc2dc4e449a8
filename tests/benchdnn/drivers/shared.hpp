// Flags and descriptors that several drivers read and draw in the same way.
#pragma once

#include "../geometry.hpp"

namespace benchdnn {

// Reads `a:b:c` with `count` types, or one type for all.
std::vector<type_t> to_types(const std::string &text, std::size_t count);
// Reads a descriptor such as `2x3:3x4_n"name"`.
std::vector<dims_t> parse_shapes(reader_t &reader, problem_t &problem, std::size_t fewest,
                                 std::size_t most);
// The sizes that two tensors both broadcast to.
dims_t broadcast_dims(dims_t a, const dims_t &b);
// Reads --dir for a primitive that kiln offers forward only, and returns it.
std::string parse_forward(reader_t &reader, problem_t &problem, const std::string &fallback);
// Reads --sdt, --stag, --ddt and --dtag.
void add_source_and_result(reader_t &reader, problem_t &problem, const dims_t &dims,
                           const std::string &default_dtag);
// Takes a key whose value need not be an integer out of a descriptor.
float cut_real(std::string &descriptor, const std::string &key, float fallback);
// The batch, the channels and the spatial sizes of a descriptor such as `mb1ic8ih4`.
dims_t parse_image(reader_t &reader, problem_t &problem, const descriptor_t &descriptor);
std::string describe_image(const dims_t &dims);
// Reads --strides, with one field for each of these tensors.
void parse_strides(reader_t &reader, problem_t &problem, const strings_t &tensors);
// Reads --inplace, which has the output overwrite this input.
void parse_in_place(reader_t &reader, problem_t &problem, const std::string &input);

constexpr const char *glue_type = "f32 f32 f32 bf16 f16 s8 u8";
constexpr const char *any_type = "f32 f32 f32 bf16 f16 s32 s8 u8";
// A small tensor with a tail in its channels or its last dimension.
dims_t draw_dims(sweep_t &sweep, std::size_t rank);
// A layout for activations: channels last or first, blocked, or a view.
std::string draw_tag(sweep_t &sweep, std::size_t rank);

} // namespace benchdnn
