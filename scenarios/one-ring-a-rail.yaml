# How fast is each rail when all eight run at once, as in data-parallel training with a tensor-parallel node?
topology: {preset: hgx-h100, nodes: 4}
nccl:
  env: {NCCL_TESTS_SPLIT_MASK: "0x7"}
sizes: {min: 1MiB, max: 4GiB, factor: 8}
