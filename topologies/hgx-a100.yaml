# Laid out as a DGX A100: two EPYC sockets of four NUMA nodes, every second of which holds a PCIe switch.
# Sources: https://github.com/NVIDIA/nccl/issues/1505 and github.com/oracle-quickstart/oci-hpc-oke.
format: 1
description: "8 A100 on NVSwitch, 8 x 200 Gb/s InfiniBand"
gpu: a100
nvlink: {switch: 12}
cpu: {model: rome, numa_per_socket: 4}
pcie: gen4 x16
numa_nodes:
  - {id: 3, devices: [{switch: [gpu, gpu, nic, nic]}]}
  - {id: 1, devices: [{switch: [gpu, gpu, nic, nic]}]}
  - {id: 7, devices: [{switch: [gpu, gpu, nic, nic]}]}
  - {id: 5, devices: [{switch: [gpu, gpu, nic, nic]}]}
network: {kind: infiniband, speed: 200Gb/s}
