collsim_room(USES base)
