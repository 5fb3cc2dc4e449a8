// Frees the objects that C++ handles took over from the C API.
#include "api/state.hpp"

namespace kiln::impl {

void destroy(const engine_state_t *state) { delete state; }
void destroy(const stream_state_t *state) { delete state; }
void destroy(const tensor_t *state) { delete state; }
void destroy(const memory_state_t *state) { delete state; }
void destroy(const post_ops_state_t *state) { delete state; }
void destroy(const attr_state_t *state) { delete state; }

} // namespace kiln::impl
