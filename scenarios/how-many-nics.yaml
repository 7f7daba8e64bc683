# How many NICs does a node need, and are faster ones worth it? Run with `sim sweep`.
topology: {preset: hgx-h100, nodes: 4}
sizes: [16MiB, 1GiB]
sweep:
  vary:
    topology.network.nics_per_node: [2, 4, 8]
    topology.network.speed: [200Gb/s, 400Gb/s]
