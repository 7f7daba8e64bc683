find_package(Eigen3 REQUIRED NO_MODULE)
find_package(nlohmann_json REQUIRED)

collsim_layer(validate "^cuda/absent\\.cpp$")
target_link_libraries(collsim_validate PUBLIC collsim_sim PRIVATE Eigen3::Eigen nlohmann_json::nlohmann_json)

include(cuda/toolkit.cmake)
if(COLLSIM_HAS_CUDA)
  file(GLOB kernels CONFIGURE_DEPENDS cuda/*.cu)
  add_library(collsim_kernels OBJECT ${kernels})
  target_include_directories(collsim_kernels PRIVATE "${PROJECT_SOURCE_DIR}")
  target_compile_options(collsim_kernels PRIVATE -Wno-deprecated-gpu-targets -Xcompiler=-Wall,-Wextra
                                                 "$<$<BOOL:${COLLSIM_WERROR}>:-Werror=all-warnings>")
  # The static runtime looks for the driver only when it is called, so `sim` starts without one.
  target_sources(collsim_validate PRIVATE $<TARGET_OBJECTS:collsim_kernels>)
  target_link_libraries(collsim_validate PRIVATE CUDA::cudart_static)
else()
  target_sources(collsim_validate PRIVATE cuda/absent.cpp)
endif()
