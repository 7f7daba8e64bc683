# The default costs that published sweeps determine, written by tools/dev/accuracy/refit.sh. docs/accuracy.md gives the error.
# Each +- is one standard deviation, and "was" is the value in estimates.yaml.
format: 2
costs:
  gpu:
    volta:
      kernel_gap: 10.87us                # +-26.3%, was 8us
      sm_rate: 23.87GB/s                 # +-42.7%, was 22GB/s
      extra_store: 0.2119                # +-44.3%, was 0.2
      nvlink_efficiency: 0.9029          # +-4.5%, was 0.85
      ll:
        slice: 0.4446us                  # +-40.0%, was 0.4us
        warp_rate: 0.5364GB/s            # +-41.6%, was 0.5GB/s
      ll128:
        hop: 0.8501us                    # +-44.4%, was 0.9us
        slice: 0.9127us                  # +-44.2%, was 1us
        warp_rate: 0.6981GB/s            # +-10.4%, was 0.9GB/s
      simple:
        hop: 1.147us                     # +-42.1%, was 1.2us
        slice: 2.314us                   # +-30.5%, was 2.5us
    ampere:
      kernel_launch: 2.177us             # +-20.5%, was 2.5us
      launch_per_channel: 0.2898us       # +-7.1%, was 0.08us
      kernel_gap: 7.31us                 # +-6.8%, was 8us
      p2p_batch: 3.626us                 # +-23.6%, was 1.5us
      p2p_slice: 4.913us                 # +-9.5%, was 2.5us
      sm_rate: 25.74GB/s                 # +-7.5%, was 22GB/s
      p2p_warp_rate: 1.211GB/s           # +-3.4%, was 1.8GB/s
      extra_load: 0.1771                 # +-34.1%, was 0.2
      extra_store: 0.1721                # +-37.7%, was 0.2
      nvlink_efficiency: 0.7791          # +-0.8%, was 0.8
      ll_efficiency: 0.7087              # +-7.6%, was 0.8
      ll128_efficiency: 0.7279           # +-5.6%, was 0.92
      ll:
        hop: 0.3667us                    # +-36.6%, was 0.35us
        slice: 0.4955us                  # +-29.5%, was 0.4us
        warp_rate: 0.5845GB/s            # +-20.8%, was 0.5GB/s
      ll128:
        hop: 1.619us                     # +-33.0%, was 0.9us
        slice: 1.901us                   # +-34.5%, was 1us
        warp_rate: 1.347GB/s             # +-29.2%, was 1.2GB/s
      simple:
        hop: 0.784us                     # +-43.4%, was 1.2us
        slice: 5.528us                   # +-8.5%, was 2.5us
        warp_rate: 1.028GB/s             # +-5.5%, was 1.6GB/s
    hopper:
      kernel_launch: 3.461us             # +-13.3%, was 2.5us
      launch_per_channel: 0.07594us      # +-20.0%, was 0.08us
      kernel_gap: 3.761us                # +-12.9%, was 5us
      p2p_batch: 1.378us                 # +-43.1%, was 1.5us
      p2p_slice: 1.824us                 # +-32.7%, was 2.5us
      empty_slice: 0.2554us              # +-41.4%, was 0.3us
      switch_hop: 5.56us                 # +-28.5%, was 5us
      sm_rate: 49.44GB/s                 # +-15.5%, was 40GB/s
      p2p_warp_rate: 2.628GB/s           # +-26.7%, was 3.3GB/s
      staging_warp_rate: 3.34GB/s        # +-2.5%, was 3.5GB/s
      extra_load: 0.2294                 # +-37.9%, was 0.2
      extra_store: 0.1812                # +-30.9%, was 0.2
      nvlink_efficiency: 0.8003          # +-0.7%, was 0.8
      ll_efficiency: 0.8102              # +-4.7%, was 0.8
      ll128_efficiency: 0.8485           # +-6.8%, was 0.92
      multicast_efficiency: 0.691        # +-1.0%, was 0.65
      ll:
        hop: 0.316us                     # +-37.0%, was 0.35us
        slice: 0.4622us                  # +-27.1%, was 0.4us
        warp_rate: 0.9182GB/s            # +-19.0%, was 0.8GB/s
      ll128:
        hop: 0.8215us                    # +-40.2%, was 0.9us
        slice: 2.319us                   # +-18.7%, was 1us
        warp_rate: 1.898GB/s             # +-13.1%, was 1.6GB/s
      simple:
        hop: 1.119us                     # +-38.7%, was 1.2us
        slice: 3.337us                   # +-7.5%, was 2.5us
        warp_rate: 2.348GB/s             # +-6.1%, was 2.8GB/s
    blackwell:
      kernel_launch: 1.897us             # +-26.3%, was 2.5us
      launch_per_channel: 0.06429us      # +-25.4%, was 0.08us
      kernel_gap: 6.67us                 # +-7.6%, was 5us
      p2p_batch: 1.363us                 # +-35.6%, was 1.5us
      p2p_slice: 2.263us                 # +-18.8%, was 2.5us
      switch_hop: 6.518us                # +-30.2%, was 5us
      sm_rate: 43.6GB/s                  # +-2.1%, was 45GB/s
      p2p_warp_rate: 3.234GB/s           # +-14.5%, was 3.3GB/s
      staging_warp_rate: 2.857GB/s       # +-2.5%, was 3.5GB/s
      extra_load: 0.1462                 # +-35.5%, was 0.2
      extra_store: 0.238                 # +-34.9%, was 0.2
      nvlink_efficiency: 0.7898          # +-1.3%, was 0.8
      multicast_efficiency: 0.5887       # +-8.9%, was 0.65
      ll:
        hop: 0.3051us                    # +-41.7%, was 0.35us
        slice: 0.8059us                  # +-18.5%, was 0.4us
        warp_rate: 0.7098GB/s            # +-10.8%, was 0.8GB/s
      ll128:
        hop: 0.9561us                    # +-44.8%, was 0.9us
        slice: 1.204us                   # +-43.9%, was 1us
        warp_rate: 1.079GB/s             # +-11.2%, was 1.6GB/s
      simple:
        hop: 1.159us                     # +-23.1%, was 1.2us
        slice: 3.612us                   # +-6.7%, was 2.5us
        warp_rate: 2.104GB/s             # +-5.6%, was 2.8GB/s
    rtx:
      kernel_launch: 3.765us             # +-35.8%, was 2.5us
      kernel_gap: 3.853us                # +-36.0%, was 5us
      p2p_warp_rate: 1.699GB/s           # +-35.8%, was 2GB/s
      ll:
        hop: 0.297us                     # +-43.0%, was 0.35us
        slice: 0.326us                   # +-42.0%, was 0.4us
      ll128:
        warp_rate: 1.168GB/s             # +-44.8%, was 1.2GB/s
      simple:
        slice: 2.739us                   # +-24.1%, was 2.5us
  pcie:
    hop: 0.3423us                        # +-42.3%, was 0.4us
    host_access: 0.4838us                # +-39.5%, was 0.6us
    channel_read_rate: 13.1GB/s          # +-7.2%, was 14GB/s
    root_complex_efficiency: 0.5741      # +-2.1%, was 0.6
  host:
    launch: 1.387us                      # +-31.4%, was 2us
    launch_per_message: 0.3243us         # +-9.1%, was 0.4us
    launch_per_connection: 1.241us       # +-24.0%, was 0.4us
    wait: 4.747us                        # +-45.0%, was 5us
    p2p_setup: 18.36us                   # +-18.2%, was 4us
    flag_check_rate: 9.947GB/s           # +-21.6%, was 10GB/s
  network:
    infiniband:
      latency: 3.925us                   # +-12.1%, was 3us
      completion: 2.229us                # +-42.1%, was 2us
      efficiency: 0.9786                 # +-1.4%, was 0.98
      message_gap: 0.08069us             # +-42.9%, was 0.1us
    roce:
      latency: 10.47us                   # +-10.7%, was 8us
    efa:
      latency: 25.31us                   # +-8.2%, was 20us
      request: 0.6027us                  # +-35.5%, was 1us
      rendezvous: 10.45us                # +-40.1%, was 15us
      rendezvous_request: 1.683us        # +-41.5%, was 2us
    slingshot:
      latency: 2.631us                   # +-23.6%, was 2.5us
      request: 1.297us                   # +-33.6%, was 1us
      efficiency: 0.9511                 # +-1.8%, was 0.96
      rendezvous: 5.663us                # +-28.2%, was 5us
      rendezvous_request: 2.273us        # +-24.1%, was 2us
    tcp:
      latency: 62.67us                   # +-24.6%, was 50us
      request: 4.624us                   # +-15.9%, was 5us
      receive_rate: 1.87GB/s             # +-9.8%, was 2.5GB/s
      task: 3.126us                      # +-43.7%, was 3us
      wake_up: 7.195us                   # +-37.6%, was 8us
    tcpx:
      latency: 40.54us                   # +-17.3%, was 35us
      receive_rate: 10.26GB/s            # +-8.5%, was 11.5GB/s
    tcpxo:
      latency: 20.83us                   # +-16.6%, was 20us
      request: 1.118us                   # +-43.4%, was 1us
      efficiency: 0.9279                 # +-1.7%, was 0.93
