# Servers with no NVLink have no standard wiring. This one gives every GPU a root port of its own, on two sockets
# from four GPUs up. The PCIe generation follows the GPU, and the CPU follows the PCIe generation.
format: 1
description: "PCIe cards on CPU root ports, 1 x 100 Gb/s TCP; set gpu, gpus and pcie_gen"
gpu: l40s
gpus: 8
network: {kind: tcp, nics_per_node: 1, speed: 100Gb/s}
