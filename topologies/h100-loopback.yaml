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
  host: {flag_check_rate: 22.2GB/s}
  network:
    tcp:
      latency: 1.44us
      completion: 0.367us
      request: 5.57us
      send_rate: 10.6GB/s
      receive_rate: 4.88GB/s
      task: 0.666us
      wake_up: 5.94us
