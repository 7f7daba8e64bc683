# Switches written out, nodes of two types, and a fault of every kind.
topology:
  preset: hgx-a100-4
  nodes: 3
  node_types:
    - {count: 1, network: {nics_per_node: 2}}
  fabric:
    routing: ecmp
    switches:
      rack1: {nodes: 0-1}
      rack2: {nodes: [2, 3]}
      top: {switches: {rack1: 4, rack2: 2}, speed: 400Gb/s}
job: {placement: "0,2-3", gpus_per_node: 2}
faults:
  - {node: 0, nic: net1, down: true}
  - {node: 2, cable: net0, speed: 50%}
  - {node: 2, pcie: gpu0, width: gen3 x8}
  - {node: 3, nvlink: [gpu0, gpu1], links_down: 1}
  - {node: 3, gdr: false}
  - {link: [rack1, top], count: 2, down: true}
  - {switch: all, background: 10%}
  - {rank: 1-2, late: 2ms}
sizes: [4KiB]
