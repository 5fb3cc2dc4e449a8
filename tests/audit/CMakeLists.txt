find_package(GTest REQUIRED)

add_library(kiln_audit STATIC audit.cpp)
target_include_directories(kiln_audit PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(kiln_audit PUBLIC kiln_internal)

add_library(kiln_test_main STATIC main.cpp)
target_link_libraries(kiln_test_main PUBLIC kiln_audit GTest::gtest)
