// The threads on which a quantized layer packs and unpacks its weights.
#include <sys/wait.h>

#include <filesystem>

#include "child.hpp"
#include "jobs.hpp"
#include "kiln/quantized.hpp"

namespace kiln::test {
namespace {

// Enough of them that packing is worth a team.
quantized::weights many_weights() {
    const desc plain({256, 256, 3, 3}, s8, tag::oihw);
    const memory values(plain, cpu);
    for (size_t i = 0; i < plain.get_size(); ++i) values.map_data<int8_t>()[i] = int8_t(i % 251);
    return values;
}

TEST(quantized_threads, none_start_without_a_stream) {
    in_new_process([] {
        const auto threads = [] {
            return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
        };
        const auto before = threads();
        const quantized::weights given = many_weights();
        EXPECT_TRUE(bytes_of(quantized::convolution(given).unpack().values) ==
                    bytes_of(given.values));
        EXPECT_TRUE(bytes_of(quantized::packed_weights(given).unpack()) == bytes_of(given.values));
        EXPECT_EQ(threads(), before);
    });
}

TEST(quantized_threads, the_child_of_a_fork_packs_alone_or_on_its_pool) {
    const quantized::weights given = many_weights();
    const quantized::convolution of_parent(given, {}, {}, on);
    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        pool_t pool;
        const quantized::convolution unaided(given), pooled(given, {}, {}, pool.as_stream());
        const auto holds_given = [&](const quantized::weights &unpacked) {
            return bytes_of(unpacked.values) == bytes_of(given.values);
        };
        _exit(
            int(!(pool.most_jobs > 1 && holds_given(of_parent.unpack()) &&
                  holds_given(unaided.unpack()) && holds_given(pooled.unpack(pool.as_stream())))));
    }
    int ending = -1;
    ASSERT_EQ(waitpid(child, &ending, 0), child);
    EXPECT_EQ(ending, 0);
}

} // namespace
} // namespace kiln::test
