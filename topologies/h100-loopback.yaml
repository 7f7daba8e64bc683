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
# Fitted to 15 settings of NCCL 2.28.9 on such a machine, with 16 virtual Xeon cores.
costs:
  host: {flag_check_rate: 15GB/s}
  network:
    tcp:
      {latency: 2.1us, completion: 0.87us, request: 5us, send_rate: 8GB/s, receive_rate: 5.8GB/s, task: 1us,
       wake_up: 4.6us}
