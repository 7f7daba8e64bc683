# Each room is one library with one test program.

add_library(collsim_options INTERFACE)
target_include_directories(collsim_options INTERFACE "${PROJECT_SOURCE_DIR}")
target_link_libraries(collsim_options INTERFACE fmt::fmt)
if(fmt_VERSION VERSION_GREATER_EQUAL 11)
  # fmt/core.h is the light way to fmt::format in older releases, and needs this in newer ones.
  target_compile_definitions(collsim_options INTERFACE FMT_DEPRECATED_HEAVY_CORE)
endif()
# Fused multiply-add would make results depend on the processor.
target_compile_options(collsim_options INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow;-Wno-missing-field-initializers;-ffp-contract=off>"
  "$<$<AND:$<COMPILE_LANGUAGE:CXX>,$<BOOL:${COLLSIM_WERROR}>>:-Werror>")
# Without this, position-independent code may not inline a function that another library could replace.
target_compile_options(collsim_options INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>")
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 sees an overlap in every "text" + std::string (GCC bug 105329).
  target_compile_options(collsim_options INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:-Wno-restrict>")
endif()

find_package(doctest QUIET)
if(doctest_FOUND)
  add_library(collsim_test_main OBJECT EXCLUDE_FROM_ALL "${CMAKE_CURRENT_LIST_DIR}/test_main.cpp")
  target_link_libraries(collsim_test_main PUBLIC doctest::doctest)
  target_compile_options(collsim_test_main PUBLIC -O0)
  add_custom_target(tests)
endif()

# Most of a file's compile time goes to the standard headers, so the files of a folder are compiled as one.
function(collsim_group_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${COLLSIM_UNITY} UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP "${group}")
  endforeach()
endfunction()

# Stops the build if a room includes a header of a room that it does not use, directly or through others.
function(collsim_guard_includes name)
  set(rooms ${name})
  foreach(used IN LISTS ARGN)
    get_target_property(reached collsim_${used} COLLSIM_ROOMS)
    list(APPEND rooms ${reached})
  endforeach()
  list(REMOVE_DUPLICATES rooms)
  set_target_properties(collsim_${name} PROPERTIES COLLSIM_ROOMS "${rooms}")

  file(GLOB_RECURSE files CONFIGURE_DEPENDS *.cpp *.hpp *.cu *.cuh)
  list(FILTER files EXCLUDE REGEX "/${name}/tests/")
  set(stamp "${CMAKE_CURRENT_BINARY_DIR}/includes.checked")
  add_custom_command(OUTPUT "${stamp}" DEPENDS ${files} VERBATIM
    COMMAND "${CMAKE_COMMAND}" "-DFILES=${files}" "-DROOMS=${rooms}" "-DSTAMP=${stamp}"
      -P "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/check_includes.cmake")
  target_sources(collsim_${name} PRIVATE "${stamp}")
endfunction()

# Builds the current folder as the library collsim_<folder>, and its tests/ as <folder>_tests.
#   USES         the rooms that it builds on, which must come before it
#   LIBRARIES    other libraries that its sources need
#   TESTED_WITH  a later room that its tests drive it through
#   EXCEPT       sources that belong to programs of their own
function(collsim_room)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "TESTED_WITH" "USES;LIBRARIES;EXCEPT")
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
  list(FILTER sources EXCLUDE REGEX "^tests/")
  list(REMOVE_ITEM sources ${arg_EXCEPT})
  add_library(collsim_${name} STATIC ${sources})
  collsim_group_by_folder(collsim_${name} ${sources})
  collsim_guard_includes(${name} ${arg_USES})
  list(TRANSFORM arg_USES PREPEND collsim_)
  target_link_libraries(collsim_${name} PUBLIC collsim_options ${arg_USES} PRIVATE ${arg_LIBRARIES})

  file(GLOB tests CONFIGURE_DEPENDS tests/*.cpp)
  if(doctest_FOUND AND tests)
    add_executable(${name}_tests EXCLUDE_FROM_ALL ${tests})
    collsim_group_by_folder(${name}_tests ${tests})
    list(TRANSFORM arg_TESTED_WITH PREPEND collsim_)
    target_link_libraries(${name}_tests PRIVATE collsim_${name} ${arg_TESTED_WITH} collsim_test_main)
    add_dependencies(tests ${name}_tests)
    add_test(NAME ${name} COMMAND ${name}_tests WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  endif()
endfunction()
