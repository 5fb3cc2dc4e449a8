find_package(OpenMP REQUIRED)
find_package(xbyak REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)

# The library with its private headers, for tests.
add_library(kiln_internal STATIC ${sources})
target_include_directories(kiln_internal PUBLIC ${PROJECT_SOURCE_DIR}/include .)
target_link_libraries(kiln_internal PUBLIC OpenMP::OpenMP_CXX xbyak::xbyak)
target_compile_options(kiln_internal PUBLIC -ffp-contract=off)
