# Assumed, not taken from a dump: each GPU sits behind the gen6 switch inside its ConnectX-8, whose link to the
# CPU is gen5. NVLink is as on hgx-b200.
format: 1
description: "8 B300 on NVSwitch, 8 x 800 Gb/s InfiniBand"
gpu: b300
nvlink: {switch: 18}
cpu: granite-rapids
pcie: gen6 x16
numa_nodes:
  - count: 2
    devices:
      - {switch: [gpu, nic], count: 4, pcie: gen5 x16}
network: {kind: infiniband, speed: 800Gb/s}
