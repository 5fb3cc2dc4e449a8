include(${PROJECT_SOURCE_DIR}/cmake/xbyak.cmake)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/c_api/stand_in/[^/]*$")
set(public_headers ${PROJECT_SOURCE_DIR}/include)

# The graph is no part of libkiln: its front ends link it.
file(GLOB_RECURSE graph_sources CONFIGURE_DEPENDS graph/*.cpp)
list(REMOVE_ITEM sources ${graph_sources})

# Compiled once, for both libraries below. The numerics promise separate roundings, so the compiler
# may not fuse a multiplication with an addition.
add_library(kiln_objects OBJECT ${sources})
set_target_properties(kiln_objects PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(kiln_objects PRIVATE ${public_headers} .)
target_include_directories(kiln_objects SYSTEM PRIVATE ${xbyak_headers})
target_compile_options(kiln_objects PRIVATE -ffp-contract=off -fno-semantic-interposition)
target_link_libraries(kiln_objects PRIVATE OpenMP::OpenMP_CXX)
target_compile_definitions(kiln_objects PRIVATE
    KILN_VERSION_NUMBERS=${PROJECT_VERSION_MAJOR},${PROJECT_VERSION_MINOR},${PROJECT_VERSION_PATCH}
    KILN_VERSION_TEXT="${PROJECT_VERSION}")

add_library(kiln $<TARGET_OBJECTS:kiln_objects>)
add_library(kiln::kiln ALIAS kiln)
set_target_properties(kiln PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
if(BUILD_SHARED_LIBS)
    # Programs that were linked to release 0.1 ask the loader for this name.
    add_custom_command(TARGET kiln POST_BUILD COMMAND ${CMAKE_COMMAND} -E create_symlink
        $<TARGET_SONAME_FILE_NAME:kiln> $<TARGET_FILE_DIR:kiln>/libkiln.so.0.1)
endif()
target_compile_features(kiln INTERFACE cxx_std_17)
target_include_directories(kiln INTERFACE
    $<BUILD_INTERFACE:${public_headers}> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(kiln PRIVATE OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
target_link_options(kiln PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

add_library(kiln_dnnl INTERFACE)
add_library(kiln::dnnl ALIAS kiln_dnnl)
set_target_properties(kiln_dnnl PROPERTIES EXPORT_NAME dnnl)
target_include_directories(kiln_dnnl INTERFACE
    $<BUILD_INTERFACE:${public_headers}/kiln/compat>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/kiln/compat>)
target_link_libraries(kiln_dnnl INTERFACE kiln)

if(BUILD_SHARED_LIBS)
    add_subdirectory(c_api/stand_in)
endif()

# The same code with its private headers and symbols, for the tests and benchdnn.
add_library(kiln_internal STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:kiln_objects>)
target_include_directories(kiln_internal INTERFACE ${public_headers} .)
target_include_directories(kiln_internal SYSTEM INTERFACE ${xbyak_headers})
target_compile_options(kiln_internal INTERFACE -ffp-contract=off)
target_link_libraries(kiln_internal INTERFACE OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})

add_library(kiln_internal_dnnl INTERFACE)
target_include_directories(kiln_internal_dnnl INTERFACE ${public_headers}/kiln/compat)
target_link_libraries(kiln_internal_dnnl INTERFACE kiln_internal)

add_library(kiln_graph STATIC EXCLUDE_FROM_ALL ${graph_sources})
set_target_properties(kiln_graph PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_link_libraries(kiln_graph PUBLIC kiln_internal)
