# Groups and operations of every kind, on few ranks.
topology: {preset: hgx-a100-4, nodes: 2}
workload:
  groups:
    tensor: 4
    data: {size: 2, stride: tensor}
    pair: {ranks: [0-1]}
  operations:
    layers:
      repeat: 2
      operations:
        weights: {collective: all_gather, size: 1MiB, group: data, stream: prefetch, after: combine-1}
        attention: {compute: 1.5ms, after: [weights]}
        combine: {collective: alltoallv, size: 64KiB, group: pair, traffic: {matrix: [[0, 3], [1, 0]]}}
    loss: {collective: reduce, size: 8B, op: max, root: 1, group: tensor}
