# Two small nodes, with a value of every type.
format: 1
topology:
  preset: hgx-h100
  nodes: 2
  p2p: true
  network:
    kind: roce
    nics_per_node: 4
    speed: 200Gb/s
    rtt: 7.5us
job:
  gpus_per_node: 2
  iterations: 10
nccl:
  version: "2.20"
  env:
    NCCL_ALGO: Ring
    NCCL_MAX_NCHANNELS: 2
collective:
  - all_reduce
  - broadcast
dtype: half
op: max
root: 1
sizes: {min: 1KiB, max: 16KiB, factor: 16}
