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
      kernel_gap: 3.456us                # +-51.0%, was 2.96us
      simple:
        hop: 1.453us                     # +-51.1%, was 1.439us
        slice: 6.815us                   # +-24.4%, was 5.54us
        warp_rate: 2.134GB/s             # +-35.7%, was 2.4GB/s
      p2p_slice: 1.953us                 # +-54.0%, was 1.971us
      p2p_warp_rate: 2.747GB/s           # from the starting profile
      extra_load: 0.2188                 # from the starting profile
      extra_store: 0.1954                # from the starting profile
      warp_contention: 0.567             # from the starting profile
      ll:
        slice: 0.423us                   # +-58.1%, was 0.4346us
  pcie:
    channel_read_rate: 9.696GB/s         # +-30.6%, was 11.72GB/s
    channel_write_rate: 33.78GB/s        # +-46.0%, was 24.75GB/s
    efficiency: 0.8106                   # +-12.3%, was 0.8254
    host_access: 0.8055us                # +-53.3%, was 0.5532us
    host_access_efficiency: 0.8162       # +-13.0%, was 0.8372
    read_requests: 0.3184                # +-51.5%, was 0.3602
  host:
    flag_check_rate: 18.18GB/s           # +-44.9%, was 21.11GB/s
    proxy_flags: 3.328us                 # +-38.5%, was 3.026us
    memory_efficiency: 0.6996            # from the starting profile
  network:
    tcp:
      latency: 1.443us                   # +-44.3%, was 1.456us
      completion: 0.5211us               # +-50.1%, was 0.3639us
      request: 4.85us                    # +-4.4%, was 5.179us
      send_rate: 9.498GB/s               # +-9.3%, was 11.62GB/s
      receive_rate: 6.156GB/s            # +-6.7%, was 5.106GB/s
      packet: 0.168us                    # +-30.9%, was 0.1194us
      task: 0.9167us                     # +-42.9%, was 0.7763us
      wake_up: 7.262us                   # +-9.9%, was 6.632us
      time_slice: 3336us                 # +-24.2%, was 2692us
      stall_chance: 0.6362               # +-33.0%, was 0.6977
      sibling: 0.9915                    # +-18.5%, was 1
      streaming: 0.1522                  # +-30.9%, was 0.22
