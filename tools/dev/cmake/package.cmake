# What `cmake --install` copies, and the tarball and the Debian package that `cpack` makes of it.

# The folders are fixed, because `sim` finds its MPI module by this layout (tools/cli/batch/team.cpp).
install(TARGETS sim RUNTIME DESTINATION bin)
set_target_properties(sim PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON) # for libraries such as conda's
if(TARGET collsim_mpi)
  install(TARGETS collsim_mpi LIBRARY DESTINATION lib/collsim)
  set_target_properties(collsim_mpi PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()
# These keep their places in the checkout, so that the manual's links hold.
install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/collsim)
install(DIRECTORY docs scenarios DESTINATION share/collsim)
install(FILES tools/python/example.ipynb DESTINATION share/collsim/tools/python)
install(DIRECTORY topologies DESTINATION share/collsim FILES_MATCHING PATTERN "*.yaml")
install(FILES LICENSE DESTINATION share/doc/collsim RENAME copyright)

set(CPACK_GENERATOR TGZ)
find_program(CPACK_COLLSIM_SHLIBDEPS dpkg-shlibdeps)
# A Debian package cannot depend on conda's libraries.
if(CPACK_COLLSIM_SHLIBDEPS AND fmt_DIR MATCHES "^/usr/(lib|share)")
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_PACKAGE_FILE_NAME "collsim-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}/packages")
set(CPACK_PACKAGE_CONTACT "The collsim project")
set(CPACK_PACKAGE_DESCRIPTION "The program sim plans a collective as NCCL does, simulates that plan on the links of
a machine or a cluster, and says which setting or part to change. It needs no GPU.")
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_COLLSIM_BINARIES "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
set(CPACK_PROJECT_CONFIG_FILE "${CMAKE_CURRENT_LIST_DIR}/debian_depends.cmake")
include(CPack)
