# Sources: https://www.iitr.ac.in/dgx, and the NCCL dump in
# github.com/UCBerkeley-Spring2022-CS267-project/blinkplus-nccl-base (topology.xml).
format: 1
description: "DGX-1: 8 V100 in an NVLink cube mesh, 4 x 100 Gb/s InfiniBand"
gpu: v100
nvlink:
  pairs: {0-1: 1, 0-2: 1, 0-3: 2, 0-4: 2, 1-2: 2, 1-3: 1, 1-5: 2, 2-3: 2,
          2-6: 1, 3-7: 1, 4-5: 1, 4-6: 1, 4-7: 2, 5-6: 2, 5-7: 1, 6-7: 2}
cpu: broadwell
pcie: gen3 x16
numa_nodes:
  - count: 2
    devices:
      - {switch: [gpu, gpu, nic], count: 2}
network: {kind: infiniband, speed: 100Gb/s}
