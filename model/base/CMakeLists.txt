collsim_room(LIBRARIES Boost::headers ICU::uc nlohmann_json::nlohmann_json yaml-cpp::yaml-cpp ZLIB::ZLIB)
target_include_directories(collsim_base SYSTEM PRIVATE "${RAPIDJSON_HEADERS}")
target_link_libraries(collsim_base PUBLIC Threads::Threads)
collsim_embed(collsim_base FUNCTION builtin_files HEADER model/base/builtin.hpp
  FOLDER "${PROJECT_SOURCE_DIR}/topologies" PATTERNS *.yaml)
