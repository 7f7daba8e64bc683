collsim_room(USES nccl)
