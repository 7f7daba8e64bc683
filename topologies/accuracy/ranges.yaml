# How far healthy runs lie from the prediction, as measured over predicted time. `sim check` draws its
# expected ranges from this. Written by `tools/score_check.py ranges`.
#
# The sweeps are those of docs/accuracy.md and larger ones from the same sources: the firm ones, and for
# TCP and PCIe, which have few or none, the loose ones too. In each band of sizes every sweep weighs the
# same, but those whose largest sizes are over twice as slow as predicted are left out. The range runs between
# the quartiles, which a few odd clusters cannot move, and holds 1. Each end is then moved out by a factor of
# 1.15, for the other half of the sweeps and because the default costs were fitted to them.
#
# Of all the platform's `sweeps`, `slow` lie past the range at their largest sizes, by up to `worst`.
format: 1
platforms:
  nvlink:
    sweeps: 99
    slow: 1
    worst: 1.23
    bands:
      - {from: 0B, least: 0.80, most: 1.20}
      - {from: 128KiB, least: 0.86, most: 1.47}
      - {from: 64MiB, least: 0.85, most: 1.20}
      - {from: 1GiB, least: 0.84, most: 1.16}
  rdma:
    sweeps: 44
    slow: 6
    worst: 1.83
    bands:
      - {from: 0B, least: 0.84, most: 1.64}
      - {from: 128KiB, least: 0.85, most: 1.98}
      - {from: 64MiB, least: 0.87, most: 1.36}
      - {from: 1GiB, least: 0.86, most: 1.25}
  tcpx:
    sweeps: 8
    slow: 0
    worst: 1.20
    bands:
      - {from: 0B, least: 0.62, most: 1.16}
      - {from: 128KiB, least: 0.86, most: 1.45}
      - {from: 64MiB, least: 0.87, most: 1.27}
      - {from: 1GiB, least: 0.86, most: 1.28}
  tcp:
    sweeps: 8
    slow: 0
    worst: 1.81
    bands:
      - {from: 0B, least: 0.71, most: 1.38}
      - {from: 128KiB, least: 0.87, most: 1.92}
      - {from: 64MiB, least: 0.87, most: 2.00}
      - {from: 1GiB, least: 0.87, most: 2.08}
  pcie:
    sweeps: 34
    slow: 15
    worst: 15.05
    bands:
      - {from: 0B, least: 0.84, most: 1.98}
      - {from: 128KiB, least: 0.87, most: 1.81}
      - {from: 64MiB, least: 0.87, most: 1.38}
      - {from: 1GiB, least: 0.81, most: 1.30}
