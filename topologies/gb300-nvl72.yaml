# One node is one compute tray. NVLink and C2C are from the dumps in github.com/datacrunch-research/nccl-eBPF.
# Assumed: each GPU shares the gen6 switch inside its ConnectX-8, whose link to the CPU is gen5.
format: 1
description: "Trays of 4 GB300, 18 to an NVLink domain, 4 x 800 Gb/s InfiniBand a tray"
gpu: {model: gb300, c2c: 223.56GB/s}
nvlink: {switch: 18}
nodes_per_domain: 18
cpu: grace
pcie: gen6 x16
numa_nodes:
  - count: 2
    devices:
      - {switch: [gpu, nic], count: 2, pcie: gen5 x16}
network: {kind: infiniband, speed: 800Gb/s}
