# The default costs that published sweeps determine, written by tools/dev/accuracy/refit.sh. docs/accuracy.md gives the error.
# Each +- is one standard deviation, and "was" is the value in estimates.yaml.
format: 2
costs:
  gpu:
    volta:
      kernel_launch: 3.305us             # +-16.6%, was 2.5us
      kernel_gap: 4.367us                # +-24.2%, was 8us
      p2p_slice: 2.564us                 # +-37.5%, was 2.5us
      sm_rate: 18.2GB/s                  # +-27.1%, was 22GB/s
      extra_store: 0.2095                # +-44.0%, was 0.2
      nvlink_efficiency: 0.8351          # +-4.0%, was 0.85
      ll:
        hop: 0.2946us                    # +-41.7%, was 0.35us
        slice: 0.4282us                  # +-35.3%, was 0.4us
        warp_rate: 0.3239GB/s            # +-20.3%, was 0.5GB/s
      ll128:
        hop: 1.133us                     # +-41.3%, was 0.9us
        slice: 1.28us                    # +-39.0%, was 1us
        warp_rate: 0.6772GB/s            # +-10.2%, was 0.9GB/s
      simple:
        hop: 1.165us                     # +-41.6%, was 1.2us
        slice: 2.884us                   # +-22.0%, was 2.5us
    ampere:
      kernel_launch: 2.122us             # +-21.0%, was 2.5us
      launch_per_channel: 0.08559us      # +-31.2%, was 0.08us
      kernel_gap: 6.803us                # +-6.0%, was 8us
      p2p_batch: 2.561us                 # +-29.3%, was 1.5us
      p2p_slice: 1.538us                 # +-25.7%, was 2.5us
      empty_slice: 0.2675us              # +-36.4%, was 0.3us
      sm_rate: 23.73GB/s                 # +-37.9%, was 22GB/s
      p2p_warp_rate: 1.473GB/s           # +-4.8%, was 1.8GB/s
      extra_load: 0.2798                 # +-38.6%, was 0.2
      extra_store: 0.2253                # +-42.6%, was 0.2
      warp_contention: 0.3785            # +-29.6%, was 0.5
      nvlink_efficiency: 0.7768          # +-0.8%, was 0.8
      ll_efficiency: 0.7166              # +-7.9%, was 0.8
      ll:
        hop: 0.3878us                    # +-32.0%, was 0.35us
        slice: 0.4823us                  # +-29.8%, was 0.4us
        warp_rate: 0.5113GB/s            # +-15.9%, was 0.5GB/s
      ll128:
        hop: 1.014us                     # +-42.1%, was 0.9us
        slice: 2.566us                   # +-20.9%, was 1us
        warp_rate: 1.215GB/s             # +-26.2%, was 1.2GB/s
      simple:
        hop: 1.226us                     # +-38.2%, was 1.2us
        slice: 4.235us                   # +-10.0%, was 2.5us
        warp_rate: 1.057GB/s             # +-5.1%, was 1.6GB/s
    hopper:
      kernel_launch: 3.791us             # +-11.9%, was 2.5us
      launch_per_channel: 0.05676us      # +-24.9%, was 0.08us
      kernel_gap: 3.883us                # +-12.0%, was 5us
      p2p_batch: 1.445us                 # +-39.1%, was 1.5us
      p2p_slice: 2.758us                 # +-13.4%, was 2.5us
      empty_slice: 0.2547us              # +-39.6%, was 0.3us
      switch_hop: 4.634us                # +-32.5%, was 5us
      sm_rate: 42.21GB/s                 # +-5.4%, was 40GB/s
      p2p_warp_rate: 5.928GB/s           # +-45.0%, was 3.3GB/s
      staging_warp_rate: 3.385GB/s       # +-2.7%, was 3.5GB/s
      multicast_warp_rate: 1.403GB/s     # +-25.6%, was 2GB/s
      extra_load: 0.1985                 # +-29.2%, was 0.2
      extra_store: 0.1808                # +-24.9%, was 0.2
      warp_contention: 0.5129            # +-41.7%, was 0.5
      nvlink_efficiency: 0.8142          # +-0.6%, was 0.8
      ll_efficiency: 0.7978              # +-4.2%, was 0.8
      multicast_efficiency: 0.6891       # +-1.1%, was 0.65
      ll:
        hop: 0.3323us                    # +-35.5%, was 0.35us
        slice: 0.4365us                  # +-28.4%, was 0.4us
        warp_rate: 0.9093GB/s            # +-17.6%, was 0.8GB/s
      ll128:
        hop: 0.8896us                    # +-41.5%, was 0.9us
        slice: 2.604us                   # +-15.0%, was 1us
        warp_rate: 1.948GB/s             # +-12.8%, was 1.6GB/s
      simple:
        hop: 0.892us                     # +-38.1%, was 1.2us
        slice: 3.107us                   # +-5.9%, was 2.5us
        warp_rate: 1.856GB/s             # +-4.1%, was 2.8GB/s
    blackwell:
      kernel_launch: 1.702us             # +-28.0%, was 2.5us
      launch_per_channel: 0.05648us      # +-23.2%, was 0.08us
      kernel_gap: 6.739us                # +-7.6%, was 5us
      p2p_batch: 1.448us                 # +-30.9%, was 1.5us
      p2p_slice: 2.488us                 # +-13.4%, was 2.5us
      switch_hop: 7.354us                # +-28.1%, was 5us
      sm_rate: 44.79GB/s                 # +-1.9%, was 45GB/s
      p2p_warp_rate: 3.453GB/s           # +-3.5%, was 3.3GB/s
      staging_warp_rate: 2.932GB/s       # +-1.8%, was 3.5GB/s
      extra_load: 0.1277                 # +-37.5%, was 0.2
      extra_store: 0.1886                # +-35.4%, was 0.2
      third_child: 1.69                  # +-20.3%, was 1.8
      warp_contention: 0.3337            # +-42.1%, was 0.5
      nvlink_efficiency: 0.7828          # +-0.9%, was 0.8
      multicast_efficiency: 0.6243       # +-9.8%, was 0.65
      ll:
        hop: 0.3078us                    # +-41.6%, was 0.35us
        slice: 0.7958us                  # +-19.0%, was 0.4us
        warp_rate: 0.6962GB/s            # +-10.3%, was 0.8GB/s
      ll128:
        hop: 0.9565us                    # +-44.8%, was 0.9us
        slice: 1.273us                   # +-43.4%, was 1us
        warp_rate: 1.036GB/s             # +-11.6%, was 1.6GB/s
      simple:
        hop: 0.932us                     # +-44.4%, was 1.2us
        slice: 3.973us                   # +-4.6%, was 2.5us
        warp_rate: 2.332GB/s             # +-3.3%, was 2.8GB/s
    rtx:
      kernel_launch: 2.568us             # +-35.7%, was 2.5us
      launch_per_channel: 0.08405us      # +-32.4%, was 0.08us
      kernel_gap: 3.803us                # +-34.6%, was 5us
      p2p_slice: 1.547us                 # +-13.4%, was 2us
      empty_slice: 0.2854us              # +-40.7%, was 0.3us
      sm_rate: 36.09GB/s                 # +-3.5%, was 50GB/s
      p2p_warp_rate: 4.513GB/s           # +-39.2%, was 4.1GB/s
      ll:
        hop: 0.2979us                    # +-43.0%, was 0.35us
        slice: 0.3271us                  # +-42.0%, was 0.4us
      simple:
        hop: 1.193us                     # +-20.6%, was 1.2us
        slice: 2.568us                   # +-20.7%, was 2.5us
        warp_rate: 3.512GB/s             # +-12.2%, was 3.5GB/s
  pcie:
    hop: 0.3639us                        # +-40.3%, was 0.4us
    host_access: 0.4965us                # +-39.0%, was 0.6us
    channel_read_rate: 13.07GB/s         # +-6.1%, was 14GB/s
    root_complex_efficiency: 0.5742      # +-2.1%, was 0.6
    host_access_efficiency: 0.8524       # +-4.4%, was 0.9
    read_requests: 0.3179                # +-16.9%, was 0.375
    amd_forwarding_gain: 0.2633          # +-21.3%, was 0.4
  host:
    launch: 1.596us                      # +-26.5%, was 2us
    launch_per_message: 0.4276us         # +-9.5%, was 0.4us
    launch_per_connection: 1.209us       # +-25.0%, was 0.4us
    launch_per_peer: 0.1827us            # +-18.4%, was 0.1us
    graph_node: 1.887us                  # +-9.6%, was 1.5us
    work_fetch: 1.364us                  # +-5.1%, was 1.2us
    wait: 4.785us                        # +-45.0%, was 5us
    p2p_setup: 20.55us                   # +-12.6%, was 4us
    proxy_flags: 4.113us                 # +-9.3%, was 3.5us
    flag_check_rate: 11.46GB/s           # +-22.5%, was 10GB/s
    cpu_link_efficiency: 0.6847          # +-9.1%, was 0.7
    memory_efficiency: 0.7221            # +-1.1%, was 0.7
    far_socket_efficiency: 0.4402        # +-9.1%, was 0.45
  network:
    infiniband:
      latency: 2.945us                   # +-10.8%, was 3us
      completion: 2.272us                # +-42.3%, was 2us
      efficiency: 0.9689                 # +-1.0%, was 0.98
      message_gap: 0.1409us              # +-45.0%, was 0.1us
    roce:
      latency: 10.57us                   # +-9.9%, was 8us
      message_gap: 0.1045us              # +-45.0%, was 0.1us
    efa:
      latency: 24.82us                   # +-8.5%, was 20us
      request: 0.9454us                  # +-40.3%, was 1us
      rendezvous: 12.65us                # +-43.1%, was 15us
      rendezvous_request: 1.65us         # +-28.4%, was 2us
    slingshot:
      latency: 2.538us                   # +-25.3%, was 2.5us
      request: 1.429us                   # +-33.3%, was 1us
      efficiency: 0.9473                 # +-1.7%, was 0.96
      rendezvous: 5.37us                 # +-28.6%, was 5us
      rendezvous_request: 2.519us        # +-21.4%, was 2us
    tcp:
      latency: 61.83us                   # +-23.6%, was 50us
      request: 4.623us                   # +-15.9%, was 5us
      task: 3.081us                      # +-43.8%, was 3us
      wake_up: 7.146us                   # +-37.4%, was 8us
    tcpx:
      latency: 38.89us                   # +-18.2%, was 35us
      receive_rate: 10.3GB/s             # +-8.5%, was 11.5GB/s
    tcpxo:
      latency: 18.54us                   # +-21.3%, was 20us
      request: 1.245us                   # +-41.4%, was 1us
      efficiency: 0.9277                 # +-1.7%, was 0.93
