# Three things are wrong with this cluster. Which should be mended first?
topology: {preset: hgx-h100, nodes: 4}
faults:
  - {node: 0, nic: net5, down: true}
  - {node: 2, gdr: false}
  - {node: 3, nvlink: gpu1, links_down: 1}
nccl:
  env: {NCCL_ALGO: Ring}
sizes: [256MiB]
