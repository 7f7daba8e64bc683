collsim_room(USES hardware LIBRARIES Boost::headers)
