# What each cost is taken to be before any fit. docs/reference.md says what each means.
#
# fitted.yaml replaces those that published sweeps determine, and the fit is held near these. Unless a comment names a
# source, a value is a round figure of the size that such parts have. They were not chosen blind to the sweeps.
format: 2
# NVLSTree is made to fill 400 Gb/s with messages of 64 KiB, which leaves a proxy under 0.7 us for each send or receive.
# No firm sweep runs it so, and a fit would raise these to explain a few slow clusters.
# LL128 stores whole lines, as Simple does, so NVLink carries it nearly as well. A fit would blame the link for slow warps.
# Eight threads receive 19 to 21 GB/s on A3 High. A fit would slow them to explain runs whose MTU is not known.
fit:
  skip: [network.infiniband.request, network.roce.request, network.tcp.receive_rate,
         gpu.volta.ll128_efficiency, gpu.ampere.ll128_efficiency,
         gpu.hopper.ll128_efficiency, gpu.blackwell.ll128_efficiency]
costs:
  gpu:
    # NCCL's tuning tables give a ring hop 0.6 us in LL, 1.9 in LL128 and 3.4 in Simple, which hop and slice share, and a
    # channel 20-25 GB/s on Volta and Ampere, 37-41 on Hopper and 40-70 on Blackwell. A Simple lane has 16 warps.
    # memory_copy is a little under half of the GPU's memory bandwidth. Before Hopper there is no multicast.
    # third_child: from three nodes on, those tables allow a tree 36 GB/s a channel on Hopper and 24 on Blackwell, where
    # they allow 41 and 43 on two. warp_contention: one warp of a send copies up to twice as much as one of a ring's 16.
    # V100, T4 and older.
    volta:
      kernel_launch: 2.5us
      launch_per_channel: 0.08us
      kernel_gap: 8us
      p2p_batch: 1.5us
      p2p_slice: 2.5us
      empty_slice: 0.3us
      switch_hop: 5us
      sm_rate: 22GB/s
      p2p_warp_rate: 1.8GB/s
      staging_warp_rate: 3.5GB/s
      multicast_warp_rate: 2GB/s
      memory_copy: 400GB/s
      extra_load: 0.2
      extra_store: 0.2
      third_child: 1
      warp_contention: 0.5
      nvlink_efficiency: 0.85
      ll_efficiency: 0.8
      ll128_efficiency: 0.92
      multicast_efficiency: 0.65
      ll: {hop: 0.35us, slice: 0.4us, warp_rate: 0.5GB/s}
      ll128: {hop: 0.9us, slice: 1us, warp_rate: 0.9GB/s}
      simple: {hop: 1.2us, slice: 2.5us, warp_rate: 1.6GB/s}
    # A100.
    ampere:
      kernel_launch: 2.5us
      launch_per_channel: 0.08us
      kernel_gap: 8us
      p2p_batch: 1.5us
      p2p_slice: 2.5us
      empty_slice: 0.3us
      switch_hop: 5us
      sm_rate: 22GB/s
      p2p_warp_rate: 1.8GB/s
      staging_warp_rate: 3.5GB/s
      multicast_warp_rate: 2GB/s
      memory_copy: 700GB/s
      extra_load: 0.2
      extra_store: 0.2
      third_child: 1
      warp_contention: 0.5
      nvlink_efficiency: 0.8
      ll_efficiency: 0.8
      ll128_efficiency: 0.92
      multicast_efficiency: 0.65
      ll: {hop: 0.35us, slice: 0.4us, warp_rate: 0.5GB/s}
      ll128: {hop: 0.9us, slice: 1us, warp_rate: 1.2GB/s}
      simple: {hop: 1.2us, slice: 2.5us, warp_rate: 1.6GB/s}
    # H100, H200, H800, GH200.
    hopper:
      kernel_launch: 2.5us
      launch_per_channel: 0.08us
      kernel_gap: 5us
      p2p_batch: 1.5us
      p2p_slice: 2.5us
      empty_slice: 0.3us
      switch_hop: 5us
      sm_rate: 40GB/s
      p2p_warp_rate: 3.3GB/s
      staging_warp_rate: 3.5GB/s
      multicast_warp_rate: 2GB/s
      memory_copy: 1400GB/s
      extra_load: 0.2
      extra_store: 0.2
      third_child: 1
      warp_contention: 0.5
      nvlink_efficiency: 0.8
      ll_efficiency: 0.8
      ll128_efficiency: 0.92
      multicast_efficiency: 0.65
      ll: {hop: 0.35us, slice: 0.4us, warp_rate: 0.8GB/s}
      ll128: {hop: 0.9us, slice: 1us, warp_rate: 1.6GB/s}
      simple: {hop: 1.2us, slice: 2.5us, warp_rate: 2.8GB/s}
    # B200, B300, GB200, GB300.
    blackwell:
      kernel_launch: 2.5us
      launch_per_channel: 0.08us
      kernel_gap: 5us
      p2p_batch: 1.5us
      p2p_slice: 2.5us
      empty_slice: 0.3us
      switch_hop: 5us
      sm_rate: 45GB/s
      p2p_warp_rate: 3.3GB/s
      staging_warp_rate: 3.5GB/s
      multicast_warp_rate: 2GB/s
      memory_copy: 3200GB/s
      extra_load: 0.2
      extra_store: 0.2
      third_child: 1.8
      warp_contention: 0.5
      nvlink_efficiency: 0.8
      ll_efficiency: 0.8
      ll128_efficiency: 0.92
      multicast_efficiency: 0.65
      ll: {hop: 0.35us, slice: 0.4us, warp_rate: 0.8GB/s}
      ll128: {hop: 0.9us, slice: 1us, warp_rate: 1.6GB/s}
      simple: {hop: 1.2us, slice: 2.5us, warp_rate: 2.8GB/s}
    # A10G, L4, L40S, GeForce and RTX PRO: compute capability 8.6, 8.9 and 12. The rates of an SM and of a warp in Simple
    # are Hopper's, at a clock of 2.5 GHz in place of 2.
    rtx:
      kernel_launch: 2.5us
      launch_per_channel: 0.08us
      kernel_gap: 5us
      p2p_batch: 1.5us
      p2p_slice: 2us
      empty_slice: 0.3us
      switch_hop: 5us
      sm_rate: 50GB/s
      p2p_warp_rate: 4.1GB/s
      staging_warp_rate: 3.5GB/s
      multicast_warp_rate: 2GB/s
      memory_copy: 400GB/s
      extra_load: 0.2
      extra_store: 0.2
      third_child: 1
      warp_contention: 0.5
      nvlink_efficiency: 0.8
      ll_efficiency: 0.8
      ll128_efficiency: 0.92
      multicast_efficiency: 0.65
      ll: {hop: 0.35us, slice: 0.4us, warp_rate: 0.8GB/s}
      ll128: {hop: 0.9us, slice: 1us, warp_rate: 1.2GB/s}
      simple: {hop: 1.2us, slice: 2.5us, warp_rate: 3.5GB/s}
  # efficiency: copies reach 26 of 31.5 GB/s on gen4 and 55 of 63 on gen5.
  # host_access_efficiency: an SM's packets carry 128 bytes at most, where a copy engine's carry 256. That leaves the
  # 12 GB/s at which NCCL rates gen3. read_requests: a header of 24 bytes for each cache line of 64.
  # amd_forwarding_gain: across an EPYC, an RTX 6000 Ada writes 26.3 GB/s to a peer, which is all that gen4 gives.
  # channel_write_rate: one channel of an RTX PRO 6000 sends 128 KiB in 6.7 us, of which p2p_slice takes about 2.
  pcie:
    hop: 0.4us
    host_access: 0.6us
    channel_read_rate: 14GB/s
    channel_write_rate: 27GB/s
    efficiency: 0.83
    root_complex_efficiency: 0.6
    ll_efficiency: 0.6
    host_access_efficiency: 0.9
    read_requests: 0.375
    amd_forwarding_gain: 0.4
  # far_socket_efficiency: NCCL rates the links of four Xeon generations at 16 to 25% of their nominal rates. It rates
  # most links a fifth or more below what they deliver, so 0.7 x 0.45 is a little above those.
  # launch_per_peer: queuing a task, without the checks and the group of a call of the API.
  # graph_node: about half of a kernel's launch in a stream. graph_callback: the driver wakes a thread, which then
  # signals the GPU. work_fetch: a GPU's read of host memory, there and back over PCIe.
  host:
    launch: 2us
    launch_per_message: 0.4us
    launch_per_peer: 0.1us
    launch_per_connection: 0.4us
    graph_node: 1.5us
    graph_callback: 10us
    work_fetch: 1.2us
    wait: 5us
    p2p_setup: 4us
    # A read and a fenced write across PCIe. NCCL counts on 14 GB/s for a channel that sends slices of 128 KiB.
    proxy_flags: 3.5us
    # The same two round trips over C2C, each of about 0.7 us.
    c2c_proxy_flags: 1.4us
    flag_check_rate: 10GB/s
    c2c_efficiency: 0.8
    cpu_link_efficiency: 0.7
    memory_efficiency: 0.7
    far_socket_efficiency: 0.45
  network:
    # switch_hop: 30 m of fibre at 5 ns a metre, and a switch of 0.15 us (InfiniBand),
    # 0.35 us (Slingshot) or 0.65 us (Ethernet).
    # efficiency: 49 GB/s is measured on 400 Gb/s. connection_rate is not known to bind.
    infiniband:
      latency: 3us
      switch_hop: 0.3us
      completion: 2us
      flush: 2us
      request: 0.6us
      message_gap: 0.1us
      eager_size: 0B
      rendezvous: 0us
      rendezvous_request: 0us
      connection_rate: 100GB/s
      efficiency: 0.98
    # The sweeps are mostly of cloud fabrics; one switch in a rack is closer to InfiniBand.
    roce:
      latency: 8us
      switch_hop: 0.8us
      completion: 2us
      flush: 2us
      request: 0.6us
      message_gap: 0.1us
      eager_size: 0B
      rendezvous: 0us
      rendezvous_request: 0us
      connection_rate: 100GB/s
      efficiency: 0.97
    # eager_size: libfabric's EFA provider asks first above 64 KiB.
    efa:
      latency: 20us
      switch_hop: 0.8us
      completion: 2us
      flush: 2us
      request: 1us
      message_gap: 0.1us
      eager_size: 64KiB
      rendezvous: 15us
      rendezvous_request: 2us
      connection_rate: 100GB/s
      efficiency: 0.95
    # eager_size: where the times of three sites step up; each site sets its own. A rendezvous adds a round trip and two messages.
    slingshot:
      latency: 2.5us
      switch_hop: 0.5us
      completion: 2us
      flush: 2us
      request: 1us
      message_gap: 0.1us
      eager_size: 4KiB
      rendezvous: 5us
      rendezvous_request: 2us
      connection_rate: 100GB/s
      efficiency: 0.96
    # For cloud VMs. packet and far_numa: Cai et al., SIGCOMM 2021, where one flow gets 26.6 Gb/s at an MTU of 1500 and
    # 32.5 at 9000. streaming and the costs of crowded cores: NCCL's own calls of send and recv, timed over loopback.
    tcp:
      latency: 50us
      switch_hop: 0.8us
      completion: 2us
      request: 5us
      efficiency: 0.99
      send_rate: 6GB/s
      receive_rate: 2.6GB/s
      packet: 0.095us
      streaming: 0.22
      task: 3us
      wake_up: 8us
      time_slice: 2040us
      stall_chance: 0.876
      sibling: 1
      far_numa: 0.25
    # No measurement separates the threads' rates from the NIC's; they are known only to be at least 8.3 GB/s.
    # A thread copies nothing, so two on a core do a quarter more than one, as in most work. Requests overlap, so one
    # thread that finds no core holds up no other.
    tcpx:
      latency: 35us
      switch_hop: 0.8us
      completion: 5us
      request: 5us
      efficiency: 0.82
      send_rate: 28GB/s
      receive_rate: 11.5GB/s
      packet: 0.095us
      task: 5us
      wake_up: 16us
      time_slice: 2040us
      stall_chance: 0
      sibling: 0.6
      far_numa: 0.25
      unpack: 0.8
    # connection_rate is for each flow, and is a guess.
    tcpxo:
      latency: 20us
      switch_hop: 0.8us
      completion: 2us
      request: 1us
      efficiency: 0.93
      flush: 2us
      message_gap: 0.1us
      eager_size: 0B
      rendezvous: 0us
      rendezvous_request: 0us
      connection_rate: 15GB/s
  # From the packet simulator htsim, on fat trees of 100 Gb/s.
  # spray_efficiency: sprayed permutations take 4 to 15% longer than their ideal, which includes the framing.
  # NVIDIA states 98% of line rate for Spectrum-X (arXiv 2605.21187).
  # pause_efficiency: a pause also stops the flows behind the one that it is meant for. The busiest link takes
  # a median of 4% longer than its ideal, and more in random permutations. The MCCS paper's testbed (SIGCOMM 2024)
  # gives two to four flows on a link 90 to 98% of their shares.
  # jitter: small all-reduces grow by more than their switches explain, for each hop and doubling past 64 nodes, by
  # nothing on a DGX SuperPOD, 0.3 us on Alps and 3 us on Polaris.
  fabric:
    jitter: 0.5us
    spray_efficiency: 0.97
    pause_efficiency: 0.97
  # Round figures from the `Init timings` and `Bootstrap timings` lines of published logs of 2 to 16 ranks,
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
  # latency is for the switches' adders and for the library
  # that drives them; each tier crossed adds switch_hop both ways.
  # Measured on an H200 by tools/dev/accuracy/training/overlap.py, as typical figures of nine kinds of kernel.
  overlap:
    sms_per_channel: 1
    fixed_tiles: 0.35
    memory_bound: 0.4
    channel_slowdown: 0.12
  sharp:
    latency: 4us
    efficiency: 0.97
  # Set by the times that DeepEP publishes for H800 and ConnectX-7, its one source: see tools/dev/accuracy/deepep.py.
  deepep:
    nvlink_efficiency: 0.83
    nic_efficiency: 0.94
    low_latency_kernel: 25us
