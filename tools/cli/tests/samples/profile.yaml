# Costs far from the defaults, so that a time shows whether each was read.
format: 1
hardware:
  - {gpu: h100}
costs:
  gpu:
    hopper:
      kernel_gap: 21.5us
      nvlink_efficiency: 0.25
      ll: {hop: 1500ns, warp_rate: 0.1GB/s}
