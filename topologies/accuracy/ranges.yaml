# How far healthy runs lie from the prediction, as measured over predicted time. `sim check` draws its
# expected ranges from this. Written by tools/dev/accuracy/refit.sh.
#
# The sweeps are those of docs/accuracy.md: the firm ones, and for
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
    worst: 1.22
    bands:
      - {from: 0B, least: 0.82, most: 1.23}
      - {from: 128KiB, least: 0.83, most: 1.26}
      - {from: 64MiB, least: 0.85, most: 1.18}
      - {from: 1GiB, least: 0.85, most: 1.16}
  rdma:
    sweeps: 44
    slow: 5
    worst: 1.83
    bands:
      - {from: 0B, least: 0.80, most: 1.36}
      - {from: 128KiB, least: 0.79, most: 1.58}
      - {from: 64MiB, least: 0.85, most: 1.32}
      - {from: 1GiB, least: 0.86, most: 1.24}
  tcpx:
    sweeps: 8
    slow: 0
    worst: 1.24
    bands:
      - {from: 0B, least: 0.56, most: 1.17}
      - {from: 128KiB, least: 0.83, most: 1.41}
      - {from: 64MiB, least: 0.87, most: 1.30}
      - {from: 1GiB, least: 0.85, most: 1.28}
  tcp:
    sweeps: 8
    slow: 0
    worst: 1.69
    bands:
      - {from: 0B, least: 0.71, most: 1.32}
      - {from: 128KiB, least: 0.87, most: 1.95}
      - {from: 64MiB, least: 0.87, most: 1.91}
      - {from: 1GiB, least: 0.87, most: 1.74}
  pcie:
    sweeps: 34
    slow: 15
    worst: 14.01
    bands:
      - {from: 0B, least: 0.80, most: 1.98}
      - {from: 128KiB, least: 0.87, most: 1.60}
      - {from: 64MiB, least: 0.87, most: 1.33}
      - {from: 1GiB, least: 0.74, most: 1.24}
