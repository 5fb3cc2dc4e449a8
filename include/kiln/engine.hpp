// The device that primitives run on, and the stream that they are executed in.
#pragma once

#include <cstddef>

#include "kiln/flags.hpp"
#include "kiln/handle.hpp"

namespace kiln {

/// A device. The only one is the CPU, and objects made for one engine work with any other.
struct KILN_API engine : handle<const impl::engine_state_t> {
    /// Kinds of device. There are no GPU engines.
    enum class kind { any, cpu, gpu };

    using handle::handle;

    /// An empty handle.
    engine() = default;
    /// Device number `index` of a kind: use `engine(engine::kind::cpu, 0)`.
    engine(kind akind, size_t index);

    /// How many devices of a kind there are: one CPU and nothing else.
    static size_t get_count(kind akind);
    /// Always kind::cpu.
    kind get_kind() const;
};

/// Says which threads execute a primitive: OpenMP's, or those of a pool (see kiln/threadpool.hpp).
/// Execution is synchronous, and threads may share a stream.
struct KILN_API stream : handle<impl::stream_state_t> {
    /// Accepted for compatibility: work always finishes in order.
    enum class flags : unsigned { in_order = 1, out_of_order = 2, default_flags = in_order };

    using handle::handle;

    /// An empty handle.
    stream() = default;
    /// A stream that runs on OpenMP's threads.
    explicit stream(const engine &aengine, flags aflags = flags::default_flags);

    /// The engine that the stream was made for.
    engine get_engine() const;
    /// Returns at once, because `execute` returns only when its work is done.
    stream &wait();
};

/// Gives stream::flags the operators of kiln/flags.hpp.
template <>
inline constexpr bool detail::is_flag_set<stream::flags> = true;

} // namespace kiln
