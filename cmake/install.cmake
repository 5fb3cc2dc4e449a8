# What `cmake --install` and `cpack` deliver: the library, its headers, and the files that
# find_package and pkg-config read. All are relocatable.
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/kiln)

install(TARGETS kiln kiln_dnnl EXPORT kiln-targets)
if(BUILD_SHARED_LIBS)
    install(FILES $<TARGET_FILE_DIR:kiln>/libkiln.so.0.1 TYPE LIB)
    # Off the loader's default path, so that it replaces oneDNN only where that is asked for.
    install(TARGETS dnnl_stand_in LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/kiln NAMELINK_SKIP)
endif()
install(DIRECTORY include/kiln TYPE INCLUDE)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/kiln)

install(EXPORT kiln-targets NAMESPACE kiln:: DESTINATION ${package_folder})
configure_file(cmake/kiln-config.cmake.in kiln-config.cmake @ONLY)
write_basic_package_version_file(kiln-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/kiln-config.cmake ${PROJECT_BINARY_DIR}/kiln-config-version.cmake
    DESTINATION ${package_folder})

file(RELATIVE_PATH pc_includedir ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
if(NOT BUILD_SHARED_LIBS)
    set(pc_dependencies "${OpenMP_CXX_FLAGS} -l${CMAKE_DL_LIBS}")
endif()
configure_file(cmake/kiln.pc.in kiln.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/kiln.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
    set(CPACK_GENERATOR DEB)
    set(CPACK_PACKAGE_CONTACT "The kiln project")
    set(CPACK_STRIP_FILES ON)
    set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
    set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
    set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
    include(CPack)
endif()
