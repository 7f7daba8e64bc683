# The board has the 18 NVLinks of an HGX H100. The rest is assumed to be as in hgx-h100; many servers have four NICs.
format: 1
description: "8 H20 on NVSwitch, 8 x 400 Gb/s InfiniBand"
gpu: h20
nvlink: {switch: 18}
cpu: sapphire-rapids
pcie: gen5 x16
numa_nodes:
  - count: 2
    devices:
      - {switch: [gpu, nic], count: 4}
network: {kind: infiniband, speed: 400Gb/s}
