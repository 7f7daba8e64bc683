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
      kernel_gap: 3.18us                 # +-52.0%, was 3.18us
      simple:
        hop: 1.22us                      # +-46.0%, was 1.22us
        slice: 5.4us                     # +-24.6%, was 5.4us
        warp_rate: 2.35GB/s              # +-26.5%, was 2.35GB/s
      p2p_slice: 1.962us                 # +-52.7%, was 1.962us
      p2p_warp_rate: 2.747GB/s           # from the starting profile
      extra_load: 0.2188                 # +-35.7%, was 0.2188
      extra_store: 0.1954                # +-54.3%, was 0.1954
  pcie:
    channel_read_rate: 13.3GB/s          # +-36.5%, was 13.3GB/s
    channel_write_rate: 26.6GB/s         # from the starting profile
    efficiency: 0.846                    # +-12.6%, was 0.846
  host:
    flag_check_rate: 22.1GB/s            # +-46.0%, was 22.1GB/s
  network:
    tcp:
      latency: 1.15us                    # +-48.2%, was 1.15us
      completion: 0.367us                # from the starting profile
      request: 5.66us                    # +-4.6%, was 5.66us
      send_rate: 11.6GB/s                # +-19.2%, was 11.6GB/s
      receive_rate: 4.9GB/s              # +-7.3%, was 4.9GB/s
      packet: 0.0754us                   # from the starting profile
      task: 0.786us                      # +-48.8%, was 0.786us
      wake_up: 5.76us                    # +-15.1%, was 5.76us
      time_slice: 3280us                 # +-32.7%, was 3280us
      stall_chance: 0.718                # +-37.7%, was 0.718
      sibling: 1                         # +-15.7%, was 1
