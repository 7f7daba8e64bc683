topology: {preset: pcie, gpu: l40s, gpus: 4, sockets: 1, pcie_gen: 4, p2p: false}
workload:
  groups:
    tensor: 2
    data: {size: 2, stride: tensor, ranks: 0-3}
  operations:
    layers:
      repeat: 2
      operations:
        forward: {compute: 100us, after: gradients-1}
        dispatch: {collective: alltoallv, size: 64KiB, group: tensor, traffic: {matrix: [[0, 3], [1, 0]]}}
        gradients:
          {collective: reduce, size: 1MiB, group: data, dtype: half, op: avg, root: 1, algorithm: nccl, stream: side, after: [forward]}
