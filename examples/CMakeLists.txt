# Each folder is one program. Those without a CMakeLists.txt need only kiln, and check their own
# result, so they also run as tests.
find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.cpp)
list(TRANSFORM sources REPLACE "/.*" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)
foreach(folder ${folders})
    if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
        add_subdirectory(${folder})
    else()
        file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
        add_executable(${folder} ${sources})
        target_link_libraries(${folder} PRIVATE kiln::kiln Threads::Threads)
        add_test(NAME example_${folder} COMMAND ${folder})
    endif()
endforeach()
