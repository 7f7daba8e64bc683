# A cost profile from `sim calibrate`. Use it with --calibration, or as a scenario's `calibration`.
# Each +- is one standard deviation. The costs that are not here keep their built-in values.
format: 1
hardware:
  - {gpu: h100, network: tcp, loopback: true, executor: threads}
fit:
  method: robust least squares on relative error, held near the starting costs
  topologies: [h100-loopback]
  measured:
    - {file: measured.json, cpu: AMD EPYC, cores: 2}
  median_error:
    all: {points: 6, before: 53.3%, after: 8.3%}
    held_out_sizes: {points: 6, before: 53.3%, after: 10.4%}
costs:
  network:
    tcp:
      request: 7.344us                   # +-59.6%, was 5.66us
      send_rate: 12.97GB/s               # +-59.9%, was 11.6GB/s
      receive_rate: 2.284GB/s            # +-27.2%, was 4.9GB/s
      sibling: 1                         # +-46.9%, was 1
