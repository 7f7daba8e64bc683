# Does it matter where a NIC sits? On a CPU's root port NCCL turns GPUDirect off, unless it is told otherwise.
# Run with `sim sweep`.
topology:
  preset: hgx-a100
  nodes: 2
  network: {nics_per_node: 1}
nccl:
  env: {NCCL_ALGO: Ring}
sizes: [4GiB]
sweep:
  points:
    - {topology.network.slot: cpu}
    - {topology.network.slot: cpu, nccl.env.NCCL_NET_GDR_LEVEL: PHB}
    - {topology.network.nics_per_node: 2}
    - {topology.network.nics_per_node: 4}
    - {topology.network.nics_per_node: 8}
