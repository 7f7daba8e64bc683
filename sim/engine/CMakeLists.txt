collsim_room(USES base LIBRARIES Boost::headers)
