find_package(Boost 1.74 CONFIG REQUIRED)
find_package(EXPAT REQUIRED)
find_package(yaml-cpp REQUIRED)
if(NOT TARGET yaml-cpp::yaml-cpp) # The namespace came with yaml-cpp 0.8.
  add_library(yaml-cpp::yaml-cpp ALIAS yaml-cpp)
endif()

set(embed "${PROJECT_SOURCE_DIR}/tools/cmake/embed.cmake")
set(builtin_source "${CMAKE_CURRENT_BINARY_DIR}/builtin_files.cpp")
file(GLOB_RECURSE builtin_files CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/topologies/*.yaml")
add_custom_command(OUTPUT "${builtin_source}"
  COMMAND "${CMAKE_COMMAND}" "-DFOLDER=${PROJECT_SOURCE_DIR}/topologies" "-DOUTPUT=${builtin_source}" -P "${embed}"
  DEPENDS ${builtin_files} "${embed}")

collsim_layer(model)
target_sources(collsim_model PRIVATE "${builtin_source}")
target_link_libraries(collsim_model PRIVATE Boost::headers EXPAT::EXPAT yaml-cpp::yaml-cpp)
