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
    slow: 1
    worst: 1.22
    bands:
      - {from: 0B, least: 0.792, most: 1.227}
      - {from: 128KiB, least: 0.766, most: 1.264}
      - {from: 8MiB, least: 0.850, most: 1.153}
      - {from: 64MiB, least: 0.912, most: 1.084}
      - {from: 1GiB, least: 0.942, most: 1.054}
  rdma:
    sweeps: 99
    slow: 5
    worst: 1.88
    bands:
      - {from: 0B, least: 0.724, most: 1.501}
      - {from: 128KiB, least: 0.667, most: 1.665}
      - {from: 8MiB, least: 0.679, most: 1.629}
      - {from: 64MiB, least: 0.772, most: 1.385}
      - {from: 1GiB, least: 0.906, most: 1.132}
  tcpx:
    sweeps: 8
    slow: 1
    worst: 1.25
    bands:
      - {from: 0B, least: 0.675, most: 1.357}
      - {from: 128KiB, least: 0.715, most: 1.297}
      - {from: 8MiB, least: 0.760, most: 1.237}
      - {from: 64MiB, least: 0.823, most: 1.163}
      - {from: 1GiB, least: 0.906, most: 1.080}
  tcp:
    sweeps: 11
    slow: 0
    worst: 1.69
    bands:
      - {from: 0B, least: 0.658, most: 1.925}
      - {from: 128KiB, least: 0.665, most: 1.896}
      - {from: 8MiB, least: 0.675, most: 1.848}
      - {from: 64MiB, least: 0.715, most: 1.692}
      - {from: 1GiB, least: 0.782, most: 1.468}
  pcie:
    sweeps: 67
    slow: 15
    worst: 13.48
    bands:
      - {from: 0B, least: 0.709, most: 3.024}
      - {from: 128KiB, least: 0.724, most: 2.827}
      - {from: 8MiB, least: 0.730, most: 2.763}
      - {from: 64MiB, least: 0.830, most: 1.826}
      - {from: 1GiB, least: 0.843, most: 1.733}
# For a result, both ends of its band are raised to this power.
mechanisms:
  exchange: 1.02
  offload: 1.01
  ll: 0.99
  ll128: 1.03
  simple: 0.98
# 80% of measured gains lie within this factor of the prediction, by what differs.
gains:
  ranks: 1.248
  algorithm: 1.276
  other: 1.268
