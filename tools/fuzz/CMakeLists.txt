option(COLLSIM_FUZZ "Link the fuzzer, which needs the compiler and flags of tools/fuzz/run.sh" OFF)

# A target of every build, so that the linters see its sources.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(collsim_fuzz OBJECT EXCLUDE_FROM_ALL ${sources})
target_link_libraries(collsim_fuzz PUBLIC collsim_model)

if(COLLSIM_FUZZ)
  # Of the layers above the model only the readers are compiled, as sanitizers make that slow.
  set(readers host.cpp measurement/load.cpp measurement/measurement_file.cpp measurement/nccl_tests_json.cpp
    measurement/nccl_tests_text.cpp measurement/sweep_file.cpp measurement/test_job.cpp socket/address.cpp
    socket/group.cpp socket/link.cpp
    socket/listener.cpp socket/site.cpp socket/stream.cpp socket/trial.cpp socket/worker.cpp)
  list(TRANSFORM readers PREPEND "${PROJECT_SOURCE_DIR}/validate/")
  add_executable(fuzz ${readers} ../batch/journal.cpp)
  collsim_group_by_folder(fuzz ${readers})
  target_link_libraries(fuzz PRIVATE collsim_fuzz nlohmann_json::nlohmann_json Threads::Threads)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
endif()
