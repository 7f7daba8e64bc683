topology:
  preset: hgx-a100
  nodes: 3
  node_types:
    - {count: 1, name: small, description: Half the NICs, network: {kind: infiniband, nics_per_node: 4, slot: switch}}
    - {at: 1, gpu: a800}
  fabric:
    switches:
      left: {nodes: 0-1, rails: 0-7}
      right: {nodes: [2, 3]}
      top: {switches: [left, right], links: 8, speed: 400Gb/s}
      spare: {switches: {left: 2, right: 2}}
job: {placement: [0, 2], iterations: 1}
sizes: 64KiB
faults:
  - {node: 0, nic: net5, down: true}
  - {node: 0, pcie: gpu2, width: gen4 x8}
  - {node: 2, nvlink: gpu1, links_down: 1}
  - {node: 2, gdr: false}
  - {link: [left, top], count: 2, background: 30%}
  - {switch: spare, down: true}
