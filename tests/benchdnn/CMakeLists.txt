# benchdnn: the correctness and speed harness.
find_package(OpenMP REQUIRED)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

# All that needs no library: parsers, references, checking and timing.
add_library(benchdnn_core STATIC
    attributes.cpp buffer.cpp case.cpp check.cpp compare.cpp draw_attributes.cpp driver.cpp
    flags.cpp geometry.cpp help.cpp instance.cpp interval.cpp layers.cpp layout.cpp limits.cpp
    multiply_add.cpp options.cpp peak.cpp problem.cpp reference.cpp run.cpp sharing.cpp table.cpp
    text.cpp timing.cpp tokens.cpp values.cpp
    drivers/attention.cpp
    drivers/combine.cpp drivers/conv.cpp drivers/conv_reference.cpp drivers/eltwise.cpp
    drivers/matmul.cpp drivers/normalize.cpp drivers/prelu.cpp drivers/reduce.cpp
    drivers/shuffle.cpp drivers/softmax.cpp drivers/reorder.cpp drivers/shared.cpp
    drivers/spatial.cpp)
# The SLP vectoriser of GCC 12 drops the rounding from a pair of double-float-double conversions.
target_compile_options(benchdnn_core PRIVATE -ffp-contract=off -fno-tree-slp-vectorize)
target_link_libraries(benchdnn_core PUBLIC OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})

set(adaptor adaptor/create.cpp adaptor/library.cpp adaptor/translate.cpp)
add_executable(benchdnn main.cpp ${adaptor})
set_source_files_properties(main.cpp PROPERTIES
    COMPILE_DEFINITIONS BENCHDNN_INPUTS="${CMAKE_CURRENT_SOURCE_DIR}/inputs")
# The static library, because the emulator and the harness must share one copy of kiln.
target_link_libraries(benchdnn PRIVATE benchdnn_core kiln_internal_dnnl kiln_audit)
target_compile_definitions(benchdnn PRIVATE BENCHDNN_KILN) # the adaptor may use what oneDNN lacks
if(TARGET kiln_emulator)
    target_link_libraries(benchdnn PRIVATE kiln_emulator)
    target_compile_definitions(benchdnn PRIVATE BENCHDNN_EMULATOR)
endif()

# The same adaptor against oneDNN, as a module that is loaded on request.
set(KILN_ONEDNN_ROOT ${PROJECT_SOURCE_DIR}/.deps/onednn CACHE PATH
    "Where oneDNN is installed, for benchdnn --peer=onednn (optional)")
file(GLOB onednn CONFIGURE_DEPENDS ${KILN_ONEDNN_ROOT}/lib/libdnnl.so) # noticed by any later build
if(onednn)
    add_library(benchdnn_onednn MODULE ${adaptor})
    target_include_directories(benchdnn_onednn SYSTEM PRIVATE ${KILN_ONEDNN_ROOT}/include)
    target_link_libraries(benchdnn_onednn PRIVATE benchdnn_core -L${KILN_ONEDNN_ROOT}/lib -ldnnl)
    target_link_options(benchdnn_onednn PRIVATE LINKER:-Bsymbolic)
    add_dependencies(benchdnn benchdnn_onednn)
    set_source_files_properties(run.cpp PROPERTIES COMPILE_DEFINITIONS
        BENCHDNN_ONEDNN_MODULE="${CMAKE_CURRENT_BINARY_DIR}/libbenchdnn_onednn.so")
    # conda-forge's oneDNN needs the libstdc++ beside it to be the one that the process loads.
    foreach(target benchdnn benchdnn_onednn)
        target_link_options(${target} PRIVATE LINKER:-rpath,${KILN_ONEDNN_ROOT}/lib)
    endforeach()
endif()

add_subdirectory(tests)
