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
      kernel_gap: 3.456us                # +-48.4%, was 3.456us
      simple:
        hop: 1.453us                     # +-55.3%, was 1.453us
        slice: 6.815us                   # +-22.6%, was 6.815us
        warp_rate: 2.134GB/s             # +-44.7%, was 2.134GB/s
      p2p_slice: 1.953us                 # +-53.6%, was 1.953us
      p2p_warp_rate: 2.747GB/s           # from the starting profile
      extra_load: 0.2188                 # from the starting profile
      extra_store: 0.1954                # from the starting profile
      warp_contention: 0.567             # +-41.9%, was 0.567
      ll:
        slice: 0.423us                   # from the starting profile
  pcie:
    channel_read_rate: 9.696GB/s         # +-33.6%, was 9.696GB/s
    channel_write_rate: 33.78GB/s        # from the starting profile
    efficiency: 0.8106                   # +-12.4%, was 0.8106
    host_access: 0.8055us                # +-56.5%, was 0.8055us
    host_access_efficiency: 0.8162       # +-13.0%, was 0.8162
    read_requests: 0.3184                # +-39.8%, was 0.3184
  host:
    flag_check_rate: 18.18GB/s           # +-42.4%, was 18.18GB/s
    proxy_flags: 3.328us                 # +-36.7%, was 3.328us
    memory_efficiency: 0.6996            # +-13.6%, was 0.6996
  network:
    tcp:
      latency: 1.443us                   # +-40.6%, was 1.443us
      completion: 0.5211us               # +-57.6%, was 0.5211us
      request: 4.85us                    # +-4.7%, was 4.85us
      send_rate: 9.498GB/s               # +-13.8%, was 9.498GB/s
      receive_rate: 6.156GB/s            # +-8.6%, was 6.156GB/s
      packet: 0.168us                    # +-53.5%, was 0.168us
      task: 0.9167us                     # +-43.6%, was 0.9167us
      wake_up: 7.262us                   # +-11.8%, was 7.262us
      time_slice: 3336us                 # +-20.1%, was 3336us
      stall_chance: 0.6362               # +-19.4%, was 0.6362
      sibling: 0.9915                    # +-19.9%, was 0.9915
      streaming: 0.1522                  # +-36.2%, was 0.1522
