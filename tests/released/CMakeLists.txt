# Programs that use all that release 0.1 made public. They must build and pass with every later 0.x
# release, so no file in this folder ever changes: scripts/check-released holds their checksum.
cmake_minimum_required(VERSION 3.22)
project(released LANGUAGES CXX)

find_package(kiln 0.1 REQUIRED)
set(CMAKE_CXX_STANDARD 17)
add_compile_options(-Wall -Wextra -Werror)
enable_testing()

foreach(program objects primitives quantized onednn_names)
    add_executable(${program} ${program}.cpp)
    add_test(NAME ${program} COMMAND ${program})
endforeach()
target_link_libraries(objects PRIVATE kiln::kiln)
target_link_libraries(primitives PRIVATE kiln::kiln)
target_link_libraries(quantized PRIVATE kiln::kiln)
target_link_libraries(onednn_names PRIVATE kiln::dnnl)
