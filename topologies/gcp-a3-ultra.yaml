# The NICs are those of runs in github.com/GoogleCloudPlatform/cluster-toolkit and github.com/kubernetes-sigs/dranet.
# The CPU and the PCIe tree are assumed. The host's NICs, and the settings and tuner of Google's gIB plugin, are left out.
format: 1
description: "GCP a3-ultragpu-8g: 8 H200 on NVSwitch, 8 x 400 Gb/s RoCE"
gpu: h200
nvlink: {switch: 18}
cpu: emerald-rapids
pcie: gen5 x16
numa_nodes:
  - count: 2
    devices:
      - {switch: [gpu, gpu, nic, nic], count: 2}
network: {kind: roce, speed: 400Gb/s}
