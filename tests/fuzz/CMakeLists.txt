# These need Clang, and the preset `fuzz`. scripts/fuzz builds and runs them.
function(add_fuzzer name)
    list(TRANSFORM ARGN PREPEND ../gtests/)
    add_executable(fuzz_${name} EXCLUDE_FROM_ALL ${name}.cpp ${ARGN})
    target_link_libraries(fuzz_${name} PRIVATE kiln_audit -fsanitize=fuzzer)
endfunction()

if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    add_fuzzer(descriptors api/drawn_problems.cpp api/memories.cpp)
    add_fuzzer(c_api c_api/drawn_calls.cpp)
    add_fuzzer(graph graph/drawn_graphs.cpp graph/harness.cpp)
    find_package(GTest REQUIRED)
    target_link_libraries(fuzz_graph PRIVATE kiln_graph GTest::gtest)
endif()
