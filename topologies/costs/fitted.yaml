# The default costs that published sweeps determine, written by tools/dev/accuracy/refit.sh. docs/accuracy.md gives the error.
# Each +- is one standard deviation, and "was" is the value in estimates.yaml.
format: 2
costs:
  gpu:
    volta:
      kernel_gap: 11.07us                # +-26.2%, was 8us
      sm_rate: 23.55GB/s                 # +-42.3%, was 22GB/s
      extra_store: 0.2139                # +-44.3%, was 0.2
      nvlink_efficiency: 0.8644          # +-4.5%, was 0.85
      ll:
        slice: 0.4472us                  # +-40.0%, was 0.4us
        warp_rate: 0.5378GB/s            # +-41.6%, was 0.5GB/s
      ll128:
        hop: 0.8515us                    # +-44.4%, was 0.9us
        slice: 0.9108us                  # +-44.2%, was 1us
        warp_rate: 0.7075GB/s            # +-10.6%, was 0.9GB/s
      simple:
        hop: 1.144us                     # +-42.6%, was 1.2us
        slice: 2.478us                   # +-30.4%, was 2.5us
    ampere:
      kernel_launch: 2.095us             # +-21.6%, was 2.5us
      launch_per_channel: 0.2838us       # +-7.2%, was 0.08us
      kernel_gap: 7.449us                # +-6.5%, was 8us
      p2p_batch: 3.44us                  # +-25.2%, was 1.5us
      sm_rate: 23.46GB/s                 # +-10.0%, was 22GB/s
      extra_load: 0.2194                 # +-43.4%, was 0.2
      nvlink_efficiency: 0.7721          # +-0.8%, was 0.8
      ll_efficiency: 0.7114              # +-7.6%, was 0.8
      ll128_efficiency: 0.7956           # +-5.9%, was 0.92
      ll:
        hop: 0.4177us                    # +-33.9%, was 0.35us
        slice: 0.4385us                  # +-32.8%, was 0.4us
        warp_rate: 0.6002GB/s            # +-20.8%, was 0.5GB/s
      ll128:
        hop: 1.878us                     # +-32.8%, was 0.9us
        slice: 1.584us                   # +-34.7%, was 1us
        warp_rate: 1.581GB/s             # +-31.8%, was 1.2GB/s
      simple:
        hop: 0.9964us                    # +-41.2%, was 1.2us
        slice: 5.176us                   # +-7.9%, was 2.5us
        warp_rate: 1.055GB/s             # +-5.4%, was 1.6GB/s
    hopper:
      kernel_launch: 3.379us             # +-13.8%, was 2.5us
      launch_per_channel: 0.07507us      # +-20.2%, was 0.08us
      kernel_gap: 3.74us                 # +-12.8%, was 5us
      p2p_batch: 1.335us                 # +-43.3%, was 1.5us
      p2p_slice: 1.889us                 # +-31.4%, was 2.5us
      empty_slice: 0.2518us              # +-41.4%, was 0.3us
      switch_hop: 5.86us                 # +-28.2%, was 5us
      sm_rate: 46.78GB/s                 # +-28.3%, was 40GB/s
      p2p_warp_rate: 2.517GB/s           # +-23.3%, was 3.3GB/s
      staging_warp_rate: 3.328GB/s       # +-2.6%, was 3.5GB/s
      extra_load: 0.2327                 # +-44.1%, was 0.2
      extra_store: 0.1642                # +-43.6%, was 0.2
      nvlink_efficiency: 0.8013          # +-0.8%, was 0.8
      ll_efficiency: 0.8064              # +-4.5%, was 0.8
      ll128_efficiency: 0.8695           # +-7.2%, was 0.92
      multicast_efficiency: 0.6815       # +-1.1%, was 0.65
      ll:
        hop: 0.3119us                    # +-37.2%, was 0.35us
        slice: 0.4747us                  # +-26.2%, was 0.4us
        warp_rate: 0.9907GB/s            # +-20.9%, was 0.8GB/s
      ll128:
        hop: 0.8433us                    # +-40.5%, was 0.9us
        slice: 1.969us                   # +-20.9%, was 1us
        warp_rate: 1.816GB/s             # +-13.4%, was 1.6GB/s
      simple:
        hop: 1.196us                     # +-37.2%, was 1.2us
        slice: 3.085us                   # +-7.9%, was 2.5us
        warp_rate: 2.391GB/s             # +-6.8%, was 2.8GB/s
    blackwell:
      kernel_launch: 1.841us             # +-26.6%, was 2.5us
      launch_per_channel: 0.06295us      # +-24.5%, was 0.08us
      kernel_gap: 6.742us                # +-7.8%, was 5us
      p2p_batch: 1.402us                 # +-36.9%, was 1.5us
      p2p_slice: 2.187us                 # +-26.8%, was 2.5us
      switch_hop: 6.876us                # +-29.5%, was 5us
      sm_rate: 41.69GB/s                 # +-1.7%, was 45GB/s
      p2p_warp_rate: 3.337GB/s           # +-19.9%, was 3.3GB/s
      staging_warp_rate: 2.844GB/s       # +-2.3%, was 3.5GB/s
      extra_load: 0.1721                 # +-35.7%, was 0.2
      extra_store: 0.2077                # +-34.1%, was 0.2
      nvlink_efficiency: 0.7727          # +-1.7%, was 0.8
      multicast_efficiency: 0.6002       # +-9.3%, was 0.65
      ll:
        hop: 0.3089us                    # +-41.6%, was 0.35us
        slice: 0.7971us                  # +-19.0%, was 0.4us
        warp_rate: 0.7078GB/s            # +-11.3%, was 0.8GB/s
      ll128:
        hop: 0.9541us                    # +-44.8%, was 0.9us
        slice: 1.209us                   # +-43.5%, was 1us
        warp_rate: 1.04GB/s              # +-12.0%, was 1.6GB/s
      simple:
        hop: 1.15us                      # +-42.9%, was 1.2us
        slice: 3.309us                   # +-6.1%, was 2.5us
        warp_rate: 2.011GB/s             # +-4.9%, was 2.8GB/s
    rtx:
      kernel_launch: 4.071us             # +-33.2%, was 2.5us
      kernel_gap: 3.836us                # +-35.9%, was 5us
      ll:
        hop: 0.2978us                    # +-43.0%, was 0.35us
        slice: 0.324us                   # +-42.1%, was 0.4us
      ll128:
        warp_rate: 1.168GB/s             # +-44.8%, was 1.2GB/s
      simple:
        slice: 2.713us                   # +-24.4%, was 2.5us
  pcie:
    hop: 0.3442us                        # +-42.3%, was 0.4us
    host_access: 0.4864us                # +-39.5%, was 0.6us
    channel_read_rate: 13.16GB/s         # +-7.0%, was 14GB/s
    root_complex_efficiency: 0.5741      # +-2.1%, was 0.6
  host:
    launch: 1.479us                      # +-29.9%, was 2us
    launch_per_message: 0.3238us         # +-9.5%, was 0.4us
    launch_per_connection: 1.226us       # +-23.5%, was 0.4us
    wait: 4.696us                        # +-45.0%, was 5us
    p2p_setup: 18.98us                   # +-18.8%, was 4us
    flag_check_rate: 9.103GB/s           # +-21.3%, was 10GB/s
  network:
    infiniband:
      latency: 3.701us                   # +-12.5%, was 3us
      efficiency: 0.9709                 # +-1.4%, was 0.98
      message_gap: 0.07655us             # +-44.8%, was 0.1us
    roce:
      latency: 10.45us                   # +-10.3%, was 8us
    efa:
      latency: 24.91us                   # +-8.3%, was 20us
      request: 0.6429us                  # +-43.6%, was 1us
      rendezvous: 11.77us                # +-40.3%, was 15us
      rendezvous_request: 1.427us        # +-37.9%, was 2us
    slingshot:
      latency: 2.685us                   # +-22.8%, was 2.5us
      request: 1.23us                    # +-33.4%, was 1us
      efficiency: 0.9454                 # +-1.7%, was 0.96
      rendezvous: 5.974us                # +-27.8%, was 5us
      rendezvous_request: 1.999us        # +-24.9%, was 2us
    tcp:
      latency: 62.29us                   # +-24.6%, was 50us
      request: 4.625us                   # +-15.9%, was 5us
      receive_rate: 1.871GB/s            # +-9.8%, was 2.5GB/s
      task: 3.158us                      # +-43.8%, was 3us
      wake_up: 7.091us                   # +-37.7%, was 8us
    tcpx:
      latency: 40.61us                   # +-17.4%, was 35us
      receive_rate: 10.25GB/s            # +-8.5%, was 11.5GB/s
    tcpxo:
      latency: 21.25us                   # +-16.5%, was 20us
      request: 1.086us                   # +-43.5%, was 1us
      efficiency: 0.93                   # +-1.7%, was 0.93
