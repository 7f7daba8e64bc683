# The costs of the kernels of `sim validate`. They never enter a prediction for NCCL.
#
# Fitted by `sim calibrate` to one full run on one H200, with ranks as groups of blocks (docs/validate-kernels.md).
# So nvlink_efficiency is the share of that GPU's memory rate that the ranks reach, and says nothing of NVLink.
format: 1
costs:
  own:
    kernels:
      kernel_gap: 1.47us
      p2p_batch: 0.646us
      empty_slice: 1.03us
      sm_rate: 34.6GB/s
      p2p_warp_rate: 2.31GB/s
      memory_copy: 2100GB/s
      extra_load: 0.244
      extra_store: 0.152
      nvlink_efficiency: 0.596
      ll: {hop: 0.229us, slice: 0.565us, warp_rate: 0.675GB/s}
      simple: {hop: 0.292us, slice: 1.09us, warp_rate: 4.74GB/s}
