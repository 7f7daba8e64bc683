# The default costs that published sweeps determine, written by tools/accuracy/refit.sh. docs/accuracy.md gives the error.
# Each +- is one standard deviation, and "was" is the value in estimates.yaml.
format: 1
costs:
  gpu:
    volta:
      kernel_gap: 11.08us                # +-26.1%, was 8us
      sm_rate: 23.46GB/s                 # +-42.3%, was 22GB/s
      extra_store: 0.2109                # +-44.3%, was 0.2
      nvlink_efficiency: 0.8645          # +-4.5%, was 0.85
      ll:
        slice: 0.4464us                  # +-40.1%, was 0.4us
        warp_rate: 0.5406GB/s            # +-41.8%, was 0.5GB/s
      ll128:
        hop: 0.8479us                    # +-44.5%, was 0.9us
        slice: 0.9089us                  # +-44.2%, was 1us
        warp_rate: 0.7059GB/s            # +-10.6%, was 0.9GB/s
      simple:
        hop: 1.143us                     # +-42.6%, was 1.2us
        slice: 2.468us                   # +-30.5%, was 2.5us
    ampere:
      kernel_launch: 2.166us             # +-20.8%, was 2.5us
      launch_per_channel: 0.2844us       # +-7.2%, was 0.08us
      kernel_gap: 7.356us                # +-6.7%, was 8us
      p2p_batch: 3.456us                 # +-25.1%, was 1.5us
      p2p_slice: 5.063us                 # +-11.0%, was 2.5us
      sm_rate: 22.22GB/s                 # +-8.3%, was 22GB/s
      p2p_warp_rate: 1.233GB/s           # +-3.7%, was 1.8GB/s
      extra_load: 0.2181                 # +-42.1%, was 0.2
      extra_store: 0.2029                # +-40.4%, was 0.2
      nvlink_efficiency: 0.7712          # +-0.8%, was 0.8
      ll_efficiency: 0.7123              # +-7.6%, was 0.8
      ll128_efficiency: 0.7956           # +-6.0%, was 0.92
      ll:
        hop: 0.4023us                    # +-35.0%, was 0.35us
        slice: 0.4582us                  # +-31.5%, was 0.4us
        warp_rate: 0.5977GB/s            # +-20.3%, was 0.5GB/s
      ll128:
        hop: 1.859us                     # +-31.7%, was 0.9us
        slice: 1.639us                   # +-35.9%, was 1us
        warp_rate: 1.634GB/s             # +-32.1%, was 1.2GB/s
      simple:
        hop: 0.9841us                    # +-41.7%, was 1.2us
        slice: 5.249us                   # +-7.8%, was 2.5us
        warp_rate: 1.073GB/s             # +-5.4%, was 1.6GB/s
    hopper:
      kernel_launch: 3.447us             # +-13.5%, was 2.5us
      launch_per_channel: 0.07548us      # +-20.2%, was 0.08us
      kernel_gap: 3.744us                # +-12.8%, was 5us
      p2p_batch: 1.35us                  # +-43.4%, was 1.5us
      p2p_slice: 1.962us                 # +-29.7%, was 2.5us
      empty_slice: 0.2563us              # +-41.5%, was 0.3us
      switch_hop: 5.743us                # +-29.0%, was 5us
      sm_rate: 43.81GB/s                 # +-41.7%, was 40GB/s
      p2p_warp_rate: 2.747GB/s           # +-16.2%, was 3.3GB/s
      staging_warp_rate: 3.313GB/s       # +-4.8%, was 3.5GB/s
      extra_load: 0.2188                 # +-44.9%, was 0.2
      extra_store: 0.1954                # +-44.5%, was 0.2
      nvlink_efficiency: 0.8015          # +-0.8%, was 0.8
      ll_efficiency: 0.8041              # +-4.6%, was 0.8
      ll128_efficiency: 0.8647           # +-7.3%, was 0.92
      multicast_efficiency: 0.681        # +-1.1%, was 0.65
      ll:
        hop: 0.3136us                    # +-37.0%, was 0.35us
        slice: 0.4733us                  # +-26.5%, was 0.4us
        warp_rate: 0.983GB/s             # +-20.6%, was 0.8GB/s
      ll128:
        hop: 0.8255us                    # +-40.0%, was 0.9us
        slice: 1.941us                   # +-22.1%, was 1us
        warp_rate: 1.828GB/s             # +-14.1%, was 1.6GB/s
      simple:
        hop: 1.22us                      # +-36.7%, was 1.2us
        slice: 3.098us                   # +-8.0%, was 2.5us
        warp_rate: 2.35GB/s              # +-7.9%, was 2.8GB/s
    blackwell:
      kernel_launch: 1.903us             # +-25.9%, was 2.5us
      launch_per_channel: 0.06325us      # +-25.4%, was 0.08us
      kernel_gap: 6.778us                # +-7.7%, was 5us
      p2p_batch: 1.414us                 # +-36.7%, was 1.5us
      p2p_slice: 2.148us                 # +-26.7%, was 2.5us
      switch_hop: 6.608us                # +-32.6%, was 5us
      sm_rate: 41.55GB/s                 # +-1.7%, was 45GB/s
      p2p_warp_rate: 3.35GB/s            # +-20.1%, was 3.3GB/s
      staging_warp_rate: 2.831GB/s       # +-2.3%, was 3.5GB/s
      extra_load: 0.1717                 # +-34.4%, was 0.2
      extra_store: 0.2269                # +-23.5%, was 0.2
      nvlink_efficiency: 0.7735          # +-1.6%, was 0.8
      multicast_efficiency: 0.5854       # +-9.1%, was 0.65
      ll:
        hop: 0.3152us                    # +-41.4%, was 0.35us
        slice: 0.783us                   # +-19.3%, was 0.4us
        warp_rate: 0.7075GB/s            # +-10.9%, was 0.8GB/s
      ll128:
        hop: 0.9637us                    # +-44.8%, was 0.9us
        slice: 1.207us                   # +-43.5%, was 1us
        warp_rate: 1.056GB/s             # +-11.5%, was 1.6GB/s
      simple:
        hop: 1.17us                      # +-43.0%, was 1.2us
        slice: 3.28us                    # +-6.1%, was 2.5us
        warp_rate: 2.018GB/s             # +-3.8%, was 2.8GB/s
    rtx:
      kernel_launch: 4.461us             # +-30.9%, was 2.5us
      kernel_gap: 3.796us                # +-36.1%, was 5us
      p2p_warp_rate: 1.64GB/s            # +-33.6%, was 2GB/s
      ll:
        hop: 0.2983us                    # +-43.0%, was 0.35us
        slice: 0.3244us                  # +-42.0%, was 0.4us
      ll128:
        warp_rate: 1.167GB/s             # +-44.8%, was 1.2GB/s
      simple:
        slice: 2.712us                   # +-24.4%, was 2.5us
  channels:
    lockstep: 0.8058                     # +-2.2%, was 0.8
  pcie:
    hop: 0.344us                         # +-42.3%, was 0.4us
    host_access: 0.4865us                # +-39.3%, was 0.6us
    channel_read_rate: 13.17GB/s         # +-7.1%, was 14GB/s
    channel_write_rate: 18.94GB/s        # +-44.4%, was 20GB/s
    root_complex_efficiency: 0.5734      # +-2.1%, was 0.6
  host:
    launch: 1.42us                       # +-30.8%, was 2us
    launch_per_message: 0.3244us         # +-9.5%, was 0.4us
    launch_per_connection: 1.237us       # +-23.7%, was 0.4us
    wait: 4.568us                        # +-45.0%, was 5us
    p2p_setup: 17.08us                   # +-21.7%, was 4us
    flag_check_rate: 9.099GB/s           # +-19.8%, was 10GB/s
  network:
    infiniband:
      latency: 3.432us                   # +-15.7%, was 3us
      efficiency: 0.972                  # +-1.3%, was 0.98
      message_gap: 0.08576us             # +-44.7%, was 0.1us
    roce:
      latency: 9.995us                   # +-11.9%, was 8us
    efa:
      latency: 24.86us                   # +-8.3%, was 20us
      completion: 1.95us                 # +-44.8%, was 2us
      request: 0.7576us                  # +-41.2%, was 1us
      rendezvous: 11.5us                 # +-42.4%, was 15us
      rendezvous_request: 1.343us        # +-18.2%, was 2us
    slingshot:
      latency: 2.75us                    # +-20.1%, was 2.5us
      request: 1.149us                   # +-30.6%, was 1us
      efficiency: 0.9463                 # +-1.7%, was 0.96
      rendezvous: 6.409us                # +-24.2%, was 5us
      rendezvous_request: 1.74us         # +-32.1%, was 2us
    tcp:
      latency: 62.31us                   # +-24.6%, was 50us
      request: 4.637us                   # +-16.0%, was 5us
      receive_rate: 1.869GB/s            # +-9.8%, was 2.5GB/s
      task: 3.125us                      # +-43.8%, was 3us
      wake_up: 7.094us                   # +-37.8%, was 8us
    tcpx:
      latency: 40.59us                   # +-17.8%, was 35us
      receive_rate: 10.26GB/s            # +-8.8%, was 11.5GB/s
    tcpxo:
      latency: 21.32us                   # +-10.2%, was 20us
      request: 1.121us                   # +-40.1%, was 1us
      efficiency: 0.93                   # +-1.7%, was 0.93
