collsim_room(USES report LIBRARIES CLI11::CLI11 ${CMAKE_DL_LIBS} EXCEPT main.cpp batch/mpi_module.cpp)
set_source_files_properties(cli.cpp PROPERTIES COMPILE_DEFINITIONS "COLLSIM_VERSION=\"${PROJECT_VERSION}\"")

add_executable(sim main.cpp)
target_link_libraries(sim PRIVATE collsim_cli)
if(TARGET cli_tests)
  add_dependencies(cli_tests sim) # Some of them run the program.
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

collsim_script_test(socket_namespaces bash tools/cli/tests/socket_namespaces.sh $<TARGET_FILE:sim>)
collsim_script_test(sweep_mpi bash tools/cli/tests/sweep_mpi.sh $<TARGET_FILE:sim>)
collsim_script_test(packages bash tools/cli/tests/packages.sh "${PROJECT_BINARY_DIR}")
collsim_python_test(pages unittest)
collsim_python_test(manual difflib)
collsim_python_test(promise yaml)
collsim_python_test(schemas "yaml, jsonschema")
