# The harness's own tests, and the library's tests that run through the harness.
find_package(GTest REQUIRED)

add_executable(test_benchdnn test_checking.cpp test_parser.cpp)
target_link_libraries(test_benchdnn PRIVATE benchdnn_core GTest::gtest_main)
add_test(NAME benchdnn COMMAND test_benchdnn)
