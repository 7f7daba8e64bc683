collsim_room(USES timing TESTED_WITH experiment)
