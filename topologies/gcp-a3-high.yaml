# Source: https://cloud.google.com/compute/docs/gpus/gpu-network-bandwidth. One NIC beside each pair of GPUs is
# inferred. The host NIC is left out.
format: 1
description: "GCP a3-highgpu-8g: 8 H100 on NVSwitch, 4 x 200 Gb/s GPUDirect-TCPX"
gpu: h100
nvlink: {switch: 18}
cpu: {model: sapphire-rapids, cores: 104}
pcie: gen5 x16
numa_nodes:
  - count: 2
    devices:
      - {switch: [gpu, gpu, nic], count: 2}
network: {kind: tcpx, speed: 200Gb/s, vendor: google, mtu: 8244}
# iperf3 gets 163 Gb/s out of a gVNIC with eight flows, where framing alone would leave 188.
costs: {network: {tcp: {efficiency: 0.87}}}
