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
# Fitted by `sim calibrate` to 15 settings of NCCL 2.28.9 on such a machine, with 16 virtual Xeon cores.
costs:
  gpu:
    hopper: {kernel_gap: 3.18us, simple: {hop: 1.22us, slice: 5.4us}}
  channels: {lockstep: 0.534}
  pcie: {channel_read_rate: 13.3GB/s, channel_write_rate: 26.6GB/s, efficiency: 0.846}
  host: {flag_check_rate: 22.1GB/s}
  network:
    tcp:
      latency: 1.15us
      completion: 0.367us
      request: 5.66us
      send_rate: 11.6GB/s
      receive_rate: 4.9GB/s
      packet: 0.0754us
      task: 0.786us
      wake_up: 5.76us
      time_slice: 3280us
      stall_chance: 0.718
