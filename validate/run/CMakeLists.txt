collsim_room(USES logs experiment LIBRARIES ${CMAKE_DL_LIBS} EXCEPT cuda/absent.cpp)

include(cuda/toolkit.cmake)
if(COLLSIM_HAS_CUDA)
  file(GLOB kernels CONFIGURE_DEPENDS cuda/*.cu)
  add_library(collsim_kernels OBJECT ${kernels})
  target_include_directories(collsim_kernels PRIVATE "${PROJECT_SOURCE_DIR}")
  target_compile_options(collsim_kernels PRIVATE -Wno-deprecated-gpu-targets -Xcompiler=-Wall,-Wextra
                                                 "$<$<BOOL:${COLLSIM_WERROR}>:-Werror=all-warnings>")
  # The static runtime looks for the driver only when it is called, so `sim` starts without one.
  target_sources(collsim_run PRIVATE $<TARGET_OBJECTS:collsim_kernels>)
  target_link_libraries(collsim_run PRIVATE CUDA::cudart_static)
else()
  target_sources(collsim_run PRIVATE cuda/absent.cpp)
endif()
