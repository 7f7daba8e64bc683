find_package(Boost 1.74 CONFIG REQUIRED)

collsim_layer(sim)
target_link_libraries(collsim_sim PUBLIC collsim_model Threads::Threads PRIVATE Boost::headers)
