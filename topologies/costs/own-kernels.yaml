# The costs of the kernels of `sim validate`. They never enter a prediction for NCCL.
format: 1
costs:
  own:
    kernels:
      kernel_gap: 3.46us
      p2p_batch: 1.16us
      empty_slice: 0.209us
      switch_hop: 6.97us
      sm_rate: 41GB/s
      p2p_warp_rate: 3.3GB/s
      staging_warp_rate: 4GB/s
      multicast_warp_rate: 2.1GB/s
      memory_copy: 1400GB/s
      extra_load: 0.18
      extra_store: 0.214
      nvlink_efficiency: 0.795
      multicast_efficiency: 0.681
      ll: {hop: 0.31us, slice: 0.508us, warp_rate: 1GB/s}
      ll128: {hop: 0.74us, slice: 2.14us, warp_rate: 1.94GB/s}
      simple: {hop: 1.16us, slice: 2.84us, warp_rate: 3.48GB/s}
