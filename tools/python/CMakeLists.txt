# The compiled part of the Python package. pip builds it (see pyproject.toml), and so does tools/test.sh, with the
# Python that it sets up. No other build needs Python.
#
#   libcollsim.so  all the rooms, and main()
#   _core.*.so     the binding
#   sim            a program with no code of its own
#   collsim-lib*   copies of the libraries that a plain Linux may lack

if(NOT SKBUILD)
  set(Python_EXECUTABLE "${PROJECT_SOURCE_DIR}/.deps/python/bin/python")
  execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  if(NOT nanobind_ROOT)
    return()
  endif()
endif()
find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND AND SKBUILD)
  collsim_lacks("Python's headers")
elseif(NOT Python_FOUND)
  return()
endif()
find_package(nanobind CONFIG REQUIRED)
find_program(patchelf patchelf HINTS "${PROJECT_SOURCE_DIR}/.deps/python/bin" NO_CACHE REQUIRED)

get_target_property(rooms collsim_cli COLLSIM_ROOMS)
list(TRANSFORM rooms PREPEND collsim_)
list(TRANSFORM rooms REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE archives)
add_library(collsim_shared SHARED ../cli/main.cpp)
target_link_libraries(collsim_shared PRIVATE collsim_cli)
# -Bsymbolic-functions keeps our calls from reaching another copy of fmt, such as PyTorch's.
target_link_options(collsim_shared PRIVATE
  "LINKER:--whole-archive" ${archives} "LINKER:--no-whole-archive,-Bsymbolic-functions,--no-undefined")

file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_executable(python_sim "${CMAKE_CURRENT_BINARY_DIR}/empty.cpp")
target_link_libraries(python_sim PRIVATE collsim_shared)

nanobind_add_module(collsim_python NB_SUPPRESS_WARNINGS binding.cpp)
target_link_libraries(collsim_python PRIVATE collsim_shared collsim_options nlohmann_json::nlohmann_json)
collsim_guard_includes(python report)

set_target_properties(collsim_shared PROPERTIES OUTPUT_NAME collsim)
set_target_properties(collsim_python PROPERTIES OUTPUT_NAME _core)
set_target_properties(python_sim PROPERTIES OUTPUT_NAME sim RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
set_target_properties(collsim_shared collsim_python python_sim PROPERTIES
  EXCLUDE_FROM_ALL ON INSTALL_RPATH "$ORIGIN" INSTALL_RPATH_USE_LINK_PATH ON)
add_custom_target(python_package)
add_dependencies(python_package collsim_python python_sim)

install(TARGETS collsim_shared collsim_python python_sim DESTINATION collsim COMPONENT python EXCLUDE_FROM_ALL)
install(CODE "
  set(PATCHELF \"${patchelf}\")
  set(BINARIES libcollsim.so $<TARGET_FILE_NAME:collsim_python>)
  set(LIBRARIES \"$<TARGET_FILE:fmt::fmt>\" \"$<TARGET_FILE:yaml-cpp::yaml-cpp>\"
    \"$<TARGET_FILE:EXPAT::EXPAT>\" \"$<TARGET_FILE:ZLIB::ZLIB>\"
    \"$<TARGET_FILE:ICU::uc>\" \"$<TARGET_FILE:ICU::data>\")
  include(\"${PROJECT_SOURCE_DIR}/tools/dev/cmake/bundle_libraries.cmake\")"
  COMPONENT python EXCLUDE_FROM_ALL)

collsim_script_test(python bash tools/python/tests/wheel.sh "${Python_EXECUTABLE}" "${PROJECT_BINARY_DIR}")
