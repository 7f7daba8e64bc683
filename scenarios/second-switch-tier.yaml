# What does a second tier of switches cost? It has full bandwidth, yet hashed routes put two flows on one link.
# `sim sweep` sets it beside one switch and beside adaptive routing.
topology:
  preset: dgx1-v100
  nodes: 8
  fabric: {wiring: top_of_rack, nodes_per_leaf: 2, routing: ecmp, seeds: 5}
nccl:
  env: {NCCL_ALGO: Ring, NCCL_MAX_NCHANNELS: 4} # one flow for each NIC
sizes: [1GiB]
sweep:
  points:
    - {topology.fabric: none}
    - {topology.fabric.routing: adaptive}
    - {nccl.env.NCCL_IB_QPS_PER_CONNECTION: 16}
