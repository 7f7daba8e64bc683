# Laid out as a DGX B200, without its storage NICs. Source:
# https://docs.nvidia.com/dgx-basepod/reference-architecture-infrastructure-foundation-enterprise-ai/latest/core-components.html
format: 1
description: "8 B200 on NVSwitch, 8 x 400 Gb/s InfiniBand"
gpu: b200
nvlink: {switch: 18}
cpu: emerald-rapids
pcie: gen5 x16
numa_nodes:
  - count: 2
    devices:
      - {switch: [gpu, nic], count: 4}
network: {kind: infiniband, speed: 400Gb/s}
