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
      kernel_gap: 3.262us                # +-51.4%, was 2.96us
      simple:
        hop: 1.42us                      # +-53.1%, was 1.439us
        slice: 6.664us                   # +-23.7%, was 5.54us
        warp_rate: 2.248GB/s             # +-28.7%, was 2.4GB/s
      p2p_slice: 1.967us                 # +-54.4%, was 1.971us
      p2p_warp_rate: 2.747GB/s           # from the starting profile
      extra_load: 0.2188                 # from the starting profile
      extra_store: 0.1954                # from the starting profile
      warp_contention: 0.567             # +-46.0%, was 0.567
      ll:
        slice: 0.4337us                  # +-58.2%, was 0.4353us
  pcie:
    channel_read_rate: 10.1GB/s          # +-20.7%, was 11.72GB/s
    channel_write_rate: 32.07GB/s        # +-45.8%, was 24.75GB/s
    efficiency: 0.8205                   # +-12.5%, was 0.8254
    host_access: 0.7041us                # +-52.9%, was 0.5532us
    host_access_efficiency: 0.824        # +-13.3%, was 0.8372
    read_requests: 0.3295                # +-51.8%, was 0.3602
  host:
    flag_check_rate: 18.66GB/s           # +-46.0%, was 21.11GB/s
    proxy_flags: 3.244us                 # +-41.7%, was 3.026us
    memory_efficiency: 0.6996            # from the starting profile
  network:
    tcp:
      latency: 1.407us                   # +-46.4%, was 1.456us
      completion: 0.4492us               # +-51.5%, was 0.3639us
      request: 5.048us                   # +-4.4%, was 5.179us
      send_rate: 9.866GB/s               # +-11.5%, was 11.62GB/s
      receive_rate: 6.071GB/s            # +-5.2%, was 5.106GB/s
      packet: 0.1383us                   # +-33.8%, was 0.1194us
      task: 0.8206us                     # +-47.7%, was 0.7763us
      wake_up: 6.82us                    # +-11.2%, was 6.632us
      time_slice: 3175us                 # +-40.9%, was 2692us
      stall_chance: 0.6484               # +-38.0%, was 0.6977
      sibling: 1                         # +-16.3%, was 1
