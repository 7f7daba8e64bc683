# The costs of the kernels of `sim validate`. They never enter a prediction for NCCL.
#
# Fitted by `sim calibrate` to one full run on one H200, with ranks as groups of blocks (docs/calibration.md).
# So nvlink_efficiency is the share of that GPU's memory rate that the ranks reach, and says nothing of NVLink.
format: 2
costs:
  own:
    kernels:
      kernel_gap: 1.52us
      p2p_batch: 0.641us
      empty_slice: 0.953us
      sm_rate: 36.1GB/s
      p2p_warp_rate: 2.61GB/s
      memory_copy: 2130GB/s
      extra_load: 0.257
      extra_store: 0.156
      nvlink_efficiency: 0.726
      ll: {hop: 0.252us, slice: 0.552us, warp_rate: 0.679GB/s}
      simple: {hop: 0.128us, slice: 1.14us, warp_rate: 3.65GB/s}
