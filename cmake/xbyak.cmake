# Sets xbyak_headers: from the system's Xbyak if there is one, else from a pinned download.

# No version is asked for, because the packages of 6 and 7 each accept their own major only.
find_package(xbyak QUIET)
if(xbyak_FOUND)
    get_target_property(xbyak_headers xbyak::xbyak INTERFACE_INCLUDE_DIRECTORIES)
else()
    message(STATUS "Xbyak is not installed (Debian: libxbyak-dev), so it will be downloaded")
    include(FetchContent)
    # Only the headers are used, so the subdirectory is one without a CMakeLists.txt.
    FetchContent_Declare(xbyak GIT_REPOSITORY https://github.com/herumi/xbyak.git
        GIT_TAG v6.68 GIT_SHALLOW ON SOURCE_SUBDIR xbyak)
    FetchContent_MakeAvailable(xbyak)
    set(xbyak_headers ${xbyak_SOURCE_DIR})
endif()
