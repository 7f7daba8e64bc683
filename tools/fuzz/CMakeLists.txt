# Only run.sh builds this, with Clang. It is a target of every build so that the linters see its sources.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(fuzz EXCLUDE_FROM_ALL ${sources} ../batch/journal.cpp)
target_link_libraries(fuzz PRIVATE collsim_validate)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
