// What the harness needs of a library. adaptor/ implements it once, against dnnl.hpp, and is
// compiled against kiln and against oneDNN.
#pragma once

#include "problem.hpp"

#include <memory>
#include <stdexcept>

namespace benchdnn {

// The library's own error, on creation or execution.
struct refusal_t : std::runtime_error {
    enum kind_t { unimplemented, invalid_arguments, other } kind;
    refusal_t(kind_t why, const std::string &message) : std::runtime_error(message), kind(why) {}
};

// A created primitive. Tensors are named as in its problem, with `scratchpad` and `workspace`.
class primitive_t {
public:
    virtual ~primitive_t() = default;
    virtual std::string implementation() const = 0;
    virtual std::size_t bytes(const std::string &tensor) const = 0;
    // Whether the library laid the tensor out in this format.
    virtual bool has_format(const std::string &tensor, const format_t &format) const = 0;
    virtual void bind(const std::string &tensor, void *buffer) = 0;
    // The library's reorders between row-major data and a bound buffer.
    virtual void pack(const std::string &tensor, void *row_major) = 0;
    virtual void unpack(const std::string &tensor, void *row_major) = 0;
    virtual void execute() = 0;
    // One of `shares` parts of the work, on the calling thread.
    virtual void execute_share(int share, int shares) = 0;
};

struct library_t {
    // Caps the library at an ISA, emulating what the host lacks if asked. False if it cannot run.
    bool (*select_isa)(const std::string &isa, bool emulate);
    std::string (*effective_isa)();
    std::unique_ptr<primitive_t> (*create)(const problem_t &problem);
};

constexpr const char *isa_names =
    "sse41 avx avx2 avx2_vnni avx512_core avx512_core_vnni avx512_core_bf16 avx512_core_amx";

} // namespace benchdnn

// kiln's in the program itself, oneDNN's in the module that it loads.
extern "C" [[gnu::visibility("default")]] const benchdnn::library_t *benchdnn_library();
