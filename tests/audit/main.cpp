// The start of every test program, so that all of them run under the audit.
#include <gtest/gtest.h>

#include "audit/audit.hpp"

int main(int argc, char **argv) {
    kiln::audit::enable();
    testing::InitGoogleTest(&argc, argv);
    return RUN_ALL_TESTS();
}
