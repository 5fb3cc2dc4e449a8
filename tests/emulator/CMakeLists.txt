find_package(zydis REQUIRED)
# Not every package of Zydis says its version, so its header is asked.
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/zydis_version.cpp "#include <Zydis/Zydis.h>
    static_assert(ZYDIS_VERSION_MAJOR(ZYDIS_VERSION) >= 4);
    int main() {}")
try_compile(has_zydis_4 ${CMAKE_CURRENT_BINARY_DIR} ${CMAKE_CURRENT_BINARY_DIR}/zydis_version.cpp
    LINK_LIBRARIES Zydis::Zydis)
if(NOT has_zydis_4)
    message(FATAL_ERROR "The tests and benchdnn need Zydis 4 or later, but ${zydis_DIR} has an "
        "older one. Set zydis_ROOT to a newer one, or build the library alone with "
        "-DBUILD_TESTING=OFF.")
endif()
find_package(GTest REQUIRED)

add_library(kiln_emulator_core STATIC
    context.cpp instruction.cpp tile_multiply.cpp tiles.cpp trap.cpp vectors.cpp)
set_target_properties(kiln_emulator_core PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
# The other models may allocate on a thread's first access, which would be inside the handler.
target_compile_options(kiln_emulator_core PRIVATE -ftls-model=initial-exec)
target_include_directories(kiln_emulator_core PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(kiln_emulator_core PRIVATE Zydis::Zydis)

add_library(kiln_emulator STATIC emulator.cpp)
target_link_libraries(kiln_emulator PUBLIC kiln_emulator_core kiln_internal)

add_library(kiln_emulator_preload MODULE preload.cpp)
target_link_libraries(kiln_emulator_preload PRIVATE kiln_emulator_core)

add_executable(test_emulator test_tiles.cpp test_traps.cpp test_vectors.cpp)
target_link_libraries(test_emulator PRIVATE kiln_emulator GTest::gtest_main)
add_test(NAME emulator COMMAND test_emulator)
