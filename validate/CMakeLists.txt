find_package(Eigen3 REQUIRED NO_MODULE)
find_package(nlohmann_json REQUIRED)

collsim_layer(validate "^cuda/" "^nccl/driver/")
target_link_libraries(collsim_validate PUBLIC collsim_sim PRIVATE Eigen3::Eigen nlohmann_json::nlohmann_json)
