# Wired like hgx-h100. Source: github.com/openfabric-systems/simllm, tests/fixtures/nccl_topology/.
format: 1
description: "8 H200 on NVSwitch, 8 x 400 Gb/s InfiniBand"
gpu: h200
nvlink: {switch: 18}
cpu: sapphire-rapids
pcie: gen5 x16
numa_nodes:
  - count: 2
    devices:
      - {switch: [gpu, nic], count: 4}
network: {kind: infiniband, speed: 400Gb/s}
