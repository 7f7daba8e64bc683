# The costs of the CPU threads of `sim validate sockets`. They never enter a prediction for NCCL.
#
# One thread serves all the lanes of a channel, so it is the model's SM, and the warp rates are too high to bind.
# A step that only sends or receives works in place and costs next to nothing; one that adds runs at 2.7 GB/s a core.
# The model has one rate with a surcharge of at most 4 for each further source, so that is 13.3 GB/s / (1 + 4).
#
# sm_rate and extra_load are fitted by `sim calibrate` to one full run on 16 virtual Xeon cores. The others are
# estimates, too small beside the sockets' costs for a run to determine them.
format: 2
costs:
  own:
    threads:
      kernel_gap: 0.3us
      p2p_batch: 0.1us
      empty_slice: 0.1us
      sm_rate: 13.3GB/s
      p2p_warp_rate: 100GB/s
      memory_copy: 10GB/s
      extra_load: 4
      extra_store: 0
      nvlink_efficiency: 1
      ll: {hop: 0.1us}
      simple: {hop: 0.1us, slice: 0.3us, warp_rate: 100GB/s}
