# What does it cost when GPUDirect RDMA is off? Compare with --set topology.network.gdr=true.
topology:
  preset: hgx-a100
  nodes: 2
  network: {gdr: false}
nccl:
  env: {NCCL_ALGO: Ring}
sizes: {min: 1MiB, max: 4GiB, factor: 8}
