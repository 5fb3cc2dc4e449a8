// A libFuzzer target: any text is a batch file that parses, is skipped, or gets a located error.
#include <cstdlib>

#include "../driver.hpp"
#include "../library.hpp"
#include "../options.hpp"

// Parsing must not reach a library.
const benchdnn::library_t *benchdnn_library() { std::abort(); }

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size) {
    using namespace benchdnn;
    const std::string text(data, data + size);
    // The C library compiles the patterns, and nested counts in one can take it any time.
    if (text.find('{') != std::string::npos) return 0;

    struct enough_t {};
    int cases = 0;
    try {
        script_t(text).for_each_case([&](const case_t &source) {
            if (++cases > 20) throw enough_t{};
            try {
                parse_case(source, false);
            } catch (const unsupported_t &) {
                return;
            }
        });
    } catch (const input_error_t &) {
        return 0;
    } catch (const enough_t &) {
        return 0;
    }
    return 0;
}
