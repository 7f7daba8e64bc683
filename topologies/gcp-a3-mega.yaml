# Source: https://cloud.google.com/compute/docs/gpus/gpu-network-bandwidth. One NIC beside each GPU is inferred.
# The host NIC is left out.
format: 1
description: "GCP a3-megagpu-8g: 8 H100 on NVSwitch, 8 x 200 Gb/s GPUDirect-TCPXO"
gpu: h100
nvlink: {switch: 18}
cpu: {model: sapphire-rapids, cores: 104}
pcie: gen5 x16
numa_nodes:
  - count: 2
    devices:
      - {switch: [gpu, nic], count: 4}
network: {kind: tcpxo, speed: 200Gb/s, vendor: google, mtu: 8244}
# iperf3 gets 163 Gb/s out of a gVNIC with eight flows, where framing alone would leave 188.
costs: {network: {tcp: {efficiency: 0.87}}}
