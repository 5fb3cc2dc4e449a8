// The fixture of tests that run on each of some ISAs, emulating what the host lacks.
#pragma once

#include <gtest/gtest.h>

#include <string>

#include <kiln/runtime.hpp>

#include "emulator/emulator.hpp"

namespace kiln::test {

inline std::string isa_name(cpu_isa isa) {
    switch (isa) {
    case cpu_isa::avx2: return "avx2";
    case cpu_isa::avx2_vnni: return "avx2_vnni";
    case cpu_isa::avx512_core: return "avx512_core";
    case cpu_isa::avx512_core_vnni: return "avx512_core_vnni";
    case cpu_isa::avx512_core_bf16: return "avx512_core_bf16";
    case cpu_isa::avx512_core_amx: return "avx512_core_amx";
    default: return "portable";
    }
}

// The last argument of INSTANTIATE_TEST_SUITE_P.
inline std::string by_isa(const testing::TestParamInfo<cpu_isa> &info) {
    return isa_name(info.param);
}

class isa_test_t : public testing::TestWithParam<cpu_isa> {
protected:
    void SetUp() override {
        if (!emulator::enable(GetParam()))
            GTEST_SKIP() << "this host lacks the vector width of " << isa_name(GetParam());
        set_max_cpu_isa(GetParam());
    }
    void TearDown() override {
        EXPECT_TRUE(emulator::enable(cpu_isa::isa_default));
        set_max_cpu_isa(cpu_isa::isa_default);
    }
};

} // namespace kiln::test
