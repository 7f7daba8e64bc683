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
    sweeps: 120
    slow: 2
    worst: 1.51
    bands:
      - {from: 0B, least: 0.808, most: 1.249}
      - {from: 128KiB, least: 0.714, most: 1.423}
      - {from: 8MiB, least: 0.839, most: 1.201}
      - {from: 64MiB, least: 0.920, most: 1.091}
      - {from: 1GiB, least: 0.936, most: 1.071}
  rdma:
    sweeps: 99
    slow: 13
    worst: 1.87
    bands:
      - {from: 0B, least: 0.727, most: 1.434}
      - {from: 128KiB, least: 0.604, most: 1.769}
      - {from: 8MiB, least: 0.651, most: 1.624}
      - {from: 64MiB, least: 0.782, most: 1.320}
      - {from: 1GiB, least: 0.870, most: 1.171}
  tcpx:
    sweeps: 8
    slow: 1
    worst: 1.24
    bands:
      - {from: 0B, least: 0.690, most: 1.366}
      - {from: 128KiB, least: 0.716, most: 1.324}
      - {from: 8MiB, least: 0.753, most: 1.270}
      - {from: 64MiB, least: 0.829, most: 1.170}
      - {from: 1GiB, least: 0.901, most: 1.092}
  tcp:
    sweeps: 11
    slow: 0
    worst: 1.70
    bands:
      - {from: 0B, least: 0.656, most: 1.952}
      - {from: 128KiB, least: 0.656, most: 1.952}
      - {from: 8MiB, least: 0.655, most: 1.956}
      - {from: 64MiB, least: 0.713, most: 1.710}
      - {from: 1GiB, least: 0.751, most: 1.574}
  pcie:
    sweeps: 67
    slow: 16
    worst: 14.01
    bands:
      - {from: 0B, least: 0.513, most: 2.376}
      - {from: 128KiB, least: 0.481, most: 2.583}
      - {from: 8MiB, least: 0.438, most: 2.921}
      - {from: 64MiB, least: 0.682, most: 1.644}
      - {from: 1GiB, least: 0.603, most: 1.927}
# For a result, both ends of its band are raised to this power.
mechanisms:
  exchange: 1.07
  offload: 0.82
  ll: 0.98
  ll128: 1.04
  simple: 0.98
# 80% of measured gains lie within this factor of the prediction, by what differs.
gains:
  ranks: 1.468
  algorithm: 1.525
  other: 1.881
