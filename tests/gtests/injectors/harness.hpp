// Runs the epilogue alone, on sums that lie in memory.
#pragma once

#include <vector>

#include "cpu/x64/injectors/output.hpp"
#include "native_isas.hpp"

namespace kiln::impl::x64 {

// Leaves the epilogue only the registers that it declares.
class test_kernel_t : public jit_generator {
public:
    struct conf_t {
        cpu_isa isa;
        int rows; // of the tile; 0 for a loop over memory
        int vectors;
        int last_lanes; // 0 for a count at run time
        epilogue_conf_t epilogue;
    };
    struct args_t {
        const void *sums; // rows of whole vectors
        const epilogue_values_t *values;
        const dim_t *row_offsets;
        dim_t rows, column, last_lanes;
    };

    explicit test_kernel_t(const conf_t &conf)
        : jit_generator("test", conf.isa, sizeof(args_t)), conf_(conf) {}

    void generate() {
        const auto sums = lease_argument(offsetof(args_t, sums));
        const auto offsets = lease_argument(offsetof(args_t, row_offsets));
        const auto count = lease_argument(offsetof(args_t, last_lanes));
        const lanes_t lanes =
            conf_.last_lanes == 0 ? lanes_t(*this, count) : lanes_t(*this, conf_.last_lanes);
        std::vector<lease_t<Reg64>> taken;
        while (taken.size() < 15 - 3 - 5) taken.push_back(lease_gpr());
        const Address column = argument(offsetof(args_t, column));
        const output_block_t block{argument(offsetof(args_t, values)), offsets, 8, column, lanes};
        const int row_bytes = conf_.vectors * vector_bytes();
        if (conf_.rows == 0)
            return emit_epilogue(*this, conf_.epilogue, sums, row_bytes,
                                 argument(offsetof(args_t, rows)), conf_.vectors, block);
        const auto tile = lease_tile(conf_.rows, conf_.vectors);
        const auto rest = lease_tile(free_vectors() - epilogue_registers(isa(), conf_.epilogue), 1);
        for (int row = 0; row < conf_.rows; ++row)
            for (int i = 0; i < conf_.vectors; ++i)
                vmovups(tile(row, i), ptr[sums + row * row_bytes + i * vector_bytes()]);
        emit_epilogue(*this, conf_.epilogue, tile, block);
    }

private:
    conf_t conf_;
};

} // namespace kiln::impl::x64
