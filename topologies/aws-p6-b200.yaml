# Source: github.com/ai-dynamo/nixl, test/unit/utils/libfabric/topo/. The CPU's model is assumed.
format: 1
description: "AWS p6-b200.48xlarge: 8 B200 on NVSwitch, 8 x 400 Gb/s EFA"
gpu: b200
nvlink: {switch: 18}
cpu: {model: emerald-rapids, cores: 96}
pcie: gen5 x16
numa_nodes:
  - count: 2
    devices:
      - {switch: [gpu, gpu, {nic, count: 2}], count: 2}
# mtu and flow_cap are for TCP, as in aws-p5.
network: {kind: efa, speed: 400Gb/s, pcie: gen5 x16, vendor: amazon, mtu: 9001, flow_cap: 10Gb/s}
