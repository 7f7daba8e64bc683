# What do NVLink bridges between pairs of cards give? Only a job on one pair gains. Run with `sim sweep`.
topology:
  preset: pcie
  gpu: a100
  gpus: 4
  nvlink: {pairs: {0-1: 12, 2-3: 12}}
sizes: [1GiB]
sweep:
  vary:
    job.gpus_per_node: [2, 3]
