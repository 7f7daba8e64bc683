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
  host: {flag_check_rate: 19GB/s}
  network:
    tcp:
      latency: 1.63us
      completion: 0.948us
      request: 5.52us
      send_rate: 8.33GB/s
      receive_rate: 5.83GB/s
      task: 1.02us
      wake_up: 4.79us
