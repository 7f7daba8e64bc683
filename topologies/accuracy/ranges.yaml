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
      - {from: 0B, least: 0.765, most: 1.221}
      - {from: 128KiB, least: 0.730, most: 1.264}
      - {from: 8MiB, least: 0.796, most: 1.185}
      - {from: 64MiB, least: 0.846, most: 1.133}
      - {from: 1GiB, least: 0.915, most: 1.068}
  rdma:
    sweeps: 99
    slow: 5
    worst: 1.88
    bands:
      - {from: 0B, least: 0.670, most: 1.475}
      - {from: 128KiB, least: 0.583, most: 1.688}
      - {from: 8MiB, least: 0.682, most: 1.450}
      - {from: 64MiB, least: 0.756, most: 1.312}
      - {from: 1GiB, least: 0.815, most: 1.219}
  tcpx:
    sweeps: 8
    slow: 1
    worst: 1.23
    bands:
      - {from: 0B, least: 0.721, most: 1.349}
      - {from: 128KiB, least: 0.741, most: 1.316}
      - {from: 8MiB, least: 0.781, most: 1.253}
      - {from: 64MiB, least: 0.834, most: 1.180}
      - {from: 1GiB, least: 0.891, most: 1.112}
  tcp:
    sweeps: 11
    slow: 2
    worst: 1.69
    bands:
      - {from: 0B, least: 0.630, most: 1.718}
      - {from: 128KiB, least: 0.636, most: 1.697}
      - {from: 8MiB, least: 0.678, most: 1.575}
      - {from: 64MiB, least: 0.662, most: 1.619}
      - {from: 1GiB, least: 0.689, most: 1.545}
  pcie:
    sweeps: 67
    slow: 17
    worst: 13.34
    bands:
      - {from: 0B, least: 0.465, most: 2.254}
      - {from: 128KiB, least: 0.496, most: 2.107}
      - {from: 8MiB, least: 0.514, most: 2.030}
      - {from: 64MiB, least: 0.656, most: 1.566}
      - {from: 1GiB, least: 0.648, most: 1.587}
# For a result, both ends of its band are raised to this power.
mechanisms:
  exchange: 1.06
  offload: 0.82
  ll: 0.96
  ll128: 1.00
  simple: 1.04
# 80% of measured gains lie within this factor of the prediction, by what differs.
gains:
  ranks: 1.246
  algorithm: 1.216
  other: 1.236
