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
    worst: 1.30
    bands:
      - {from: 0B, least: 0.791, most: 1.246}
      - {from: 128KiB, least: 0.774, most: 1.272}
      - {from: 8MiB, least: 0.864, most: 1.147}
      - {from: 64MiB, least: 0.919, most: 1.082}
      - {from: 1GiB, least: 0.943, most: 1.057}
  rdma:
    sweeps: 99
    slow: 5
    worst: 1.88
    bands:
      - {from: 0B, least: 0.697, most: 1.496}
      - {from: 128KiB, least: 0.616, most: 1.718}
      - {from: 8MiB, least: 0.660, most: 1.590}
      - {from: 64MiB, least: 0.768, most: 1.343}
      - {from: 1GiB, least: 0.912, most: 1.109}
  tcpx:
    sweeps: 8
    slow: 1
    worst: 1.23
    bands:
      - {from: 0B, least: 0.707, most: 1.360}
      - {from: 128KiB, least: 0.721, most: 1.337}
      - {from: 8MiB, least: 0.768, most: 1.263}
      - {from: 64MiB, least: 0.834, most: 1.175}
      - {from: 1GiB, least: 0.910, most: 1.088}
  tcp:
    sweeps: 11
    slow: 2
    worst: 1.69
    bands:
      - {from: 0B, least: 0.628, most: 1.829}
      - {from: 128KiB, least: 0.635, most: 1.801}
      - {from: 8MiB, least: 0.666, most: 1.695}
      - {from: 64MiB, least: 0.673, most: 1.670}
      - {from: 1GiB, least: 0.763, most: 1.421}
  pcie:
    sweeps: 67
    slow: 16
    worst: 13.35
    bands:
      - {from: 0B, least: 0.651, most: 3.039}
      - {from: 128KiB, least: 0.680, most: 2.723}
      - {from: 8MiB, least: 0.692, most: 2.603}
      - {from: 64MiB, least: 0.803, most: 1.764}
      - {from: 1GiB, least: 0.829, most: 1.625}
# For a result, both ends of its band are raised to this power.
mechanisms:
  exchange: 1.02
  offload: 1.02
  ll: 0.99
  ll128: 0.98
  simple: 0.98
# 80% of measured gains lie within this factor of the prediction, by what differs.
gains:
  ranks: 1.243
  algorithm: 1.252
  other: 1.246
