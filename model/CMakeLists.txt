find_package(Boost 1.74 CONFIG REQUIRED)
find_package(EXPAT REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(ZLIB REQUIRED)
if(NOT TARGET yaml-cpp::yaml-cpp) # The namespace came with yaml-cpp 0.8.
  add_library(yaml-cpp::yaml-cpp ALIAS yaml-cpp)
endif()

collsim_layer(model)
collsim_embed(collsim_model FUNCTION builtin_files HEADER model/input/builtin.hpp
  FOLDER "${PROJECT_SOURCE_DIR}/topologies" PATTERNS *.yaml)
target_link_libraries(collsim_model PRIVATE Boost::headers EXPAT::EXPAT nlohmann_json::nlohmann_json yaml-cpp::yaml-cpp ZLIB::ZLIB)
