# What should a two-node test of the network show? NCCL's own pick there is a tree, which sends half as much over
# the NICs, so its busbw can pass their 400 GB/s. Forcing Ring makes busbw the NICs' real rate.
topology: {preset: hgx-h100, nodes: 2}
nccl:
  env: {NCCL_ALGO: Ring}
sizes: [1GiB, 8GiB]
