find_package(ZLIB)
if(NOT ZLIB_FOUND)
    message(STATUS "train_and_quantize is not built: it reads its data set with zlib")
    return()
endif()

add_executable(train_and_quantize main.cpp)
target_link_libraries(train_and_quantize PRIVATE kiln::kiln ZLIB::ZLIB)

# A few steps are enough to get from one image in ten to more than six.
if(EXISTS /usr/share/datasets/fashion-mnist)
    add_test(NAME example_train_and_quantize COMMAND train_and_quantize 60)
    set_tests_properties(example_train_and_quantize PROPERTIES PASS_REGULAR_EXPRESSION
                         "f32 test accuracy: +[6-9][0-9]\\..*int8 test accuracy: +[6-9][0-9]\\.")
else()
    message(STATUS "train_and_quantize is not tested: dataset-fashion-mnist is not installed")
endif()
add_test(NAME example_train_and_quantize_without_data
         COMMAND train_and_quantize 1 ${CMAKE_CURRENT_BINARY_DIR}/missing)
set_tests_properties(example_train_and_quantize_without_data PROPERTIES
                     PASS_REGULAR_EXPRESSION "cannot open .*missing/train-images")
