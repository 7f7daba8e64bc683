# What does all-reduce gain if the InfiniBand switches do the adding? Run with `sim sweep`.
topology: {preset: hgx-h100, nodes: 8, network: {sharp: true}}
sizes: [64KiB, 16MiB, 1GiB]
sweep:
  vary:
    nccl.env.NCCL_COLLNET_ENABLE: [1]
