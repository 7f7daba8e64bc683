# Where 80% of healthy runs lie, as measured over predicted time. Written by tools/dev/accuracy/refit.sh.
#
# The errors are those of the sweeps of docs/accuracy.md, each predicted by a fit that did not see its source:
# the firm ones, and for TCP and PCIe, which have few or none, the loose ones too.
# Each source weighs the same.
format: 1
# `sim check` adds the `margin` to a band as an independent error, and goes no further than `widest`.
verdicts: {margin: 1.15, widest: 2}
# Of a platform's `sweeps`, `slow` get that verdict, and the slowest takes `worst` times as long.
platforms:
  nvlink:
    sweeps: 123
    slow: 2
    worst: 1.22
    bands:
      - {from: 0B, least: 0.790, most: 1.218}
      - {from: 128KiB, least: 0.768, most: 1.247}
      - {from: 8MiB, least: 0.849, most: 1.146}
      - {from: 64MiB, least: 0.915, most: 1.077}
      - {from: 1GiB, least: 0.938, most: 1.055}
  rdma:
    sweeps: 99
    slow: 5
    worst: 1.88
    bands:
      - {from: 0B, least: 0.708, most: 1.476}
      - {from: 128KiB, least: 0.641, most: 1.650}
      - {from: 8MiB, least: 0.647, most: 1.634}
      - {from: 64MiB, least: 0.781, most: 1.322}
      - {from: 1GiB, least: 0.911, most: 1.110}
  tcpx:
    sweeps: 8
    slow: 1
    worst: 1.25
    bands:
      - {from: 0B, least: 0.688, most: 1.396}
      - {from: 128KiB, least: 0.725, most: 1.332}
      - {from: 8MiB, least: 0.769, most: 1.263}
      - {from: 64MiB, least: 0.837, most: 1.171}
      - {from: 1GiB, least: 0.916, most: 1.081}
  tcp:
    sweeps: 11
    slow: 3
    worst: 1.69
    bands:
      - {from: 0B, least: 0.680, most: 1.833}
      - {from: 128KiB, least: 0.680, most: 1.832}
      - {from: 8MiB, least: 0.693, most: 1.779}
      - {from: 64MiB, least: 0.740, most: 1.603}
      - {from: 1GiB, least: 0.794, most: 1.436}
  pcie:
    sweeps: 67
    slow: 15
    worst: 13.42
    bands:
      - {from: 0B, least: 0.698, most: 3.074}
      - {from: 128KiB, least: 0.720, most: 2.791}
      - {from: 8MiB, least: 0.725, most: 2.736}
      - {from: 64MiB, least: 0.827, most: 1.812}
      - {from: 1GiB, least: 0.841, most: 1.717}
# For a result, both ends of its band are raised to this power.
mechanisms:
  exchange: 1.01
  offload: 1.01
  ll: 1.00
  ll128: 1.02
  simple: 0.98
# 80% of measured gains lie within this factor of the prediction, by what differs.
gains:
  ranks: 1.243
  algorithm: 1.268
  other: 1.264
