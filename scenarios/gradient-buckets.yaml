# How much of the gradient all-reduce hides behind the backward pass? Try `--vary topology.network.nics_per_node=2,4,8`.
topology: {preset: hgx-h100, nodes: 8}
dtype: bfloat16
workload:
  operations:
    forward: {compute: 40ms}
    layers:
      repeat: 32
      operations:
        backward: {compute: 2.5ms}
        gradients: {collective: all_reduce, size: 384MiB, stream: buckets, after: backward}
    optimizer: {compute: 6ms, after: gradients}
