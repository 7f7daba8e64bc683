# Why is one pair of nodes at half speed? `sim sweep` tries every pair. A node that is slow with each partner is at
# fault; a slow pair whose nodes are fast with others has a routing collision.
topology:
  preset: hgx-a100
  nodes: 4
  network: {nics_per_node: 4}
  fabric: {wiring: top_of_rack, nodes_per_leaf: 2, routing: ecmp}
job: {placement: [0, 1]}
faults:
  - {node: 1, cable: net2, speed: 50%}
nccl:
  env: {NCCL_ALGO: Ring}
sizes: [1GiB]
sweep:
  vary:
    job.placement: [[0, 2], [0, 3], [1, 2], [1, 3], [2, 3]]
