cmake_minimum_required(VERSION 3.22)
project(collsim VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "Predicts how long NCCL collectives take, and what limits them")

option(COLLSIM_WERROR "Treat compiler warnings as errors" OFF)
option(COLLSIM_UNITY "Compile the files of a folder as one" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")

find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

enable_testing()
include(tools/cmake/embed.cmake)
include(tools/cmake/layers.cmake)

add_subdirectory(model)
add_subdirectory(sim)
add_subdirectory(validate)
add_subdirectory(tools)
include(tools/cmake/package.cmake)
