option(COLLSIM_FUZZ "Link the fuzzer with libFuzzer, which needs the compiler and flags of tools/dev/fuzz/run.sh" OFF)

add_executable(fuzz EXCLUDE_FROM_ALL main.cpp socket_targets.cpp text_targets.cpp)
target_link_libraries(fuzz PRIVATE collsim_cli)
if(COLLSIM_FUZZ)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
else()
  target_sources(fuzz PRIVATE replay.cpp)
endif()
