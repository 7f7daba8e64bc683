add_subdirectory(fuzz)

find_library(SIMGRID_LIBRARY simgrid)
if(SIMGRID_LIBRARY)
  add_executable(simgrid_ring EXCLUDE_FROM_ALL bench/simgrid_ring.cpp)
  target_link_libraries(simgrid_ring PRIVATE collsim_options "${SIMGRID_LIBRARY}")
endif()

collsim_python_test(accuracy statistics)
collsim_python_test(planner statistics)
