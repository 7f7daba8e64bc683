# What should be set on plain 100 Gb/s Ethernet with no RDMA? Run with `sim tune --other-calls in-node`.
topology:
  preset: hgx-a100
  nodes: 2
  network: {kind: tcp, nics_per_node: 1, speed: 100Gb/s}
sizes: {min: 64KiB, max: 1GiB, factor: 4}
