# One node is one compute tray. C2C is five links of 44.712 GB/s a GPU, as NCCL reports on GB300.
# Source: https://docs.nvidia.com/multi-node-nvlink-systems/multi-node-tuning-guide/system.html.
format: 1
description: "Trays of 4 GB200, 18 to an NVLink domain, 4 x 400 Gb/s InfiniBand a tray"
gpu: {model: gb200, c2c: 223.56GB/s}
nvlink: {switch: 18}
nodes_per_domain: 18
cpu: grace
pcie: gen5 x16
numa_nodes:
  - {count: 2, devices: [gpu, gpu, nic, nic]}
network: {kind: infiniband, speed: 400Gb/s}
