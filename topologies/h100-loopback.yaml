# Real NCCL can run several ranks on one GPU if each believes that it is on another host. They then talk over
# the loopback interface, for which NCCL assumes 10 Gb/s, as for any interface that states no speed.
format: 1
description: "Every node is a rank on one shared H100, PCIe link and 16 cores, over loopback TCP"
loopback: true
gpu: h100
cpu: {model: sapphire-rapids, cores: 16}
pcie: gen5 x16
numa_nodes:
  - devices: [gpu, {nic, name: lo, pcie: none}]
network: {kind: tcp, speed: 10Gb/s, mtu: 65536}
costs:
  network:
    tcp: {latency: 3us, completion: 1us, request: 4.5us, send_rate: 6.5GB/s, receive_rate: 6.5GB/s, task: 2us, wake_up: 4us, time_slice: 1000us, stall_chance: 0.2}
