# A project that uses kiln as an outsider does. scripts/check-install copies it out and builds it.
cmake_minimum_required(VERSION 3.22)
project(outsider LANGUAGES C CXX)

if(KILN_URL)
    include(FetchContent)
    FetchContent_Declare(kiln GIT_REPOSITORY ${KILN_URL} GIT_TAG ${KILN_COMMIT})
    FetchContent_MakeAvailable(kiln)
else()
    find_package(kiln 0.1 REQUIRED)
endif()

add_executable(getting_started getting_started.cpp)
target_link_libraries(getting_started PRIVATE kiln::kiln)

add_executable(drop_in drop_in.cpp)
target_link_libraries(drop_in PRIVATE kiln::dnnl)

add_executable(c_convolution c_convolution.c)
set_target_properties(c_convolution PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(c_convolution PRIVATE -Wall -Wextra -pedantic -Werror)
target_link_libraries(c_convolution PRIVATE kiln::dnnl)

add_library(plugin MODULE plugin.cpp)
target_link_libraries(plugin PRIVATE kiln::kiln)
# GCC's unique symbols would keep the plugin loaded whatever kiln does.
target_compile_options(plugin PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
add_executable(plugin_host plugin_host.c)
target_link_libraries(plugin_host PRIVATE ${CMAKE_DL_LIBS})
