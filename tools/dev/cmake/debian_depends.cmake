# Read by `cpack`: finds the packages that hold our libraries. CPack's own search would make MPI a dependency,
# where only the optional module needs it.

if(NOT CPACK_GENERATOR STREQUAL "DEB")
  return()
endif()
if(NOT CPACK_COLLSIM_SHLIBDEPS)
  message(FATAL_ERROR "A Debian package needs dpkg-shlibdeps: install dpkg-dev, and configure again")
endif()

set(arguments -dDepends "${CPACK_COLLSIM_BINARIES}/sim")
if(EXISTS "${CPACK_COLLSIM_BINARIES}/collsim-mpi.so")
  list(APPEND arguments -dSuggests "${CPACK_COLLSIM_BINARIES}/collsim-mpi.so")
endif()
# dpkg-shlibdeps runs only in a folder that looks like a source package.
set(folder "${CPACK_PACKAGE_DIRECTORY}/_CPack_Packages/shlibdeps")
file(WRITE "${folder}/debian/control" "")
execute_process(COMMAND "${CPACK_COLLSIM_SHLIBDEPS}" -O ${arguments} WORKING_DIRECTORY "${folder}"
  OUTPUT_VARIABLE found ERROR_VARIABLE problems RESULT_VARIABLE status)
if(NOT status EQUAL 0)
  message(FATAL_ERROR "A Debian package needs a build against the distribution's own libraries:\n${problems}")
endif()

foreach(field IN ITEMS Depends Suggests)
  if(found MATCHES "shlibs:${field}=([^\n]+)")
    string(TOUPPER "${field}" name)
    set(CPACK_DEBIAN_PACKAGE_${name} "${CMAKE_MATCH_1}")
  endif()
endforeach()
