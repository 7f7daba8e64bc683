find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

collsim_layer(tools "^cli/main\\.cpp$" "^batch/mpi_module\\.cpp$" "^cmake/" "^bench/" "^fuzz/")
collsim_embed(collsim_tools FUNCTION page_files HEADER tools/report/page.hpp
  FOLDER "${CMAKE_CURRENT_SOURCE_DIR}/report/page" PATTERNS *.html *.css *.js)
target_link_libraries(collsim_tools PUBLIC collsim_validate nlohmann_json::nlohmann_json PRIVATE CLI11::CLI11 ${CMAKE_DL_LIBS})
set_source_files_properties(cli/cli.cpp PROPERTIES COMPILE_DEFINITIONS "COLLSIM_VERSION=\"${PROJECT_VERSION}\"")

add_executable(sim cli/main.cpp)
target_link_libraries(sim PRIVATE collsim_tools)
if(TARGET tools_tests)
  add_dependencies(tools_tests sim) # Some of them run the program.
endif()

option(COLLSIM_MPI "Build the module that spreads sweeps over MPI, if MPI is found" ON)
if(COLLSIM_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS CXX)
endif()
if(COLLSIM_MPI AND MPI_CXX_FOUND)
  add_library(collsim_mpi MODULE batch/mpi_module.cpp)
  set_target_properties(collsim_mpi PROPERTIES
    PREFIX "" OUTPUT_NAME collsim-mpi LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
  target_link_libraries(collsim_mpi PRIVATE collsim_options MPI::MPI_CXX)
  add_dependencies(sim collsim_mpi)
endif()

add_subdirectory(fuzz)

find_library(SIMGRID_LIBRARY simgrid)
if(SIMGRID_LIBRARY)
  add_executable(simgrid_ring EXCLUDE_FROM_ALL bench/simgrid_ring.cpp)
  target_link_libraries(simgrid_ring PRIVATE collsim_options "${SIMGRID_LIBRARY}")
endif()

include(tests/scripts.cmake)
