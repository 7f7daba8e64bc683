# Why can't TCP fill a 32 Gb/s NIC? With no socket threads one proxy thread copies everything. Run with `sim sweep`.
topology:
  preset: dgx1-v100
  nodes: 2
  network: {kind: tcp, nics_per_node: 1, speed: 32Gb/s}
job: {gpus_per_node: 1}
sizes: [256MiB]
sweep:
  vary:
    nccl.env.NCCL_SOCKET_NTHREADS: [1, 2, 4]
