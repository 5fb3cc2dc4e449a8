// Reads a front end's options from text.
#include "graph/options.hpp"

#include <charconv>

#include "common/error.hpp"

namespace kiln::graph {

options_t parse_options(const std::map<std::string, std::string> &given) {
    options_t options;
    for (const auto &[name, value] : given) {
        if (name == "precision") {
            impl::require(value == "f32" || value == "bf16",
                          "kiln's option precision must be f32 or bf16, but is '", value, "'");
            options.precision = value == "f32" ? precision_t::f32 : precision_t::bf16;
        } else if (name == "algorithms") {
            impl::require(value == "fast" || value == "direct",
                          "kiln's option algorithms must be fast or direct, but is '", value, "'");
            options.algorithms = value == "fast" ? algorithms::fast : algorithms::direct;
        } else {
            impl::require(name == "max_weights_growth", "kiln has no option '", name,
                          "'; it has precision, algorithms and max_weights_growth");
            const char *const end = value.data() + value.size();
            const auto read = std::from_chars(value.data(), end, options.max_weights_growth);
            impl::require(read.ec == std::errc() && read.ptr == end &&
                              options.max_weights_growth >= 1,
                          "kiln's option max_weights_growth must be a number of at least 1, "
                          "but is '",
                          value, "'");
        }
    }
    return options;
}

} // namespace kiln::graph
