# `cmake --install` and CPack. Nothing installed names the prefix, so the tree can be moved.

include(CMakePackageConfigHelpers)
set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/fusemat")

file(RELATIVE_PATH bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
if(BUILD_SHARED_LIBS)
  set_target_properties(fusemat_tool PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
endif()

install(TARGETS fusemat EXPORT fusemat)
install(TARGETS fusemat_tool)
install(DIRECTORY include/fusemat TYPE INCLUDE)
install(FILES LICENSE DESTINATION "${CMAKE_INSTALL_DATAROOTDIR}/doc/fusemat")

install(EXPORT fusemat NAMESPACE fusemat:: FILE fusemat-targets.cmake DESTINATION "${package_dir}")
write_basic_package_version_file(fusemat-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/fusemat-config.cmake "${PROJECT_BINARY_DIR}/fusemat-config-version.cmake"
  DESTINATION "${package_dir}")

file(RELATIVE_PATH pc_to_include "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/fusemat.pc.in fusemat.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/fusemat.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_PACKAGE_CONTACT "the fusemat authors")
  set(CPACK_PACKAGE_VENDOR "${CPACK_PACKAGE_CONTACT}")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "g++, libboost-dev (>= 1.74), libfmt-dev (>= ${fmt_VERSION}), libopenblas0")
  set(CPACK_SOURCE_GENERATOR "")
  include(CPack)
endif()
