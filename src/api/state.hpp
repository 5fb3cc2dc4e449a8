// What the handles of the public API refer to.
#pragma once

#include <cstdlib>
#include <new>

#include "common/error.hpp"
#include "common/problem/attributes.hpp"
#include "kiln/kiln.hpp"

namespace kiln::impl {

struct engine_state_t {};

struct stream_state_t {
    engine owner;
    bool uses_openmp = true;
    threadpool_interop::threadpool_iface *pool = nullptr;
};

struct memory_state_t {
    memory::desc desc;
    engine owner;
    char *data = nullptr;
    std::unique_ptr<char, decltype(&std::free)> allocation{nullptr, &std::free};
};

struct post_ops_state_t {
    std::vector<post_op_t> chain;
};

struct attr_state_t {
    attr_state_t() { attributes.fpmath = get_default_fpmath_mode(); }

    attributes_t attributes; // without the post-ops, which the C API lends out as an object
    post_ops_state_t post_ops;
    scratchpad_mode scratchpad = scratchpad_mode::library;
    accumulation_mode accumulation = accumulation_mode::strict;
    bool fpmath_applies_to_int = false, deterministic = false;
};

// The library's access to the private side of handles.
struct api_t {
    static memory::desc wrap(const tensor_t &tensor) {
        return memory::desc(std::make_shared<const tensor_t>(tensor));
    }
    static memory::desc empty_desc() { return memory::desc(std::shared_ptr<const tensor_t>()); }
    static void assign(primitive_desc_base &pd, std::shared_ptr<const choice_t> choice) {
        pd.reset(std::move(choice));
    }
};

// Runs `work`, which must not call the user's code, so that it throws nothing but kiln::error.
template <typename work_t>
auto with_kiln_errors(const work_t &work) {
    try {
        return work();
    } catch (const error &) {
        throw;
    } catch (const std::bad_alloc &) {
        fail(status::out_of_memory, "out of memory");
    } catch (const std::exception &other) {
        fail(status::runtime_error, text("internal error: ", other.what()));
    }
}

} // namespace kiln::impl
