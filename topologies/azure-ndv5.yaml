# Sources: github.com/Azure/azhpc-images, topology/ndv5-topo.xml, and
# https://glennklockwood.com/garden/nodes/azure-nd-h100-v5.
format: 1
description: "Azure ND H100 v5: 8 H100 on NVSwitch, 8 x 400 Gb/s InfiniBand"
gpu: h100
nvlink: {switch: 18}
cpu: {model: sapphire-rapids, cores: 48}
pcie: gen5 x16
numa_nodes:
  - count: 2
    devices:
      - {switch: [gpu, nic], count: 4}
network: {kind: infiniband, speed: 400Gb/s}
