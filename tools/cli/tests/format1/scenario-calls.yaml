format: 1
topology:
  preset: hgx-h100
  nodes: 6
  cpu: genoa
  network: {kind: roce, nics_per_node: 4, speed: 200Gb/s, gdr: true, slot: switch, pcie: gen5, fuse: false, sharp: false}
  fabric:
    {nodes_per_leaf: 2, wiring: top_of_rack, tiers: 3, nodes_per_pod: 4, spines: 2, oversubscription: ["2:1", 1],
     speed: 200Gb/s, routing: ecmp, seed: 3, seeds: 2}
job: {nodes: 2, placement: scattered, gpus_per_node: 8, gpus_per_thread: 2, iterations: 2, executor: nccl}
nccl:
  version: "2.27.3"
  file: nccl.conf
  env: {NCCL_ALGO: Ring}
collective: [all_reduce, broadcast]
dtype: bfloat16
op: max
root: 1
algorithm: nccl
sizes: {min: 1MiB, max: 16MiB, factor: 16}
faults:
  - {node: 0, cable: net1, speed: 5%}
  - {rank: 3, late: 20us}
calibration: profile.yaml
costs: {pcie: {efficiency: 0.8}}
