# Sources: github.com/ai-dynamo/nixl, test/unit/utils/libfabric/topo/, and github.com/aws/aws-ofi-nccl, topology/.
format: 1
description: "AWS p5.48xlarge: 8 H100 on NVSwitch, 32 x 100 Gb/s EFA"
gpu: h100
nvlink: {switch: 18}
cpu: {model: milan, cores: 96}
pcie: gen5 x16
numa_nodes:
  - count: 2
    devices:
      - {switch: [gpu, {nic, count: 4}], count: 4}
# The EC2 user guide gives one TCP flow 5 Gb/s, or 10 Gb/s in a cluster placement group, as is usual for training.
network: {kind: efa, speed: 100Gb/s, pcie: gen4 x8, vendor: amazon, mtu: 9001, flow_cap: 10Gb/s}
