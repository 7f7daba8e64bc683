collsim_room(LIBRARIES Boost::headers ICU::uc nlohmann_json::nlohmann_json yaml-cpp::yaml-cpp ZLIB::ZLIB)
target_link_libraries(collsim_base PUBLIC Threads::Threads)
collsim_embed(collsim_base FUNCTION builtin_files HEADER model/base/builtin.hpp
  FOLDER "${PROJECT_SOURCE_DIR}/topologies" PATTERNS *.yaml)
