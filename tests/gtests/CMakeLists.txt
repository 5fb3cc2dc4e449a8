find_package(GTest REQUIRED)

# Assertions are slow to optimize, and gain nothing by it.
add_compile_options($<$<CONFIG:Release>:-O1>)

# Each folder is one test program.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.cpp)
list(TRANSFORM sources REPLACE "/.*" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)
foreach(folder ${folders})
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    add_executable(test_${folder} ${sources})
    target_include_directories(test_${folder} PRIVATE .)
    target_link_libraries(test_${folder} PRIVATE kiln_test_main)
    add_test(NAME ${folder} COMMAND test_${folder})
endforeach()

target_link_libraries(test_convolution PRIVATE kiln_emulator)
target_link_libraries(test_graph PRIVATE kiln_graph kiln_emulator)
target_link_libraries(test_matmul PRIVATE kiln_emulator)
target_link_libraries(test_training PRIVATE kiln_emulator)
add_test(NAME training_on_a_limited_team COMMAND test_training --gtest_filter=*smaller_team*)
set_tests_properties(training_on_a_limited_team PROPERTIES
                     ENVIRONMENT "OMP_NUM_THREADS=4;OMP_THREAD_LIMIT=2")

# GoogleTest passes when a filter matches nothing.
set_tests_properties(${folders} training_on_a_limited_team PROPERTIES
                     FAIL_REGULAR_EXPRESSION "Running 0 tests")
