# From NCCL's XML of a GB10. Its ConnectX-7 has two PCIe links of four lanes, and shows a port of 200 Gb/s on each. Those
# share one cable, so here each has half of it. The CPU is no Grace, but NCCL treats all Arm CPUs alike; its memory,
# which the GPU shares, is 256 bits of LPDDR5X at 8533 MT/s.
format: 1
description: "DGX Spark: 1 GB10, 200 Gb/s RoCE over two PCIe links, no GPUDirect"
gpu: {model: gb10, c2c: 345GB/s}
cpu: {model: grace, cores: 20, memory: 273GB/s}
# The GPU reports this link, which no data takes. NCCL plans with it, and so makes 16 slow channels.
pcie: gen1 x16
numa_nodes:
  - devices: [gpu, {nic, count: 2}]
network: {kind: roce, speed: 100Gb/s, pcie: gen5 x4, gdr: false}
