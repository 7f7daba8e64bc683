# The default costs that published sweeps determine, written by tools/dev/accuracy/refit.sh. docs/accuracy.md gives the error.
# Each +- is one standard deviation, and "was" is the value in estimates.yaml.
format: 2
costs:
  gpu:
    volta:
      kernel_launch: 3.279us             # +-16.6%, was 2.5us
      kernel_gap: 4.397us                # +-24.2%, was 8us
      p2p_slice: 2.597us                 # +-36.6%, was 2.5us
      sm_rate: 18.28GB/s                 # +-27.0%, was 22GB/s
      extra_store: 0.2098                # +-44.0%, was 0.2
      nvlink_efficiency: 0.8349          # +-4.0%, was 0.85
      ll:
        hop: 0.2904us                    # +-41.8%, was 0.35us
        slice: 0.4191us                  # +-35.2%, was 0.4us
        warp_rate: 0.3299GB/s            # +-20.5%, was 0.5GB/s
      ll128:
        hop: 1.116us                     # +-41.5%, was 0.9us
        slice: 1.248us                   # +-38.8%, was 1us
        warp_rate: 0.6785GB/s            # +-10.2%, was 0.9GB/s
      simple:
        hop: 1.161us                     # +-41.6%, was 1.2us
        slice: 2.888us                   # +-21.9%, was 2.5us
    ampere:
      kernel_launch: 2.083us             # +-21.0%, was 2.5us
      launch_per_channel: 0.08649us      # +-31.3%, was 0.08us
      kernel_gap: 6.942us                # +-6.0%, was 8us
      p2p_batch: 2.411us                 # +-29.2%, was 1.5us
      p2p_slice: 1.514us                 # +-24.8%, was 2.5us
      empty_slice: 0.2692us              # +-36.4%, was 0.3us
      sm_rate: 29.32GB/s                 # +-38.5%, was 22GB/s
      p2p_warp_rate: 1.212GB/s           # +-2.8%, was 1.8GB/s
      extra_load: 0.2677                 # +-39.4%, was 0.2
      extra_store: 0.2205                # +-42.6%, was 0.2
      warp_contention: 0.3959            # +-31.0%, was 0.5
      nvlink_efficiency: 0.7787          # +-0.8%, was 0.8
      ll_efficiency: 0.7167              # +-7.9%, was 0.8
      ll:
        hop: 0.39us                      # +-32.0%, was 0.35us
        slice: 0.4666us                  # +-29.7%, was 0.4us
        warp_rate: 0.5145GB/s            # +-15.9%, was 0.5GB/s
      ll128:
        hop: 1.019us                     # +-42.2%, was 0.9us
        slice: 2.509us                   # +-20.9%, was 1us
        warp_rate: 1.379GB/s             # +-26.0%, was 1.2GB/s
      simple:
        hop: 1.225us                     # +-38.5%, was 1.2us
        slice: 4.32us                    # +-10.1%, was 2.5us
        warp_rate: 1.048GB/s             # +-5.2%, was 1.6GB/s
    hopper:
      kernel_launch: 3.762us             # +-11.9%, was 2.5us
      launch_per_channel: 0.05663us      # +-24.9%, was 0.08us
      kernel_gap: 3.845us                # +-12.0%, was 5us
      p2p_batch: 1.457us                 # +-39.3%, was 1.5us
      p2p_slice: 3.018us                 # +-13.7%, was 2.5us
      empty_slice: 0.2553us              # +-39.6%, was 0.3us
      switch_hop: 4.507us                # +-32.8%, was 5us
      sm_rate: 42.73GB/s                 # +-5.3%, was 40GB/s
      p2p_warp_rate: 6.648GB/s           # +-45.0%, was 3.3GB/s
      staging_warp_rate: 3.388GB/s       # +-2.7%, was 3.5GB/s
      multicast_warp_rate: 1.482GB/s     # +-25.8%, was 2GB/s
      extra_load: 0.1846                 # +-29.7%, was 0.2
      extra_store: 0.1757                # +-24.1%, was 0.2
      nvlink_efficiency: 0.8132          # +-0.6%, was 0.8
      ll_efficiency: 0.7979              # +-4.2%, was 0.8
      multicast_efficiency: 0.6895       # +-1.0%, was 0.65
      ll:
        hop: 0.3363us                    # +-35.5%, was 0.35us
        slice: 0.436us                   # +-28.4%, was 0.4us
        warp_rate: 0.9133GB/s            # +-17.6%, was 0.8GB/s
      ll128:
        hop: 0.9us                       # +-41.7%, was 0.9us
        slice: 2.395us                   # +-16.0%, was 1us
        warp_rate: 1.917GB/s             # +-13.1%, was 1.6GB/s
      simple:
        hop: 0.8771us                    # +-37.8%, was 1.2us
        slice: 3.315us                   # +-6.1%, was 2.5us
        warp_rate: 1.882GB/s             # +-4.1%, was 2.8GB/s
    blackwell:
      kernel_launch: 1.664us             # +-28.1%, was 2.5us
      launch_per_channel: 0.0557us       # +-23.2%, was 0.08us
      kernel_gap: 6.767us                # +-7.6%, was 5us
      p2p_batch: 1.444us                 # +-30.9%, was 1.5us
      p2p_slice: 2.477us                 # +-13.4%, was 2.5us
      switch_hop: 7.376us                # +-28.0%, was 5us
      sm_rate: 44.51GB/s                 # +-2.0%, was 45GB/s
      p2p_warp_rate: 3.446GB/s           # +-3.5%, was 3.3GB/s
      staging_warp_rate: 2.913GB/s       # +-1.8%, was 3.5GB/s
      extra_load: 0.1238                 # +-37.6%, was 0.2
      extra_store: 0.1908                # +-35.5%, was 0.2
      third_child: 1.54                  # +-20.8%, was 1.8
      warp_contention: 0.3174            # +-41.9%, was 0.5
      nvlink_efficiency: 0.785           # +-0.9%, was 0.8
      multicast_efficiency: 0.6315       # +-9.9%, was 0.65
      ll:
        hop: 0.309us                     # +-41.6%, was 0.35us
        slice: 0.7908us                  # +-19.0%, was 0.4us
        warp_rate: 0.6931GB/s            # +-10.3%, was 0.8GB/s
      ll128:
        hop: 0.9565us                    # +-44.8%, was 0.9us
        slice: 1.272us                   # +-43.4%, was 1us
        warp_rate: 1.041GB/s             # +-11.5%, was 1.6GB/s
      simple:
        hop: 0.9123us                    # +-44.4%, was 1.2us
        slice: 3.885us                   # +-4.7%, was 2.5us
        warp_rate: 2.266GB/s             # +-3.6%, was 2.8GB/s
    rtx:
      kernel_launch: 2.595us             # +-37.2%, was 2.5us
      launch_per_channel: 0.08402us      # +-32.3%, was 0.08us
      kernel_gap: 3.839us                # +-34.6%, was 5us
      p2p_slice: 1.558us                 # +-12.1%, was 2us
      empty_slice: 0.2857us              # +-40.7%, was 0.3us
      sm_rate: 36.12GB/s                 # +-3.4%, was 50GB/s
      p2p_warp_rate: 4.452GB/s           # +-38.6%, was 4.1GB/s
      ll:
        hop: 0.2976us                    # +-43.0%, was 0.35us
        slice: 0.3264us                  # +-42.0%, was 0.4us
      simple:
        hop: 1.319us                     # +-20.8%, was 1.2us
        slice: 2.519us                   # +-20.7%, was 2.5us
        warp_rate: 3.202GB/s             # +-12.3%, was 3.5GB/s
  pcie:
    hop: 0.3677us                        # +-40.2%, was 0.4us
    host_access: 0.4942us                # +-39.0%, was 0.6us
    channel_read_rate: 13.03GB/s         # +-6.1%, was 14GB/s
    channel_write_rate: 27.82GB/s        # +-44.0%, was 27GB/s
    root_complex_efficiency: 0.5755      # +-2.1%, was 0.6
    host_access_efficiency: 0.8556       # +-4.5%, was 0.9
    read_requests: 0.3141                # +-13.7%, was 0.375
    amd_forwarding_gain: 0.2807          # +-21.6%, was 0.4
  host:
    launch: 1.626us                      # +-26.5%, was 2us
    launch_per_message: 0.4252us         # +-9.5%, was 0.4us
    launch_per_connection: 1.236us       # +-25.4%, was 0.4us
    launch_per_peer: 0.1773us            # +-18.3%, was 0.1us
    graph_node: 1.887us                  # +-9.6%, was 1.5us
    work_fetch: 1.374us                  # +-5.1%, was 1.2us
    wait: 4.769us                        # +-45.0%, was 5us
    p2p_setup: 20.33us                   # +-15.1%, was 4us
    proxy_flags: 3.854us                 # +-9.5%, was 3.5us
    flag_check_rate: 11.6GB/s            # +-22.5%, was 10GB/s
    cpu_link_efficiency: 0.6845          # +-9.1%, was 0.7
    memory_efficiency: 0.7222            # +-1.1%, was 0.7
    far_socket_efficiency: 0.44          # +-9.1%, was 0.45
  network:
    infiniband:
      latency: 3.103us                   # +-11.0%, was 3us
      completion: 2.561us                # +-43.3%, was 2us
      efficiency: 0.9733                 # +-1.0%, was 0.98
      message_gap: 0.1511us              # +-26.6%, was 0.1us
    roce:
      latency: 10.53us                   # +-9.9%, was 8us
      message_gap: 0.1054us              # +-37.3%, was 0.1us
    efa:
      latency: 25.19us                   # +-8.5%, was 20us
      request: 0.9756us                  # +-40.1%, was 1us
      rendezvous: 12.84us                # +-43.8%, was 15us
      rendezvous_request: 1.671us        # +-28.8%, was 2us
    slingshot:
      latency: 2.543us                   # +-25.4%, was 2.5us
      request: 1.431us                   # +-33.3%, was 1us
      efficiency: 0.9477                 # +-1.7%, was 0.96
      rendezvous: 5.269us                # +-28.7%, was 5us
      rendezvous_request: 2.514us        # +-21.4%, was 2us
    tcp:
      latency: 61.92us                   # +-23.6%, was 50us
      request: 4.623us                   # +-15.9%, was 5us
      receive_rate: 1.867GB/s            # +-9.7%, was 2.5GB/s
      task: 3.069us                      # +-43.8%, was 3us
      wake_up: 7.151us                   # +-37.4%, was 8us
    tcpx:
      latency: 39.04us                   # +-18.2%, was 35us
      receive_rate: 10.3GB/s             # +-8.5%, was 11.5GB/s
    tcpxo:
      latency: 19.45us                   # +-21.7%, was 20us
      request: 1.266us                   # +-39.1%, was 1us
      efficiency: 0.9277                 # +-1.7%, was 0.93
