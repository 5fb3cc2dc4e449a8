find_package(GTest REQUIRED)

add_library(kiln_audit STATIC audit.cpp)
target_include_directories(kiln_audit PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(kiln_audit PUBLIC kiln_internal)

# For the tests that call every function of the C API.
list(TRANSFORM kiln_c_functions REPLACE ".+" "KILN_VISIT(\\0)\n" OUTPUT_VARIABLE lines)
list(JOIN lines "" lines)
file(CONFIGURE OUTPUT c_functions.inc CONTENT "${lines}")
target_include_directories(kiln_audit PUBLIC ${CMAKE_CURRENT_BINARY_DIR})

add_library(kiln_test_main STATIC main.cpp)
target_link_libraries(kiln_test_main PUBLIC kiln_audit GTest::gtest)
