# Fitted to a simulated log: a sample of the format, not of any hardware.
# A cost profile from `sim calibrate`. Use it with --calibration, or as a scenario's `calibration`.
# Each +- is one standard deviation. The costs that are not here keep their built-in values.
format: 1
hardware:
  - {gpu: h100, network: infiniband}
fit:
  method: robust least squares on relative error, held near the starting costs
  topologies: [hgx-h100]
  measured:
    - {file: all_reduce.log, gpu: NVIDIA H100 80GB HBM3}
  median_error:
    all: {points: 5, before: 12.0%, after: 0.1%}
costs:
  gpu:
    hopper:
      switch_hop: 9.06us                 # +-45.5%, was 7.78us
      staging_warp_rate: 3.993GB/s       # +-52.1%, was 3.75GB/s
      ll:
        slice: 0.7839us                  # +-42.4%, was 0.508us
        warp_rate: 0.9648GB/s            # +-46.0%, was 1GB/s
      ll128:
        slice: 2.422us                   # +-29.4%, was 2.14us
      simple:
        slice: 3.081us                   # +-51.4%, was 2.77us
  channels:
    lockstep: 0.8733                     # +-29.2%, was 0.844
  host:
    flag_check_rate: 6.908GB/s           # +-48.5%, was 6.73GB/s
  network:
    infiniband:
      latency: 6.611us                   # +-42.2%, was 3.66us
