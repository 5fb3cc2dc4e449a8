// The shapes of the AMX tile registers, and a scope that holds them on the calling thread.
#pragma once

#include <array>
#include <cstdint>

namespace kiln::impl::x64 {

constexpr int tile_registers = 8, max_tile_rows = 16, max_tile_row_bytes = 64;

// The operand of ldtilecfg. A tile without a shape must not be used.
struct alignas(64) tile_shapes_t {
    uint8_t palette = 1;
    std::array<uint8_t, 15> reserved{};
    std::array<uint16_t, 16> row_bytes{};
    std::array<uint8_t, 16> rows{};

    bool operator==(const tile_shapes_t &) const = default;

    constexpr void set(int tile, int row_count, int bytes) {
        rows[tile] = uint8_t(row_count);
        row_bytes[tile] = uint16_t(bytes);
    }
    static constexpr tile_shapes_t all_full() {
        tile_shapes_t shapes;
        for (int tile = 0; tile < tile_registers; ++tile)
            shapes.set(tile, max_tile_rows, max_tile_row_bytes);
        return shapes;
    }
};
static_assert(sizeof(tile_shapes_t) == 64);

// Releases the tiles at its end if it configured them: live tiles keep a core from deep sleep. It
// runs no AMX instruction unless configure() is called.
class tile_scope_t {
public:
    tile_scope_t() = default;
    tile_scope_t(const tile_scope_t &) = delete;
    tile_scope_t &operator=(const tile_scope_t &) = delete;
    ~tile_scope_t() {
        if (is_configured_) asm volatile("tilerelease" ::: "memory");
    }

    // A change of shapes zeroes every tile, and takes some 200 cycles.
    void configure(const tile_shapes_t &shapes) {
        if (is_configured_ && shapes == shapes_) return;
        shapes_ = shapes;
        is_configured_ = true;
        asm volatile("ldtilecfg %0" : : "m"(shapes_) : "memory");
    }

private:
    tile_shapes_t shapes_;
    bool is_configured_ = false;
};

} // namespace kiln::impl::x64
