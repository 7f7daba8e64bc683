# Source: github.com/aws/aws-ofi-nccl, topology/. That file tells NCCL that every link is gen3, and so does this.
format: 1
description: "AWS p4d.24xlarge: 8 A100 on NVSwitch, 4 x 100 Gb/s EFA"
gpu: a100
nvlink: {switch: 12}
cpu: skylake
pcie: gen3 x16
numa_nodes:
  - count: 2
    devices:
      - {switch: [gpu, gpu, nic], count: 2}
# The EC2 user guide gives one TCP flow 5 Gb/s, or 10 Gb/s in a cluster placement group, as is usual for training.
network: {kind: efa, speed: 100Gb/s, vendor: amazon, mtu: 9001, flow_cap: 10Gb/s}
