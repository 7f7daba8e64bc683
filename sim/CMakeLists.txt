collsim_layer(sim)
target_link_libraries(collsim_sim PUBLIC collsim_model Threads::Threads)
