# kiln._native, the compiled part of the Python package. It holds all of kiln that it needs.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(kiln_python NB_STATIC NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS native.cpp)
set_target_properties(kiln_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY kiln)
target_link_libraries(kiln_python PRIVATE kiln_graph)
target_link_options(kiln_python PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
install(TARGETS kiln_python DESTINATION kiln COMPONENT python EXCLUDE_FROM_ALL)

# nanobind's own sources are not written for one unit a folder, and are not ours to lint.
set_target_properties(nanobind-static PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
