# Source: github.com/ai-dynamo/nixl, test/unit/utils/libfabric/topo/.
format: 1
description: "AWS p5en.48xlarge: 8 H200 on NVSwitch, 16 x 200 Gb/s EFA"
gpu: h200
nvlink: {switch: 18}
cpu: {model: sapphire-rapids, cores: 96}
pcie: gen5 x16
numa_nodes:
  - count: 2
    devices:
      - {switch: [gpu, gpu, {nic, count: 4}], count: 2}
# mtu and flow_cap are for TCP, as in aws-p5.
network: {kind: efa, speed: 200Gb/s, pcie: gen5 x8, vendor: amazon, mtu: 9001, flow_cap: 10Gb/s}
