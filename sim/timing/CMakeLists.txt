collsim_room(USES scenario engine LIBRARIES Boost::headers TESTED_WITH experiment)
