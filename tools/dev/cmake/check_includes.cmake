# Run with -P: fails if one of FILES includes a header of a room that is not among ROOMS, and else touches STAMP.

cmake_policy(VERSION 3.22)
foreach(file IN LISTS FILES)
  file(STRINGS "${file}" lines REGEX "^#include \"")
  foreach(line IN LISTS lines)
    string(REGEX MATCH "[a-z]+/([a-z]+)" room "${line}")
    if(NOT CMAKE_MATCH_1 IN_LIST ROOMS)
      message(FATAL_ERROR "${file} has ${line}, but its room does not use ${room}")
    endif()
  endforeach()
endforeach()
file(TOUCH "${STAMP}")
