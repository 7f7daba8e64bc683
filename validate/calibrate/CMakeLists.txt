collsim_room(USES logs experiment LIBRARIES Eigen3::Eigen TESTED_WITH cli)
