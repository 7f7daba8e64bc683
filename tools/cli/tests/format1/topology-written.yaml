format: 1
name: hgx-a100
description: "8 A100 on NVSwitch, 8 x 200 Gb/s InfiniBand"
nodes: 4
gpu: a100
p2p: true
nvlink: {switch: 12}
cpu: {model: rome, cores: 32, memory: 51.2GB/s}
pcie: gen4 x16
numa_nodes:
  - {id: 3, devices: [{switch: [{gpu, count: 2}, {nic, count: 2}]}]}
  - {devices: [{switch: [{gpu, count: 2}, {nic, count: 2}]}]}
  - {id: 7, devices: [{switch: [{gpu, count: 2}, {nic, count: 2}]}]}
  - {id: 5, devices: [{switch: [{gpu, count: 2}, {nic, count: 2}]}]}
network: {kind: infiniband, speed: 200Gb/s, gdr: true}
node_types:
  - at: [3]
    name: small
    description: Half the NICs
    gpu: a100
    p2p: true
    nvlink: {switch: 12}
    cpu: {model: rome, cores: 32, memory: 51.2GB/s}
    pcie: gen4 x16
    numa_nodes:
      - {id: 3, devices: [{switch: [{gpu, count: 2}, nic]}]}
      - {devices: [{switch: [{gpu, count: 2}, nic]}]}
      - {id: 7, devices: [{switch: [{gpu, count: 2}, nic]}]}
      - {id: 5, devices: [{switch: [{gpu, count: 2}, nic]}]}
    network: {kind: infiniband, speed: 200Gb/s, gdr: true}
  - at: [1]
    name: hgx-a100
    gpu: a800
    p2p: true
    nvlink: {switch: 12}
    cpu: {model: rome, cores: 32, memory: 51.2GB/s}
    pcie: gen4 x16
    numa_nodes:
      - {id: 3, devices: [{switch: [{gpu, count: 2}, {nic, count: 2}]}]}
      - {devices: [{switch: [{gpu, count: 2}, {nic, count: 2}]}]}
      - {id: 7, devices: [{switch: [{gpu, count: 2}, {nic, count: 2}]}]}
      - {id: 5, devices: [{switch: [{gpu, count: 2}, {nic, count: 2}]}]}
    network: {kind: infiniband, speed: 200Gb/s, gdr: true}
fabric:
  routing: adaptive
  switches:
    left: {nodes: [0-1], rails: [0-7]}
    right: {nodes: [2, 3]}
    top: {switches: {left: 8, right: 8}, speed: 400Gb/s}
    spare: {switches: {left: 2, right: 2}, speed: 200Gb/s}
