# libdnnl.so.3: all of kiln behind oneDNN's symbols, for programs that were built for oneDNN.

# A linker script gives each function of the C API, kiln_<name>, its plain name as well.
list(TRANSFORM kiln_c_functions REPLACE ".+" "\\0 = kiln_\\0" OUTPUT_VARIABLE aliases)
file(CONFIGURE OUTPUT aliases.ld CONTENT "${aliases};\n")
set(scripts ${CMAKE_CURRENT_BINARY_DIR}/aliases.ld ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

add_library(dnnl_stand_in SHARED missing.cpp $<TARGET_OBJECTS:kiln_objects>)
set_target_properties(dnnl_stand_in PROPERTIES OUTPUT_NAME dnnl SOVERSION 3
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/src/kiln LINK_DEPENDS "${scripts}")
target_include_directories(dnnl_stand_in PRIVATE ${public_headers} ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(dnnl_stand_in PRIVATE OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
target_link_options(dnnl_stand_in PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/aliases.ld
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# Whoever builds libkiln.so alone can still install.
add_dependencies(kiln dnnl_stand_in)
