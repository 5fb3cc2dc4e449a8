# libonnxruntime_ep_kiln.so. This folder builds alone, or as a part of kiln with KILN_ONNXRUNTIME.
cmake_minimum_required(VERSION 3.22)
cmake_path(SET kiln_root NORMALIZE ${CMAKE_CURRENT_SOURCE_DIR}/../..)
if(NOT TARGET kiln_graph)
    project(onnxruntime_ep_kiln LANGUAGES CXX)
    set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
    if(NOT CMAKE_BUILD_TYPE)
        set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
    endif()
    add_subdirectory(${kiln_root} kiln EXCLUDE_FROM_ALL)
endif()

# The plugin interface came with this header.
macro(find_onnxruntime_headers)
    find_path(ONNXRUNTIME_INCLUDE_DIR onnxruntime_ep_c_api.h
        PATHS ENV CONDA_PREFIX ${kiln_root}/.deps/onnxruntime
        PATH_SUFFIXES include include/onnxruntime include/onnxruntime/core/session
                      onnxruntime onnxruntime/core/session)
endmacro()
find_onnxruntime_headers()
if(NOT ONNXRUNTIME_INCLUDE_DIR)
    execute_process(COMMAND ${kiln_root}/scripts/get-onnxruntime)
    find_onnxruntime_headers()
endif()
if(NOT ONNXRUNTIME_INCLUDE_DIR)
    message(FATAL_ERROR "The headers of ONNX Runtime 1.24 or later are neither installed nor could "
        "scripts/get-onnxruntime fetch them. Unpack a release of ONNX Runtime, and name its folder "
        "in the environment variable CMAKE_PREFIX_PATH.")
endif()

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
add_library(onnxruntime_ep_kiln MODULE ${sources})
set_target_properties(onnxruntime_ep_kiln PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
    CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_compile_features(onnxruntime_ep_kiln PRIVATE cxx_std_20)
target_include_directories(onnxruntime_ep_kiln SYSTEM PRIVATE ${ONNXRUNTIME_INCLUDE_DIR})
target_link_libraries(onnxruntime_ep_kiln PRIVATE kiln_graph)
target_link_options(onnxruntime_ep_kiln PRIVATE
    LINKER:--no-undefined LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
install(TARGETS onnxruntime_ep_kiln DESTINATION onnxruntime_ep_kiln
    COMPONENT onnxruntime EXCLUDE_FROM_ALL)
