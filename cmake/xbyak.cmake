# Sets xbyak_headers: from the system's Xbyak if it is new enough, else from a pinned download.

# No version is asked for, because the packages of 6 and 7 each accept their own major only.
find_package(xbyak QUIET)
set(xbyak_number 0)
if(xbyak_FOUND)
    get_target_property(xbyak_headers xbyak::xbyak INTERFACE_INCLUDE_DIRECTORIES)
    find_file(xbyak_header xbyak/xbyak.h PATHS ${xbyak_headers} NO_DEFAULT_PATH NO_CACHE REQUIRED)
    file(STRINGS ${xbyak_header} xbyak_number REGEX "VERSION = 0x[0-9]+")
    string(REGEX REPLACE ".*VERSION = 0x([0-9]+).*" "\\1" xbyak_number "${xbyak_number}")
endif()

# The header spells 6.68 as 0x6680. Older ones compile, and then refuse some masked stores.
if(xbyak_number LESS 6680)
    message(STATUS "No Xbyak of 6.68 or later is installed (Debian: libxbyak-dev), so the pinned "
                   "copy is used")
    include(FetchContent)
    # Only the headers are used, so the subdirectory is one without a CMakeLists.txt.
    FetchContent_Declare(xbyak GIT_REPOSITORY https://github.com/herumi/xbyak.git
        GIT_TAG v6.68 GIT_SHALLOW ON SOURCE_SUBDIR xbyak)
    FetchContent_MakeAvailable(xbyak)
    set(xbyak_headers ${xbyak_SOURCE_DIR})
endif()
