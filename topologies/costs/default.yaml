# The default costs. docs/costs.md says what each means.
#
# Unless a comment says otherwise, a value starts from the part's data sheet or from what NCCL's source implies, and is
# fitted to published nccl-tests sweeps, held near that start. docs/accuracy.md gives the sweeps and the error.
# memory_copy is a little under half of the GPU's memory bandwidth; connection_rate is not known to bind.
format: 1
costs:
  gpu:
    # V100, T4 and older. From one pair of DGX-1 nodes and one single node, so the least certain.
    volta:
      kernel_gap: 13.3us
      p2p_batch: 1.5us
      empty_slice: 0.296us
      switch_hop: 4us
      sm_rate: 21GB/s
      p2p_warp_rate: 1.8GB/s
      staging_warp_rate: 4GB/s
      multicast_warp_rate: 1.08GB/s
      memory_copy: 400GB/s
      extra_load: 0.201
      extra_store: 0.206
      nvlink_efficiency: 0.89
      multicast_efficiency: 0.7
      ll: {hop: 0.903us, slice: 0.3us, warp_rate: 0.684GB/s}
      ll128: {hop: 1.13us, slice: 0.741us, warp_rate: 0.708GB/s}
      simple: {hop: 1.14us, slice: 1.86us, warp_rate: 1.8GB/s}
    # A100. Has no NVLS, so switch_hop and the multicast costs are unused.
    ampere:
      kernel_gap: 8.67us
      p2p_batch: 2.57us
      empty_slice: 0.294us
      switch_hop: 4us
      sm_rate: 16.6GB/s
      p2p_warp_rate: 1.69GB/s
      staging_warp_rate: 4GB/s
      multicast_warp_rate: 1.08GB/s
      memory_copy: 700GB/s
      extra_load: 0.165
      extra_store: 0.223
      nvlink_efficiency: 0.77
      multicast_efficiency: 0.7
      ll: {hop: 0.251us, slice: 0.174us, warp_rate: 0.313GB/s}
      ll128: {hop: 1.56us, slice: 1.04us, warp_rate: 1.45GB/s}
      simple: {hop: 1.22us, slice: 4.62us, warp_rate: 1.13GB/s}
    # H100, H200, H800, GH200.
    hopper:
      kernel_gap: 3.46us
      p2p_batch: 1.16us
      empty_slice: 0.209us
      switch_hop: 7.78us
      sm_rate: 41.8GB/s
      p2p_warp_rate: 3.3GB/s
      staging_warp_rate: 3.75GB/s
      multicast_warp_rate: 2.1GB/s
      memory_copy: 1400GB/s
      extra_load: 0.169
      extra_store: 0.257
      nvlink_efficiency: 0.79
      multicast_efficiency: 0.67
      ll: {hop: 0.31us, slice: 0.508us, warp_rate: 1GB/s}
      ll128: {hop: 0.74us, slice: 2.14us, warp_rate: 1.94GB/s}
      simple: {hop: 1.17us, slice: 2.77us, warp_rate: 3.35GB/s}
    # B200, B300, GB200, GB300.
    blackwell:
      kernel_gap: 6.49us
      p2p_batch: 0.931us
      empty_slice: 0.3us
      switch_hop: 6.58us
      sm_rate: 41GB/s
      p2p_warp_rate: 4.01GB/s
      staging_warp_rate: 2.78GB/s
      multicast_warp_rate: 2.1GB/s
      memory_copy: 3200GB/s
      extra_load: 0.183
      extra_store: 0.257
      nvlink_efficiency: 0.783
      multicast_efficiency: 0.593
      ll: {hop: 0.366us, slice: 0.794us, warp_rate: 0.677GB/s}
      ll128: {hop: 1.18us, slice: 0.889us, warp_rate: 1.06GB/s}
      simple: {hop: 1.1us, slice: 3.09us, warp_rate: 1.96GB/s}
    # A10G, L4, L40S, GeForce and RTX PRO: compute capability 8.6, 8.9 and 12. From servers of unknown wiring.
    rtx:
      kernel_gap: 2.71us
      p2p_batch: 1.55us
      empty_slice: 0.3us
      switch_hop: 4us
      sm_rate: 35GB/s
      p2p_warp_rate: 1.64GB/s
      staging_warp_rate: 4GB/s
      multicast_warp_rate: 1.5GB/s
      memory_copy: 400GB/s
      extra_load: 0.2
      extra_store: 0.202
      nvlink_efficiency: 0.82
      multicast_efficiency: 0.7
      ll: {hop: 0.38us, slice: 0.242us, warp_rate: 0.798GB/s}
      ll128: {hop: 0.897us, slice: 0.92us, warp_rate: 1.18GB/s}
      simple: {hop: 1.75us, slice: 2.21us, warp_rate: 2.49GB/s}
  channels:
    lockstep: 0.844
  # efficiency: copies reach 26 of 31.5 GB/s on gen4 and 55 of 63 on gen5.
  pcie:
    hop: 0.358us
    host_access: 0.552us
    channel_read_rate: 13.7GB/s
    channel_write_rate: 18.7GB/s
    efficiency: 0.83
    root_complex_efficiency: 0.574
    ll_efficiency: 0.617
  # The three efficiencies are estimates that no fitted sweep constrains.
  host:
    launch: 4.31us
    launch_per_message: 0.424us
    launch_per_connection: 0.365us
    wait: 5.19us
    flag_check_rate: 6.73GB/s
    c2c_efficiency: 0.8
    cpu_link_efficiency: 0.7
    memory_efficiency: 0.7
  network:
    # switch_hop is an estimate throughout: 30 m of fibre at 5 ns a metre, and a switch of 0.15 us (InfiniBand),
    # 0.35 us (Slingshot) or 0.65 us (Ethernet).
    # efficiency: 49 GB/s is measured on 400 Gb/s. request is an estimate: the sweeps say only that it is under 1.3 us.
    infiniband:
      latency: 3.66us
      switch_hop: 0.3us
      completion: 3.02us
      flush: 2.82us
      request: 0.6us
      message_gap: 0.0852us
      eager_size: 0B
      rendezvous: 0us
      connection_rate: 100GB/s
      efficiency: 0.98
    # Fitted mostly to cloud fabrics; one switch in a rack is closer to InfiniBand.
    roce:
      latency: 10.9us
      switch_hop: 0.8us
      completion: 2.56us
      flush: 2us
      request: 0.6us
      message_gap: 0.103us
      eager_size: 0B
      rendezvous: 0us
      connection_rate: 100GB/s
      efficiency: 0.97
    # eager_size: libfabric's EFA provider asks first above 64 KiB.
    efa:
      latency: 24.1us
      switch_hop: 0.8us
      completion: 1.55us
      flush: 1.65us
      request: 0.947us
      message_gap: 0.1us
      eager_size: 64KiB
      rendezvous: 14.6us
      connection_rate: 100GB/s
      efficiency: 0.95
    # eager_size: the CXI provider's default rendezvous threshold.
    slingshot:
      latency: 2.26us
      switch_hop: 0.5us
      completion: 1.83us
      flush: 2us
      request: 1.74us
      message_gap: 0.107us
      eager_size: 16KiB
      rendezvous: 9.21us
      connection_rate: 100GB/s
      efficiency: 0.96
    # Fitted to cloud VMs. packet and far_numa: Cai et al., SIGCOMM 2021. The costs of crowded cores: loopback runs.
    tcp:
      latency: 50us
      switch_hop: 0.8us
      completion: 2us
      request: 5.2us
      efficiency: 0.99
      send_rate: 6GB/s
      receive_rate: 2.5GB/s
      packet: 0.095us
      task: 2.7us
      wake_up: 8us
      time_slice: 2040us
      stall_chance: 0.876
      sibling: 1
      far_numa: 0.25
    # No measurement separates the threads' rates from the NIC's; they are known only to be at least 8.3 GB/s.
    tcpx:
      latency: 35us
      switch_hop: 0.8us
      completion: 5us
      request: 4.6us
      efficiency: 0.82
      send_rate: 28GB/s
      receive_rate: 11.5GB/s
      packet: 0.095us
      task: 5.7us
      wake_up: 16us
      time_slice: 2040us
      stall_chance: 0.876
      sibling: 1
      far_numa: 0.25
      unpack: 0.8
    # connection_rate is for each flow, and is a guess.
    tcpxo:
      latency: 19us
      switch_hop: 0.8us
      completion: 2us
      request: 1us
      efficiency: 0.93
      flush: 2us
      message_gap: 0.1us
      eager_size: 0B
      rendezvous: 0us
      connection_rate: 15GB/s
  # Not fitted. Round figures from the `Init timings` and `Bootstrap timings` lines of published logs of 2 to 16 ranks,
  # which differ several times over. The records' sizes, the rate and the two costs of connecting are guesses.
  startup:
    unique_id: 1ms
    load_kernels: 400ms
    allocate: 150ms
    open_nic: 15ms
    root_contact: 100us
    latency: 50us
    local_latency: 10us
    message: 20us
    rate: 10Gb/s
    address_record: 128B
    peer_record: 128B
    graph_record: 2KiB
    probe_gpu: 10ms
    probe_nic: 3ms
    search: 7ms
    start_proxy: 10ms
    join_multicast: 25ms
    connect_local: 2ms
    connect_network: 5ms
  # Estimates: no measured sweep is known to have used SHARP. latency is for two or three tiers of switches and for
  # the library that drives them.
  sharp:
    latency: 4us
    efficiency: 0.97
