// Each thread's tile state, the conditions on which AMX instructions fault, and their counts.
#include "emulator/tiles.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "emulator/cache_model.hpp"
#include "emulator/counters.hpp"
#include "emulator/tile_multiply.hpp"

namespace kiln::emulator {
namespace {

constexpr int tile_count = 8;

// As ldtilecfg reads it.
struct configuration_t {
    uint8_t palette, start_row;
    std::array<uint8_t, 14> reserved;
    std::array<uint16_t, tile_count> row_bytes, reserved_row_bytes;
    std::array<uint8_t, tile_count> rows, reserved_rows;
};
static_assert(sizeof(configuration_t) == 64);

constinit thread_local configuration_t configuration{};
constinit thread_local std::array<tile_t, tile_count> tiles{};
constinit thread_local cache_model_t level_1{};

std::atomic<bool> permitted = true;
std::atomic<int64_t> multiplies, loads, stores, configurations, releases, load_misses;

fault_t check_configuration(const configuration_t &given) {
    const auto zero = [](const auto &values) { return std::ranges::max(values) == 0; };
    if (given.palette > 1) return general_protection("the palette is above 1");
    if (!zero(given.reserved) || !zero(given.reserved_row_bytes) || !zero(given.reserved_rows))
        return general_protection("a reserved byte of the configuration is set");
    for (int tile = 0; tile < tile_count; ++tile) {
        if (given.row_bytes[tile] > max_row_bytes)
            return general_protection("a tile has more than 64 bytes in a row");
        if (given.rows[tile] > max_tile_rows)
            return general_protection("a tile has more than 16 rows");
        if ((given.rows[tile] == 0) != (given.row_bytes[tile] == 0))
            return general_protection("only one of a tile's rows and row bytes is zero");
    }
    return {};
}

fault_t check_usable(int tile) {
    if (configuration.palette == 0) return invalid_opcode("the tiles are not configured");
    if (configuration.rows[tile] == 0) return invalid_opcode("a tile is empty");
    if (!permitted) return invalid_opcode("the process has not asked Linux for the tile data");
    return {};
}

fault_t check_whole_cells(int tile) {
    if (const fault_t fault = check_usable(tile)) return fault;
    if (configuration.row_bytes[tile] % 4 != 0)
        return invalid_opcode("a tile's row bytes are not a multiple of 4");
    return {};
}

fault_t release() {
    configuration = {};
    ++releases;
    return {};
}

fault_t configure(const uint8_t *memory) {
    configuration_t given;
    std::memcpy(&given, memory, sizeof given);
    if (given.palette == 0) return release();
    if (const fault_t fault = check_configuration(given)) return fault;
    configuration = given;
    tiles = {};
    ++configurations;
    return {};
}

fault_t zero(int tile) {
    if (const fault_t fault = check_usable(tile)) return fault;
    tiles[tile] = {};
    configuration.start_row = 0;
    return {};
}

fault_t load_or_store(const instruction_t &instruction, const context_t &context) {
    const int tile = instruction.registers[0];
    if (const fault_t fault = check_whole_cells(tile)) return fault;
    const int rows = configuration.rows[tile], bytes = configuration.row_bytes[tile];
    if (configuration.start_row >= rows)
        return invalid_opcode("the start row is past the tile's last row");

    const bool load = instruction.opcode != opcode_t::tilestored;
    const auto use = instruction.opcode == opcode_t::tileloaddt1 ? cache_model_t::use_t::once
                                                                 : cache_model_t::use_t::again;
    const uint64_t base = context.base_address(instruction);
    const uint64_t stride = context.scaled_index(instruction);
    int misses = 0;
    for (int row = configuration.start_row; row < rows; ++row) {
        void *memory = reinterpret_cast<void *>(base + row * stride);
        void *cells = tiles[tile].cells[row];
        std::memcpy(load ? cells : memory, load ? memory : cells, bytes);
        misses += level_1.touch(base + row * stride, bytes, use);
    }
    if (load) load_misses += misses;
    configuration.start_row = 0;
    ++(load ? loads : stores);
    return {};
}

fault_t multiply(const instruction_t &instruction) {
    for (const int tile : instruction.registers)
        if (const fault_t fault = check_whole_cells(tile)) return fault;
    const auto [c, a, b] = instruction.registers;
    const auto &rows = configuration.rows;
    const auto &row_bytes = configuration.row_bytes;
    if (rows[c] != rows[a]) return invalid_opcode("C and A differ in rows");
    if (row_bytes[c] != row_bytes[b]) return invalid_opcode("C and B differ in row bytes");
    if (row_bytes[a] != 4 * rows[b]) return invalid_opcode("A's row bytes are not 4 × B's rows");

    multiply_tiles(instruction.opcode, tiles[c], tiles[a], tiles[b], rows[c], rows[b]);
    configuration.start_row = 0;
    ++multiplies;
    return {};
}

} // namespace

fault_t execute_on_tiles(const instruction_t &instruction, const context_t &context) {
    switch (instruction.opcode) {
    case opcode_t::ldtilecfg: return configure(context.address(instruction));
    case opcode_t::sttilecfg:
        std::memcpy(context.address(instruction), &configuration, sizeof configuration);
        return {};
    case opcode_t::tilerelease: return release();
    case opcode_t::tilezero: return zero(instruction.registers[0]);
    case opcode_t::tileloadd:
    case opcode_t::tileloaddt1:
    case opcode_t::tilestored: return load_or_store(instruction, context);
    default: return multiply(instruction);
    }
}

void take_configuration(const uint8_t *from_host) {
    if (std::memcmp(from_host, &configuration, sizeof configuration) != 0) configure(from_host);
}

void give_configuration(uint8_t *to_host) {
    std::memcpy(to_host, &configuration, sizeof configuration);
}

void set_tile_permission(bool granted) { permitted = granted; }
bool has_tile_permission() { return permitted; }

counters_t counters() { return {multiplies, loads, stores, configurations, releases, load_misses}; }
void reset_counters() { multiplies = loads = stores = configurations = releases = load_misses = 0; }

} // namespace kiln::emulator
