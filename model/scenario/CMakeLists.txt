collsim_room(USES schedule)
