# Most of a file's compile time goes to the standard library, Xbyak and GoogleTest. So the sources
# of a target that share a folder are compiled, and linted, as one unit, and their private names
# must differ. -DCMAKE_UNITY_BUILD=OFF compiles each file alone, which is quicker to rebuild.
if(NOT DEFINED CMAKE_UNITY_BUILD)
    set(CMAKE_UNITY_BUILD ON)
endif()

function(kiln_group_sources_by_folder directory)
    get_directory_property(targets DIRECTORY ${directory} BUILDSYSTEM_TARGETS)
    foreach(target ${targets})
        set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP
            UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
        get_target_property(sources ${target} SOURCES)
        list(FILTER sources INCLUDE REGEX "\\.cpp$")
        foreach(source ${sources})
            cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${directory} NORMALIZE)
            cmake_path(GET source PARENT_PATH folder)
            cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
            string(MAKE_C_IDENTIFIER ${folder} group)
            set_property(SOURCE ${source} DIRECTORY ${directory} PROPERTY UNITY_GROUP ${group})
        endforeach()
    endforeach()
    get_directory_property(subdirectories DIRECTORY ${directory} SUBDIRECTORIES)
    foreach(subdirectory ${subdirectories})
        kiln_group_sources_by_folder(${subdirectory})
    endforeach()
endfunction()
