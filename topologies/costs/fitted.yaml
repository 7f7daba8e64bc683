# The default costs that published sweeps determine, written by tools/accuracy/refit.sh. docs/accuracy.md gives the error.
# Each +- is one standard deviation, and "was" is the value in estimates.yaml.
format: 1
costs:
  gpu:
    volta:
      kernel_gap: 11.26us                # +-25.5%, was 8us
      sm_rate: 23.15GB/s                 # +-45.0%, was 22GB/s
      extra_store: 0.2133                # +-44.3%, was 0.2
      nvlink_efficiency: 0.8637          # +-4.5%, was 0.85
      ll:
        slice: 0.4444us                  # +-40.2%, was 0.4us
        warp_rate: 0.5491GB/s            # +-42.3%, was 0.5GB/s
      ll128:
        hop: 0.8364us                    # +-44.5%, was 0.9us
        slice: 0.9038us                  # +-44.3%, was 1us
        warp_rate: 0.7077GB/s            # +-10.6%, was 0.9GB/s
      simple:
        hop: 1.142us                     # +-42.5%, was 1.2us
        slice: 2.439us                   # +-30.7%, was 2.5us
        warp_rate: 1.656GB/s             # +-42.7%, was 1.6GB/s
    ampere:
      kernel_launch: 1.981us             # +-23.2%, was 2.5us
      launch_per_channel: 0.2835us       # +-7.1%, was 0.08us
      kernel_gap: 7.275us                # +-6.8%, was 8us
      p2p_batch: 3.533us                 # +-23.9%, was 1.5us
      p2p_slice: 5.153us                 # +-10.2%, was 2.5us
      empty_slice: 0.289us               # +-45.0%, was 0.3us
      sm_rate: 23.55GB/s                 # +-15.7%, was 22GB/s
      p2p_warp_rate: 1.239GB/s           # +-3.4%, was 1.8GB/s
      extra_load: 0.2088                 # +-42.5%, was 0.2
      extra_store: 0.2091                # +-40.1%, was 0.2
      nvlink_efficiency: 0.7703          # +-0.9%, was 0.8
      ll_efficiency: 0.7185              # +-7.7%, was 0.8
      ll128_efficiency: 0.8008           # +-5.9%, was 0.92
      ll:
        hop: 0.3966us                    # +-35.5%, was 0.35us
        slice: 0.4682us                  # +-31.2%, was 0.4us
        warp_rate: 0.562GB/s             # +-16.9%, was 0.5GB/s
      ll128:
        hop: 1.962us                     # +-29.7%, was 0.9us
        slice: 1.498us                   # +-37.3%, was 1us
        warp_rate: 1.613GB/s             # +-36.0%, was 1.2GB/s
      simple:
        hop: 0.9401us                    # +-43.2%, was 1.2us
        slice: 5.277us                   # +-7.6%, was 2.5us
        warp_rate: 1.089GB/s             # +-6.1%, was 1.6GB/s
    hopper:
      kernel_launch: 3.242us             # +-14.7%, was 2.5us
      launch_per_channel: 0.07572us      # +-20.9%, was 0.08us
      kernel_gap: 3.721us                # +-12.7%, was 5us
      p2p_batch: 1.336us                 # +-43.4%, was 1.5us
      p2p_slice: 1.899us                 # +-30.9%, was 2.5us
      empty_slice: 0.2534us              # +-40.0%, was 0.3us
      switch_hop: 5.485us                # +-28.2%, was 5us
      sm_rate: 51.65GB/s                 # +-11.7%, was 40GB/s
      p2p_warp_rate: 2.556GB/s           # +-29.6%, was 3.3GB/s
      staging_warp_rate: 3.333GB/s       # +-2.4%, was 3.5GB/s
      extra_load: 0.2066                 # +-44.9%, was 0.2
      extra_store: 0.1594                # +-38.8%, was 0.2
      nvlink_efficiency: 0.8002          # +-0.8%, was 0.8
      ll_efficiency: 0.8046              # +-4.7%, was 0.8
      ll128_efficiency: 0.8673           # +-7.3%, was 0.92
      multicast_efficiency: 0.6819       # +-1.1%, was 0.65
      ll:
        hop: 0.3237us                    # +-35.2%, was 0.35us
        slice: 0.4625us                  # +-26.9%, was 0.4us
        warp_rate: 0.9603GB/s            # +-20.2%, was 0.8GB/s
      ll128:
        hop: 0.8458us                    # +-40.7%, was 0.9us
        slice: 1.896us                   # +-21.7%, was 1us
        warp_rate: 1.778GB/s             # +-14.2%, was 1.6GB/s
      simple:
        hop: 1.224us                     # +-37.0%, was 1.2us
        slice: 3.04us                    # +-8.0%, was 2.5us
        warp_rate: 2.399GB/s             # +-7.6%, was 2.8GB/s
    blackwell:
      kernel_launch: 1.765us             # +-26.6%, was 2.5us
      launch_per_channel: 0.06079us      # +-27.4%, was 0.08us
      kernel_gap: 6.75us                 # +-7.7%, was 5us
      p2p_batch: 1.403us                 # +-37.0%, was 1.5us
      p2p_slice: 2.205us                 # +-26.6%, was 2.5us
      switch_hop: 5.804us                # +-35.3%, was 5us
      sm_rate: 41.57GB/s                 # +-1.7%, was 45GB/s
      p2p_warp_rate: 3.368GB/s           # +-20.8%, was 3.3GB/s
      staging_warp_rate: 2.584GB/s       # +-39.7%, was 3.5GB/s
      extra_load: 0.174                  # +-41.1%, was 0.2
      extra_store: 0.2761                # +-27.3%, was 0.2
      nvlink_efficiency: 0.7707          # +-1.6%, was 0.8
      multicast_efficiency: 0.5914       # +-5.4%, was 0.65
      ll:
        hop: 0.3093us                    # +-41.2%, was 0.35us
        slice: 0.7917us                  # +-18.6%, was 0.4us
        warp_rate: 0.7175GB/s            # +-11.6%, was 0.8GB/s
      ll128:
        hop: 0.9897us                    # +-45.0%, was 0.9us
        slice: 1.226us                   # +-43.4%, was 1us
        warp_rate: 1.094GB/s             # +-11.9%, was 1.6GB/s
      simple:
        hop: 1.15us                      # +-43.1%, was 1.2us
        slice: 3.209us                   # +-5.8%, was 2.5us
        warp_rate: 2.054GB/s             # +-5.6%, was 2.8GB/s
    rtx:
      kernel_launch: 4.657us             # +-27.7%, was 2.5us
      kernel_gap: 3.665us                # +-36.9%, was 5us
      p2p_warp_rate: 1.534GB/s           # +-33.4%, was 2GB/s
      ll:
        hop: 0.2994us                    # +-43.0%, was 0.35us
        slice: 0.3259us                  # +-42.2%, was 0.4us
      ll128:
        warp_rate: 1.158GB/s             # +-44.8%, was 1.2GB/s
      simple:
        slice: 2.696us                   # +-23.5%, was 2.5us
  channels:
    lockstep: 0.8112                     # +-2.1%, was 0.8
  pcie:
    hop: 0.3451us                        # +-42.1%, was 0.4us
    host_access: 0.4917us                # +-39.1%, was 0.6us
    channel_read_rate: 13.22GB/s         # +-7.5%, was 14GB/s
    channel_write_rate: 18.65GB/s        # +-44.8%, was 20GB/s
    root_complex_efficiency: 0.5733      # +-2.1%, was 0.6
  host:
    launch: 1.606us                      # +-28.3%, was 2us
    launch_per_message: 0.3228us         # +-9.6%, was 0.4us
    launch_per_connection: 1.255us       # +-23.2%, was 0.4us
    wait: 4.601us                        # +-44.9%, was 5us
    p2p_setup: 16.31us                   # +-23.3%, was 4us
    flag_check_rate: 8.724GB/s           # +-19.4%, was 10GB/s
  network:
    infiniband:
      latency: 3.443us                   # +-15.4%, was 3us
      completion: 1.925us                # +-44.9%, was 2us
      request: 0.9022us                  # +-26.8%, was 0.6us
      efficiency: 0.9698                 # +-1.3%, was 0.98
      flush: 1.932us                     # +-45.0%, was 2us
      message_gap: 0.08341us             # +-45.0%, was 0.1us
    roce:
      latency: 9.845us                   # +-13.0%, was 8us
      request: 1.077us                   # +-20.2%, was 0.6us
    efa:
      latency: 24.71us                   # +-8.0%, was 20us
      completion: 1.925us                # +-44.8%, was 2us
      request: 0.8479us                  # +-44.8%, was 1us
      rendezvous: 10.26us                # +-44.8%, was 15us
    slingshot:
      latency: 2.7us                   # +-25.2%, was 2.5us
      request: 1us                    # +-8.0%, was 1us
      efficiency: 0.9398                 # +-1.7%, was 0.96
      rendezvous: 7us
      rendezvous_request: 1us                # +-21.1%, was 7us
    tcp:
      latency: 62.44us                   # +-24.4%, was 50us
      request: 4.621us                   # +-15.9%, was 5us
      receive_rate: 1.865GB/s            # +-9.7%, was 2.5GB/s
      task: 3.113us                      # +-43.8%, was 3us
      wake_up: 7.095us                   # +-38.7%, was 8us
    tcpx:
      latency: 40.68us                   # +-16.9%, was 35us
      request: 4.813us                   # +-44.8%, was 5us
      receive_rate: 10.3GB/s             # +-8.9%, was 11.5GB/s
      task: 5.286us                      # +-44.5%, was 5us
    tcpxo:
      latency: 21.42us                   # +-10.6%, was 20us
      efficiency: 0.9299                 # +-1.7%, was 0.93
