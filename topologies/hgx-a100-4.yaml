# Laid out as a Perlmutter node: one EPYC of four NUMA nodes, with no PCIe switch.
# Source: github.com/openfabric-systems/simllm, tests/fixtures/nccl_topology/.
format: 1
description: "4 A100 in an NVLink mesh, 4 x 200 Gb/s Slingshot"
gpu: a100
nvlink: {mesh: 4}
cpu: {model: milan, numa_per_socket: 4}
pcie: gen4 x16
numa_nodes:
  - {count: 4, devices: [gpu, nic]}
network: {kind: slingshot, speed: 200Gb/s}
