topology:
  preset: hgx-a100
  nodes: 2
  network:
    {kind: tcp, nics_per_node: 2, speed: 100Gb/s, vendor: amazon, mtu: 9000, rtt: 60us, window: 3MiB, flow_cap: 10Gb/s, loss: 0.0001}
job:
  gpus_per_node: 1
  iterations: 2
  cores_per_rank: 8
  bindings:
    - {nic: 0, numa_node: 0, cores: 4}
collective: transfer
transfer: {channels: 2, chunk: 512KiB, window: 8, serial_cost: 10us}
sizes: {min: 1MiB, max: 2MiB, step: 1MiB}
sweep:
  points:
    - {name: one, nccl.env.NCCL_SOCKET_NTHREADS: 1}
  vary:
    transfer.channels: [1, 2]
