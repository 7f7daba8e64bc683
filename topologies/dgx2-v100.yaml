# NVLink rate: github.com/NVIDIA/nccl, src/graph/topo.h. The two levels of PCIe switches are assumed, not
# taken from a dump.
format: 1
description: "DGX-2: 16 V100 on NVSwitch, 8 x 100 Gb/s InfiniBand"
gpu: v100
nvlink: {switch: 6}
cpu: skylake
pcie: gen3 x16
numa_nodes:
  - count: 2
    devices:
      - count: 2
        switch:
          - {switch: [gpu, gpu, nic], count: 2}
network: {kind: infiniband, speed: 100Gb/s}
