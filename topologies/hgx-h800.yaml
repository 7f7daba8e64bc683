# Source: github.com/zy-uestc/yccl, topo_h800.xml.
format: 1
description: "8 H800 on NVSwitch with 8 links each, 8 x 400 Gb/s InfiniBand"
gpu: h800
nvlink: {switch: 8}
cpu: sapphire-rapids
pcie: gen5 x16
numa_nodes:
  - count: 2
    devices:
      - {switch: [gpu, nic], count: 4}
network: {kind: infiniband, speed: 400Gb/s}
