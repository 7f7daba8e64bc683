format: 1
costs:
  gpu:
    volta:
      kernel_gap: 7us
      p2p_batch: 2.5us
      empty_slice: 0.3us
      switch_hop: 4us
      p2p_warp_rate: 1.0GB/s
      multicast_warp_rate: 1.80GB/s
      memory_copy: 400GB/s
      extra_load: 0.15
      extra_store: 0.15
      nvlink_efficiency: 0.88
      multicast_efficiency: 0.7
      ll: {hop: 1.0us, slice: 0.2us, warp_rate: 0.33GB/s}
      ll128: {hop: 1.6us, slice: 1us, warp_rate: 0.70GB/s}
      simple: {hop: 2us, slice: 2.2us, warp_rate: 1.0GB/s}
    ampere:
      kernel_gap: 7.5us
      p2p_batch: 2.5us
      empty_slice: 0.3us
      switch_hop: 4us
      p2p_warp_rate: 1.2GB/s
      multicast_warp_rate: 2.16GB/s
      memory_copy: 700GB/s
      extra_load: 0.15
      extra_store: 0.15
      nvlink_efficiency: 0.79
      multicast_efficiency: 0.7
      ll: {hop: 0.8us, slice: 0.2us, warp_rate: 0.40GB/s}
      ll128: {hop: 1.4us, slice: 1us, warp_rate: 0.84GB/s}
      simple: {hop: 2us, slice: 2.2us, warp_rate: 1.2GB/s}
    hopper:
      kernel_gap: 4us
      p2p_batch: 2.5us
      empty_slice: 0.3us
      switch_hop: 4us
      p2p_warp_rate: 2.0GB/s
      multicast_warp_rate: 3.60GB/s
      memory_copy: 1400GB/s
      extra_load: 0.15
      extra_store: 0.15
      nvlink_efficiency: 0.82
      multicast_efficiency: 0.69
      ll: {hop: 0.6us, slice: 0.2us, warp_rate: 0.67GB/s}
      ll128: {hop: 1.2us, slice: 1us, warp_rate: 1.40GB/s}
      simple: {hop: 2us, slice: 2.2us, warp_rate: 2.0GB/s}
    blackwell:
      kernel_gap: 7us
      p2p_batch: 2.5us
      empty_slice: 0.3us
      switch_hop: 4us
      p2p_warp_rate: 2.5GB/s
      multicast_warp_rate: 4.50GB/s
      memory_copy: 3200GB/s
      extra_load: 0.15
      extra_store: 0.15
      nvlink_efficiency: 0.8
      multicast_efficiency: 0.6
      ll: {hop: 1.0us, slice: 0.2us, warp_rate: 0.83GB/s}
      ll128: {hop: 1.6us, slice: 1us, warp_rate: 1.75GB/s}
      simple: {hop: 2us, slice: 2.2us, warp_rate: 2.5GB/s}
  pcie: {hop: 0.8us, host_access: 1us, channel_read_rate: 12GB/s, channel_write_rate: 20GB/s, efficiency: 0.83, root_complex_efficiency: 0.6, ll_efficiency: 0.6}
  host: {launch: 4.3us, launch_per_message: 0.3us, launch_per_connection: 0.2us, wait: 8us, flag_check_rate: 10GB/s, c2c_efficiency: 0.8, cpu_link_efficiency: 0.7, memory_efficiency: 0.7}
  network:
    infiniband: {latency: 3us, completion: 2us, flush: 2us, request: 0.5us, message_gap: 0.1us, connection_rate: 100GB/s, efficiency: 0.98}
    roce: {latency: 5us, completion: 2us, flush: 2us, request: 0.5us, message_gap: 0.1us, connection_rate: 100GB/s, efficiency: 0.97}
    efa: {latency: 18us, completion: 2us, flush: 2us, request: 0.5us, message_gap: 0.1us, connection_rate: 100GB/s, efficiency: 0.95}
    slingshot: {latency: 4us, completion: 2us, flush: 2us, request: 0.5us, message_gap: 0.1us, connection_rate: 100GB/s, efficiency: 0.96}
    tcp: {latency: 30us, completion: 2us, flush: 2us, request: 0.5us, message_gap: 0.1us, connection_rate: 100GB/s, efficiency: 0.94}
    tcpx: {latency: 30us, completion: 2us, flush: 2us, request: 0.5us, message_gap: 0.1us, connection_rate: 100GB/s, efficiency: 0.9}
    tcpxo: {latency: 20us, completion: 2us, flush: 2us, request: 0.5us, message_gap: 0.1us, connection_rate: 100GB/s, efficiency: 0.94}
