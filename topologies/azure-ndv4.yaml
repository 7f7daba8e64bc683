# Sources: github.com/Azure/azhpc-images, topology/ndv4-topo.xml, and
# https://learn.microsoft.com/azure/virtual-machines/nda100-v4-series.
format: 1
description: "Azure ND A100 v4: 8 A100 on NVSwitch, 8 x 200 Gb/s InfiniBand"
gpu: a100
nvlink: {switch: 12}
cpu: {model: rome, numa_per_socket: 2, cores: 24}
pcie: gen4 x16
numa_nodes:
  - count: 4
    devices:
      - switch: [gpu, gpu, nic, nic]
network: {kind: infiniband, speed: 200Gb/s}
