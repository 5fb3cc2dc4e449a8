cmake_minimum_required(VERSION 3.22)
project(kiln VERSION 0.2.0 LANGUAGES CXX
    DESCRIPTION "Deep-learning primitives for x86-64, generated at run time")

include(cmake/platform.cmake)

option(KILN_WERROR "Treat warnings as errors" OFF)
if(PROJECT_IS_TOP_LEVEL)
    option(BUILD_TESTING "Build the tests, benchdnn and the examples" ON)
    option(BUILD_SHARED_LIBS "Build libkiln.so, not libkiln.a" ON)
    set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
    set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
    if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
        set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
    endif()
else()
    # The same defaults inside another project, whose cache is not ours to change.
    if(NOT DEFINED BUILD_SHARED_LIBS)
        set(BUILD_SHARED_LIBS ON)
    endif()
    add_compile_options($<$<CONFIG:>:-O2>)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
add_compile_options(-Wall -Wextra $<$<BOOL:${KILN_WERROR}>:-Werror>)

find_package(OpenMP REQUIRED COMPONENTS CXX)
include(GNUInstallDirs)
include(cmake/c_api.cmake)
include(cmake/unity.cmake)
add_subdirectory(src)
include(cmake/install.cmake)

if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
    enable_testing()
    foreach(folder tests/audit tests/emulator tests/benchdnn tests/gtests examples
                   tests/classify tests/fuzz tests/pytorch)
        add_subdirectory(${folder})
    endforeach()
endif()
kiln_group_sources_by_folder(${PROJECT_SOURCE_DIR})
