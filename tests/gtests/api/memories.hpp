// Fills and reads memories through the public API.
#pragma once

#include "kiln/kiln.hpp"

namespace kiln::test {

using tag = memory::format_tag;
using desc = memory::desc;
using arguments = std::unordered_map<int, memory>;
using enum detail::data_type;

inline const engine cpu(engine::kind::cpu, 0);
inline const stream on(cpu);
inline const stream alone = threadpool_interop::make_stream(cpu, nullptr);
constexpr auto inference = prop_kind::forward_inference;

// Values are listed row-major, and repeat if there are too few.
memory holding(const desc &as, const std::vector<float> &values);
// Seeded real numbers in [-scale, scale].
memory random_memory(const desc &as, float scale = 1);
std::vector<float> values_of(const memory &of);
std::vector<char> bytes_of(const memory &of);

// The keys of the tensors that `pd` reads or writes, and of the main one that it writes.
std::vector<int> tensor_ids(const primitive_desc_base &pd);
int output_id(const primitive_desc_base &pd);

// Random memories for those tensors, a scratchpad, and a zero point for the source.
arguments arguments_for(const primitive_desc_base &pd);

} // namespace kiln::test
