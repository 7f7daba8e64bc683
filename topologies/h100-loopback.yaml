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
      kernel_gap: 2.96us                 # +-53.6%, was 2.946us
      simple:
        hop: 1.439us                     # +-32.8%, was 1.451us
        slice: 5.54us                    # +-28.9%, was 5.659us
        warp_rate: 2.4GB/s               # +-55.9%, was 2.381GB/s
      p2p_slice: 1.971us                 # +-54.7%, was 1.971us
      p2p_warp_rate: 2.747GB/s           # from the starting profile
      extra_load: 0.2188                 # from the starting profile
      extra_store: 0.1954                # from the starting profile
      warp_contention: 0.567             # from the starting profile
  pcie:
    channel_read_rate: 11.72GB/s         # +-28.0%, was 11.21GB/s
    channel_write_rate: 24.75GB/s        # +-28.3%, was 24.96GB/s
    efficiency: 0.8254                   # +-12.6%, was 0.8254
    host_access: 0.5532us                # +-46.2%, was 0.5622us
    host_access_efficiency: 0.8372       # +-13.5%, was 0.8364
    read_requests: 0.3602                # +-39.0%, was 0.3645
  host:
    flag_check_rate: 21.11GB/s           # +-45.2%, was 21.16GB/s
    proxy_flags: 3.026us                 # +-41.8%, was 3.047us
    memory_efficiency: 0.6996            # from the starting profile
  network:
    tcp:
      latency: 1.456us                   # +-34.7%, was 1.456us
      completion: 0.3639us               # +-52.8%, was 0.367us
      request: 5.179us                   # +-4.6%, was 5.234us
      send_rate: 11.62GB/s               # +-19.2%, was 11.88GB/s
      receive_rate: 5.106GB/s            # +-7.2%, was 4.986GB/s
      packet: 0.1194us                   # +-50.3%, was 0.1191us
      task: 0.7763us                     # +-48.9%, was 0.7818us
      wake_up: 6.632us                   # +-12.5%, was 6.777us
      time_slice: 2692us                 # +-37.9%, was 2635us
      stall_chance: 0.6977               # +-46.6%, was 0.6911
      sibling: 1                         # +-22.7%, was 1
