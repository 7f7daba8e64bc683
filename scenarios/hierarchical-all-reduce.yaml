# Would a ring of one leader for each node beat NCCL's pick? Run with `sim sweep`.
topology: {preset: hgx-a100, nodes: 8}
sizes: [64KiB, 16MiB, 1GiB]
sweep:
  vary:
    algorithm: [hierarchical]
