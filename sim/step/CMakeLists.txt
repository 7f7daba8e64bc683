collsim_room(USES reduce TESTED_WITH experiment)
