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
    hopper:
      kernel_gap: 2.946us                # +-50.7%, was 3.18us
      simple:
        hop: 1.451us                     # +-54.7%, was 1.22us
        slice: 5.659us                   # +-29.9%, was 5.4us
        warp_rate: 2.381GB/s             # +-51.8%, was 2.35GB/s
      p2p_slice: 1.971us                 # +-54.3%, was 1.962us
      p2p_warp_rate: 2.747GB/s           # from the starting profile
      extra_load: 0.2188                 # from the starting profile
      extra_store: 0.1954                # from the starting profile
      warp_contention: 0.567             # +-47.1%, was 0.5
  pcie:
    channel_read_rate: 11.21GB/s         # +-33.0%, was 13.3GB/s
    channel_write_rate: 24.96GB/s        # +-54.6%, was 26.6GB/s
    efficiency: 0.8254                   # +-12.1%, was 0.846
    host_access: 0.5622us                # +-51.8%, was 0.4942us
    host_access_efficiency: 0.8364       # +-13.2%, was 0.8556
    read_requests: 0.3645                # +-49.2%, was 0.3141
  host:
    flag_check_rate: 21.16GB/s           # +-47.3%, was 22.1GB/s
    proxy_flags: 3.047us                 # +-36.2%, was 3.854us
    memory_efficiency: 0.6996            # +-13.3%, was 0.7222
  network:
    tcp:
      latency: 1.456us                   # +-37.9%, was 1.15us
      completion: 0.367us                # +-54.8%, was 0.367us
      request: 5.234us                   # +-4.9%, was 5.66us
      send_rate: 11.88GB/s               # +-8.1%, was 11.6GB/s
      receive_rate: 4.986GB/s            # +-5.0%, was 4.9GB/s
      packet: 0.1191us                   # +-42.0%, was 0.0754us
      task: 0.7818us                     # +-50.8%, was 0.786us
      wake_up: 6.777us                   # +-12.2%, was 5.76us
      time_slice: 2635us                 # +-42.8%, was 3280us
      stall_chance: 0.6911               # +-45.0%, was 0.718
      sibling: 1                         # +-22.1%, was 1
