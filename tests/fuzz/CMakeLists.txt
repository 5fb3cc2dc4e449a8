# Needs Clang: cmake --preset fuzz && cmake --build --preset fuzz
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    add_executable(fuzz_descriptors EXCLUDE_FROM_ALL
        descriptors.cpp ../gtests/api/drawn_problems.cpp ../gtests/api/memories.cpp)
    target_link_libraries(fuzz_descriptors PRIVATE kiln_audit -fsanitize=fuzzer)
endif()
