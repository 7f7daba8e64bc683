# The default costs that published sweeps determine, written by tools/dev/accuracy/refit.sh. docs/accuracy.md gives the error.
# Each +- is one standard deviation, and "was" is the value in estimates.yaml.
format: 2
costs:
  gpu:
    volta:
      kernel_launch: 3.057us             # +-17.5%, was 2.5us
      kernel_gap: 4.265us                # +-24.5%, was 8us
      p2p_slice: 2.802us                 # +-37.1%, was 2.5us
      sm_rate: 18.01GB/s                 # +-26.8%, was 22GB/s
      nvlink_efficiency: 0.8351          # +-4.0%, was 0.85
      ll:
        hop: 0.2938us                    # +-41.7%, was 0.35us
        slice: 0.4705us                  # +-34.5%, was 0.4us
        warp_rate: 0.3329GB/s            # +-20.8%, was 0.5GB/s
      ll128:
        hop: 1.255us                     # +-39.8%, was 0.9us
        slice: 1.641us                   # +-39.2%, was 1us
        warp_rate: 0.6676GB/s            # +-10.0%, was 0.9GB/s
      simple:
        hop: 1.156us                     # +-41.5%, was 1.2us
        slice: 2.907us                   # +-21.2%, was 2.5us
    ampere:
      kernel_launch: 1.878us             # +-23.3%, was 2.5us
      launch_per_channel: 0.08567us      # +-31.0%, was 0.08us
      kernel_gap: 6.688us                # +-6.7%, was 8us
      p2p_batch: 3.144us                 # +-24.1%, was 1.5us
      p2p_slice: 1.406us                 # +-29.1%, was 2.5us
      empty_slice: 0.2803us              # +-35.7%, was 0.3us
      sm_rate: 24.62GB/s                 # +-11.5%, was 22GB/s
      p2p_warp_rate: 1.535GB/s           # +-8.1%, was 1.8GB/s
      extra_load: 0.2399                 # +-37.7%, was 0.2
      extra_store: 0.2889                # +-23.7%, was 0.2
      warp_contention: 0.3619            # +-30.9%, was 0.5
      nvlink_efficiency: 0.7784          # +-0.8%, was 0.8
      ll_efficiency: 0.717               # +-7.9%, was 0.8
      ll:
        hop: 0.3951us                    # +-33.0%, was 0.35us
        slice: 0.5104us                  # +-29.4%, was 0.4us
        warp_rate: 0.5268GB/s            # +-16.0%, was 0.5GB/s
      ll128:
        slice: 2.825us                   # +-17.1%, was 1us
        warp_rate: 0.9315GB/s            # +-17.4%, was 1.2GB/s
      simple:
        hop: 0.9997us                    # +-41.7%, was 1.2us
        slice: 4.225us                   # +-10.0%, was 2.5us
        warp_rate: 1.062GB/s             # +-4.4%, was 1.6GB/s
    hopper:
      kernel_launch: 3.52us              # +-12.9%, was 2.5us
      launch_per_channel: 0.06025us      # +-23.7%, was 0.08us
      kernel_gap: 3.859us                # +-12.0%, was 5us
      p2p_batch: 1.367us                 # +-39.8%, was 1.5us
      p2p_slice: 2.625us                 # +-15.7%, was 2.5us
      empty_slice: 0.2531us              # +-39.7%, was 0.3us
      switch_hop: 4.487us                # +-35.4%, was 5us
      sm_rate: 41.16GB/s                 # +-3.5%, was 40GB/s
      p2p_warp_rate: 3.945GB/s           # +-14.2%, was 3.3GB/s
      staging_warp_rate: 3.36GB/s        # +-2.8%, was 3.5GB/s
      multicast_warp_rate: 1.534GB/s     # +-40.5%, was 2GB/s
      extra_load: 0.2347                 # +-11.1%, was 0.2
      extra_store: 0.2109                # +-9.4%, was 0.2
      warp_contention: 0.5331            # +-45.0%, was 0.5
      nvlink_efficiency: 0.8157          # +-0.6%, was 0.8
      ll_efficiency: 0.7965              # +-4.3%, was 0.8
      multicast_efficiency: 0.6829       # +-1.5%, was 0.65
      ll:
        hop: 0.3316us                    # +-35.6%, was 0.35us
        slice: 0.4353us                  # +-28.3%, was 0.4us
        warp_rate: 0.921GB/s             # +-17.4%, was 0.8GB/s
      ll128:
        hop: 1.172us                     # +-35.6%, was 0.9us
        slice: 2.679us                   # +-15.3%, was 1us
        warp_rate: 1.787GB/s             # +-16.0%, was 1.6GB/s
      simple:
        hop: 0.8021us                    # +-39.0%, was 1.2us
        slice: 3.366us                   # +-5.8%, was 2.5us
        warp_rate: 1.916GB/s             # +-3.0%, was 2.8GB/s
    blackwell:
      kernel_launch: 1.512us             # +-29.1%, was 2.5us
      launch_per_channel: 0.05671us      # +-23.0%, was 0.08us
      kernel_gap: 6.695us                # +-7.7%, was 5us
      p2p_batch: 1.481us                 # +-30.3%, was 1.5us
      p2p_slice: 2.48us                  # +-14.4%, was 2.5us
      empty_slice: 0.3002us              # +-40.2%, was 0.3us
      switch_hop: 7.053us                # +-29.3%, was 5us
      sm_rate: 44.78GB/s                 # +-1.9%, was 45GB/s
      p2p_warp_rate: 3.452GB/s           # +-3.5%, was 3.3GB/s
      staging_warp_rate: 2.962GB/s       # +-3.2%, was 3.5GB/s
      extra_load: 0.1617                 # +-38.4%, was 0.2
      extra_store: 0.2261                # +-34.6%, was 0.2
      third_child: 1.721                 # +-17.8%, was 1.8
      warp_contention: 0.2981            # +-43.6%, was 0.5
      nvlink_efficiency: 0.7805          # +-0.9%, was 0.8
      multicast_efficiency: 0.5934       # +-5.7%, was 0.65
      ll:
        hop: 0.3093us                    # +-41.6%, was 0.35us
        slice: 0.7989us                  # +-18.8%, was 0.4us
        warp_rate: 0.7152GB/s            # +-10.7%, was 0.8GB/s
      ll128:
        hop: 0.9563us                    # +-44.8%, was 0.9us
        slice: 1.272us                   # +-43.4%, was 1us
        warp_rate: 1.067GB/s             # +-12.0%, was 1.6GB/s
      simple:
        hop: 0.9243us                    # +-44.2%, was 1.2us
        slice: 4.143us                   # +-4.8%, was 2.5us
        warp_rate: 2.499GB/s             # +-4.7%, was 2.8GB/s
    rtx:
      kernel_launch: 2.674us             # +-2.3%, was 2.5us
      kernel_gap: 3.747us                # +-34.6%, was 5us
      p2p_slice: 1.488us                 # +-37.7%, was 2us
      empty_slice: 0.2668us              # +-37.5%, was 0.3us
      sm_rate: 36.39GB/s                 # +-2.6%, was 50GB/s
      p2p_warp_rate: 4.742GB/s           # +-35.1%, was 4.1GB/s
      ll:
        hop: 0.2989us                    # +-43.0%, was 0.35us
        slice: 0.3289us                  # +-41.9%, was 0.4us
      simple:
        hop: 1.16us                      # +-34.6%, was 1.2us
        slice: 2.913us                   # +-20.7%, was 2.5us
        warp_rate: 4.153GB/s             # +-45.0%, was 3.5GB/s
  pcie:
    hop: 0.3689us                        # +-33.9%, was 0.4us
    host_access: 0.4969us                # +-38.9%, was 0.6us
    channel_read_rate: 13.1GB/s          # +-6.1%, was 14GB/s
    root_complex_efficiency: 0.572       # +-2.1%, was 0.6
    host_access_efficiency: 0.8496       # +-2.8%, was 0.9
    read_requests: 0.2908                # +-18.6%, was 0.375
    amd_forwarding_gain: 0.303           # +-14.8%, was 0.4
  host:
    launch: 1.848us                      # +-23.0%, was 2us
    launch_per_message: 0.4179us         # +-9.8%, was 0.4us
    launch_per_connection: 1.04us        # +-28.8%, was 0.4us
    launch_per_peer: 0.1717us            # +-19.3%, was 0.1us
    graph_node: 1.889us                  # +-9.6%, was 1.5us
    work_fetch: 1.337us                  # +-5.1%, was 1.2us
    p2p_setup: 21.08us                   # +-15.1%, was 4us
    proxy_flags: 4.093us                 # +-9.3%, was 3.5us
    flag_check_rate: 11.36GB/s           # +-22.3%, was 10GB/s
    cpu_link_efficiency: 0.6884          # +-9.2%, was 0.7
    memory_efficiency: 0.7218            # +-1.1%, was 0.7
    far_socket_efficiency: 0.4428        # +-9.2%, was 0.45
  network:
    infiniband:
      latency: 2.989us                   # +-11.4%, was 3us
      completion: 2.078us                # +-44.1%, was 2us
      efficiency: 0.9668                 # +-0.9%, was 0.98
      message_gap: 0.1084us              # +-45.0%, was 0.1us
    roce:
      latency: 10.54us                   # +-9.9%, was 8us
    efa:
      latency: 26.46us                   # +-7.9%, was 20us
      completion: 1.369us                # +-41.2%, was 2us
      request: 0.7324us                  # +-40.5%, was 1us
      rendezvous: 13.92us                # +-42.7%, was 15us
      rendezvous_request: 1.749us        # +-27.3%, was 2us
    slingshot:
      latency: 2.501us                   # +-25.7%, was 2.5us
      request: 1.454us                   # +-32.8%, was 1us
      efficiency: 0.9465                 # +-1.7%, was 0.96
      rendezvous: 5.481us                # +-28.2%, was 5us
      rendezvous_request: 2.518us        # +-21.4%, was 2us
    tcp:
      latency: 60.27us                   # +-23.9%, was 50us
      request: 4.754us                   # +-15.5%, was 5us
      wake_up: 6.867us                   # +-37.9%, was 8us
      streaming: 0.2239                  # +-38.5%, was 0.22
    tcpx:
      latency: 38.74us                   # +-18.1%, was 35us
      receive_rate: 10.3GB/s             # +-8.5%, was 11.5GB/s
    tcpxo:
      latency: 18.87us                   # +-23.8%, was 20us
      request: 1.386us                   # +-42.6%, was 1us
      efficiency: 0.9277                 # +-1.7%, was 0.93
