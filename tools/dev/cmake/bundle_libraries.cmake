# Read while the Python package is installed: copies the shared ones of LIBRARIES beside its BINARIES, with PATCHELF.
# The copies get names of their own. Under its usual name, our expat or zlib would also serve Python's own
# modules, which may need a newer one.

function(patchelf)
  execute_process(COMMAND "${PATCHELF}" ${ARGV} WORKING_DIRECTORY "${package}"
    OUTPUT_VARIABLE printed OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(printed "${printed}" PARENT_SCOPE)
endfunction()

set(package "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/collsim")
list(FILTER LIBRARIES EXCLUDE REGEX "\\.a$")
foreach(library IN LISTS LIBRARIES)
  patchelf(--print-soname "${library}")
  set(name "${printed}")
  file(COPY_FILE "${library}" "${package}/collsim-${name}")
  patchelf(--set-soname "collsim-${name}" "collsim-${name}")
  patchelf(--set-rpath "$ORIGIN" "collsim-${name}")
  list(APPEND BINARIES "collsim-${name}") # It may need a library that comes after it.
  patchelf(--replace-needed "${name}" "collsim-${name}" ${BINARIES})
endforeach()
