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
    worst: 1.28
    bands:
      - {from: 0B, least: 0.795, most: 1.252}
      - {from: 128KiB, least: 0.775, most: 1.283}
      - {from: 8MiB, least: 0.848, most: 1.175}
      - {from: 64MiB, least: 0.917, most: 1.088}
      - {from: 1GiB, least: 0.942, most: 1.060}
  rdma:
    sweeps: 99
    slow: 5
    worst: 1.88
    bands:
      - {from: 0B, least: 0.728, most: 1.549}
      - {from: 128KiB, least: 0.653, most: 1.802}
      - {from: 8MiB, least: 0.699, most: 1.639}
      - {from: 64MiB, least: 0.821, most: 1.312}
      - {from: 1GiB, least: 0.915, most: 1.131}
  tcpx:
    sweeps: 8
    slow: 1
    worst: 1.25
    bands:
      - {from: 0B, least: 0.715, most: 1.389}
      - {from: 128KiB, least: 0.736, most: 1.350}
      - {from: 8MiB, least: 0.781, most: 1.273}
      - {from: 64MiB, least: 0.845, most: 1.179}
      - {from: 1GiB, least: 0.916, most: 1.090}
  tcp:
    sweeps: 11
    slow: 2
    worst: 1.69
    bands:
      - {from: 0B, least: 0.618, most: 1.843}
      - {from: 128KiB, least: 0.626, most: 1.816}
      - {from: 8MiB, least: 0.663, most: 1.687}
      - {from: 64MiB, least: 0.670, most: 1.664}
      - {from: 1GiB, least: 0.755, most: 1.430}
  pcie:
    sweeps: 67
    slow: 16
    worst: 13.27
    bands:
      - {from: 0B, least: 0.655, most: 2.986}
      - {from: 128KiB, least: 0.673, most: 2.786}
      - {from: 8MiB, least: 0.688, most: 2.632}
      - {from: 64MiB, least: 0.804, most: 1.754}
      - {from: 1GiB, least: 0.827, most: 1.631}
# For a result, both ends of its band are raised to this power.
mechanisms:
  exchange: 1.02
  offload: 0.99
  ll: 0.99
  ll128: 1.03
  simple: 0.99
# 80% of measured gains lie within this factor of the prediction, by what differs.
gains:
  ranks: 1.257
  algorithm: 1.254
  other: 1.243
