collsim_room(USES logs study TESTED_WITH cli)
