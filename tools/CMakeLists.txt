find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

collsim_layer(tools "^cli/main\\.cpp$" "^cmake/" "^bench/")
target_link_libraries(collsim_tools PUBLIC collsim_validate nlohmann_json::nlohmann_json PRIVATE CLI11::CLI11)
set_source_files_properties(cli/cli.cpp PROPERTIES COMPILE_DEFINITIONS "COLLSIM_VERSION=\"${PROJECT_VERSION}\"")

add_executable(sim cli/main.cpp)
target_link_libraries(sim PRIVATE collsim_tools)

find_library(SIMGRID_LIBRARY simgrid)
if(SIMGRID_LIBRARY)
  add_executable(simgrid_ring EXCLUDE_FROM_ALL bench/simgrid_ring.cpp)
  target_link_libraries(simgrid_ring PRIVATE collsim_options "${SIMGRID_LIBRARY}")
endif()

add_test(NAME socket_namespaces COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/tests/socket_namespaces.sh" $<TARGET_FILE:sim>)
set_tests_properties(socket_namespaces PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 180)
