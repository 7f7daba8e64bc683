collsim_room(USES step TESTED_WITH study)
