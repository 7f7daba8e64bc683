collsim_room(USES scenario LIBRARIES nlohmann_json::nlohmann_json)
