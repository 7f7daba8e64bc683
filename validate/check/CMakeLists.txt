collsim_room(USES logs study LIBRARIES Boost::headers TESTED_WITH cli)
