collsim_room(USES experiment TESTED_WITH cli)
