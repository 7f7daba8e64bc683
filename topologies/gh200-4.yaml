# Four Grace Hopper superchips, as in an HPE Cray EX254n node; assumed, not taken from a dump.
# C2C is ten links of the 44.712 GB/s that NCCL reports for one.
format: 1
description: "4 GH200 in an NVLink mesh, 4 x 200 Gb/s Slingshot"
gpu: {model: gh200, c2c: 447.12GB/s}
nvlink: {mesh: 6}
cpu: grace
pcie: gen5 x16
numa_nodes:
  - {count: 4, devices: [gpu, nic]}
network: {kind: slingshot, speed: 200Gb/s, pcie: gen4 x16}
