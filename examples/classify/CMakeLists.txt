find_package(nlohmann_json QUIET)
find_package(PkgConfig QUIET)
if(PkgConfig_FOUND)
    pkg_check_modules(stb QUIET IMPORTED_TARGET GLOBAL stb)
endif()
if(NOT nlohmann_json_FOUND OR NOT stb_FOUND)
    message(WARNING "classify and its test need stb and nlohmann-json: run scripts/install-packages")
    return()
endif()

# All but the command line, which the test and the comparison with PyTorch share.
add_library(classify_core STATIC calibration.cpp image.cpp model.cpp network.cpp orientation.cpp)
set_target_properties(classify_core PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(classify_core INTERFACE .)
target_link_libraries(classify_core PUBLIC kiln::kiln PkgConfig::stb nlohmann_json::nlohmann_json)
set_target_properties(nlohmann_json::nlohmann_json PROPERTIES IMPORTED_GLOBAL ON)

add_executable(classify main.cpp)
target_link_libraries(classify PRIVATE classify_core)
