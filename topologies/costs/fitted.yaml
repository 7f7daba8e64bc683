# The default costs that published sweeps determine, written by tools/dev/accuracy/refit.sh. docs/accuracy.md gives the error.
# Each +- is one standard deviation, and "was" is the value in estimates.yaml.
format: 2
costs:
  gpu:
    volta:
      kernel_launch: 3.056us             # +-15.2%, was 2.5us
      kernel_gap: 4.268us                # +-24.8%, was 8us
      p2p_slice: 2.808us                 # +-38.4%, was 2.5us
      sm_rate: 18.03GB/s                 # +-26.8%, was 22GB/s
      nvlink_efficiency: 0.835           # +-4.0%, was 0.85
      ll:
        hop: 0.2937us                    # +-41.5%, was 0.35us
        slice: 0.47us                    # +-34.7%, was 0.4us
        warp_rate: 0.3329GB/s            # +-20.6%, was 0.5GB/s
      ll128:
        hop: 1.254us                     # +-39.9%, was 0.9us
        slice: 1.632us                   # +-40.7%, was 1us
        warp_rate: 0.6675GB/s            # +-10.1%, was 0.9GB/s
      simple:
        hop: 1.156us                     # +-41.5%, was 1.2us
        slice: 2.909us                   # +-21.5%, was 2.5us
    ampere:
      kernel_launch: 1.863us             # +-16.8%, was 2.5us
      launch_per_channel: 0.08544us      # +-31.1%, was 0.08us
      kernel_gap: 6.707us                # +-6.7%, was 8us
      p2p_batch: 3.14us                  # +-24.5%, was 1.5us
      p2p_slice: 1.439us                 # +-24.3%, was 2.5us
      empty_slice: 0.28us                # +-36.3%, was 0.3us
      sm_rate: 25.44GB/s                 # +-4.3%, was 22GB/s
      p2p_warp_rate: 1.42GB/s            # +-8.3%, was 1.8GB/s
      extra_load: 0.2366                 # +-33.2%, was 0.2
      extra_store: 0.273                 # +-37.8%, was 0.2
      warp_contention: 0.3612            # +-29.8%, was 0.5
      nvlink_efficiency: 0.7783          # +-0.8%, was 0.8
      ll_efficiency: 0.717               # +-7.9%, was 0.8
      ll:
        hop: 0.395us                     # +-33.3%, was 0.35us
        slice: 0.5101us                  # +-29.3%, was 0.4us
        warp_rate: 0.5265GB/s            # +-15.9%, was 0.5GB/s
      ll128:
        hop: 0.9174us                    # +-39.4%, was 0.9us
        slice: 2.843us                   # +-17.8%, was 1us
        warp_rate: 0.9532GB/s            # +-19.4%, was 1.2GB/s
      simple:
        hop: 0.999us                     # +-21.7%, was 1.2us
        slice: 4.249us                   # +-8.0%, was 2.5us
        warp_rate: 1.054GB/s             # +-5.0%, was 1.6GB/s
    hopper:
      kernel_launch: 3.513us             # +-9.7%, was 2.5us
      launch_per_channel: 0.06081us      # +-23.5%, was 0.08us
      kernel_gap: 3.864us                # +-11.6%, was 5us
      p2p_batch: 1.362us                 # +-38.3%, was 1.5us
      p2p_slice: 2.636us                 # +-15.9%, was 2.5us
      empty_slice: 0.253us               # +-39.6%, was 0.3us
      switch_hop: 4.572us                # +-32.8%, was 5us
      sm_rate: 40.4GB/s                  # +-5.6%, was 40GB/s
      p2p_warp_rate: 3.806GB/s           # +-45.0%, was 3.3GB/s
      staging_warp_rate: 3.382GB/s       # +-2.7%, was 3.5GB/s
      multicast_warp_rate: 1.535GB/s     # +-41.6%, was 2GB/s
      extra_load: 0.2339                 # +-26.7%, was 0.2
      extra_store: 0.2075                # +-13.1%, was 0.2
      warp_contention: 0.5342            # +-42.3%, was 0.5
      nvlink_efficiency: 0.8158          # +-0.6%, was 0.8
      ll_efficiency: 0.7965              # +-4.3%, was 0.8
      multicast_efficiency: 0.6911       # +-1.0%, was 0.65
      ll:
        hop: 0.3319us                    # +-35.5%, was 0.35us
        slice: 0.4346us                  # +-27.9%, was 0.4us
        warp_rate: 0.9209GB/s            # +-17.5%, was 0.8GB/s
      ll128:
        hop: 1.175us                     # +-36.9%, was 0.9us
        slice: 2.687us                   # +-15.1%, was 1us
        warp_rate: 1.785GB/s             # +-17.3%, was 1.6GB/s
      simple:
        hop: 0.8002us                    # +-40.2%, was 1.2us
        slice: 3.393us                   # +-7.4%, was 2.5us
        warp_rate: 1.905GB/s             # +-3.4%, was 2.8GB/s
    blackwell:
      kernel_launch: 1.515us             # +-25.7%, was 2.5us
      launch_per_channel: 0.05706us      # +-22.7%, was 0.08us
      kernel_gap: 6.703us                # +-7.7%, was 5us
      p2p_batch: 1.48us                  # +-30.5%, was 1.5us
      p2p_slice: 2.459us                 # +-14.4%, was 2.5us
      switch_hop: 7.063us                # +-28.3%, was 5us
      sm_rate: 44.9GB/s                  # +-1.9%, was 45GB/s
      p2p_warp_rate: 3.445GB/s           # +-3.5%, was 3.3GB/s
      staging_warp_rate: 2.962GB/s       # +-1.7%, was 3.5GB/s
      extra_load: 0.1588                 # +-29.0%, was 0.2
      extra_store: 0.2287                # +-36.4%, was 0.2
      third_child: 1.709                 # +-14.6%, was 1.8
      warp_contention: 0.2938            # +-33.1%, was 0.5
      nvlink_efficiency: 0.7797          # +-0.9%, was 0.8
      multicast_efficiency: 0.5905       # +-9.4%, was 0.65
      ll:
        hop: 0.3095us                    # +-41.6%, was 0.35us
        slice: 0.799us                   # +-18.9%, was 0.4us
        warp_rate: 0.7143GB/s            # +-10.4%, was 0.8GB/s
      ll128:
        hop: 0.9563us                    # +-44.8%, was 0.9us
        slice: 1.272us                   # +-43.4%, was 1us
        warp_rate: 1.067GB/s             # +-11.4%, was 1.6GB/s
      simple:
        hop: 0.9216us                    # +-44.3%, was 1.2us
        slice: 4.125us                   # +-4.6%, was 2.5us
        warp_rate: 2.486GB/s             # +-3.9%, was 2.8GB/s
    rtx:
      kernel_launch: 2.632us             # +-34.7%, was 2.5us
      launch_per_channel: 0.07879us      # +-40.0%, was 0.08us
      kernel_gap: 3.756us                # +-35.3%, was 5us
      p2p_slice: 1.466us                 # +-13.5%, was 2us
      empty_slice: 0.2615us              # +-42.3%, was 0.3us
      sm_rate: 36.58GB/s                 # +-2.6%, was 50GB/s
      p2p_warp_rate: 4.804GB/s           # +-41.8%, was 4.1GB/s
      ll:
        hop: 0.299us                     # +-42.9%, was 0.35us
        slice: 0.3289us                  # +-41.8%, was 0.4us
      simple:
        hop: 1.139us                     # +-32.6%, was 1.2us
        slice: 2.914us                   # +-20.4%, was 2.5us
        warp_rate: 4.176GB/s             # +-25.7%, was 3.5GB/s
  pcie:
    hop: 0.3649us                        # +-24.6%, was 0.4us
    host_access: 0.497us                 # +-38.6%, was 0.6us
    channel_read_rate: 13.04GB/s         # +-5.5%, was 14GB/s
    channel_write_rate: 26.68GB/s        # +-17.6%, was 27GB/s
    root_complex_efficiency: 0.5708      # +-1.8%, was 0.6
    host_access_efficiency: 0.8553       # +-4.4%, was 0.9
    read_requests: 0.2909                # +-19.8%, was 0.375
    amd_forwarding_gain: 0.3068          # +-11.0%, was 0.4
  host:
    launch: 1.866us                      # +-18.0%, was 2us
    launch_per_message: 0.419us          # +-9.5%, was 0.4us
    launch_per_connection: 1.046us       # +-29.6%, was 0.4us
    launch_per_peer: 0.1704us            # +-19.3%, was 0.1us
    graph_node: 1.889us                  # +-9.6%, was 1.5us
    work_fetch: 1.342us                  # +-5.1%, was 1.2us
    p2p_setup: 21.28us                   # +-12.4%, was 4us
    proxy_flags: 4.005us                 # +-9.5%, was 3.5us
    flag_check_rate: 11.33GB/s           # +-22.3%, was 10GB/s
    cpu_link_efficiency: 0.6884          # +-9.2%, was 0.7
    memory_efficiency: 0.7218            # +-1.1%, was 0.7
    far_socket_efficiency: 0.4428        # +-9.2%, was 0.45
  network:
    infiniband:
      latency: 2.981us                   # +-11.4%, was 3us
      completion: 2.072us                # +-43.0%, was 2us
      efficiency: 0.9667                 # +-0.9%, was 0.98
      message_gap: 0.1087us              # +-45.0%, was 0.1us
    roce:
      latency: 10.47us                   # +-10.0%, was 8us
    efa:
      latency: 26.85us                   # +-8.0%, was 20us
      completion: 1.384us                # +-41.8%, was 2us
      request: 0.742us                   # +-39.0%, was 1us
      rendezvous: 14.12us                # +-43.1%, was 15us
      rendezvous_request: 1.753us        # +-29.2%, was 2us
    slingshot:
      latency: 2.5us                     # +-25.7%, was 2.5us
      request: 1.454us                   # +-32.9%, was 1us
      efficiency: 0.9465                 # +-1.7%, was 0.96
      rendezvous: 5.474us                # +-28.1%, was 5us
      rendezvous_request: 2.517us        # +-21.3%, was 2us
    tcp:
      latency: 60.22us                   # +-23.8%, was 50us
      request: 4.779us                   # +-14.5%, was 5us
      receive_rate: 2.183GB/s            # +-11.1%, was 3.5GB/s
      wake_up: 6.843us                   # +-39.3%, was 8us
    tcpx:
      latency: 38.75us                   # +-18.1%, was 35us
      receive_rate: 10.3GB/s             # +-8.5%, was 11.5GB/s
    tcpxo:
      latency: 19.01us                   # +-24.3%, was 20us
      request: 1.401us                   # +-33.3%, was 1us
      efficiency: 0.9277                 # +-1.7%, was 0.93
