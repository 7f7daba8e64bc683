"""Prints topologies/accuracy/ranges.yaml, given the output of predict.py and the JSON of the fit."""

import math
import statistics
import sys
from collections import defaultdict
from pathlib import Path

from error_table import BANDS, PLATFORMS, ErrorTable, band_of, draw_gains, draw_table, is_evidence
from misses import Miss, find_gain_misses, find_misses, read_points
from sweeps import LARGE, Point

VERDICT_MARGIN = 1.15
WIDEST_VERDICT = 2

HEADER = f"""\
# Where 80% of healthy runs lie, as measured over predicted time. Written by tools/dev/accuracy/refit.sh.
#
# The errors are those of the sweeps of docs/accuracy.md, each predicted by a fit that did not see its source:
# the firm ones, and for TCP and PCIe, which have few or none, the loose ones too.
# Each source weighs the same.
format: 1
# `sim check` adds the `margin` to a band as an independent error, and goes no further than `widest`.
verdicts: {{margin: {VERDICT_MARGIN}, widest: {WIDEST_VERDICT}}}"""


def slowdown_of(point: Point) -> float:
    return point.measured_us / float(point.result["time_us"])


def largest_sizes(sweep: list[Miss]) -> list[Point]:
    """Those on which `sim check` rests its verdict."""
    largest = max(miss.point.size for miss in sweep)
    least = max(largest / 9, LARGE if largest >= LARGE else 0)
    return [miss.point for miss in sweep if miss.point.size >= least]


def is_called_slow(points: list[Point], platform: str, table: ErrorTable) -> bool:
    def position(point: Point) -> float:
        high = math.hypot(table.bands[platform, band_of(point.size)][1], math.log(VERDICT_MARGIN))
        return math.log(slowdown_of(point)) / min(high, math.log(WIDEST_VERDICT))

    return statistics.median(map(position, points)) > 1


def print_platform(platform: str, misses: list[Miss], table: ErrorTable) -> None:
    sweeps = defaultdict(list)
    for miss in misses:
        if miss.platform == platform and is_evidence(miss):
            sweeps[miss.point.sweep.name].append(miss)
    judged = [largest_sizes(sweep) for sweep in sweeps.values()]
    slow = sum(is_called_slow(points, platform, table) for points in judged)
    worst = max((statistics.median(map(slowdown_of, points)) for points in judged), default=1)
    print(f"  {platform}:\n    sweeps: {len(judged)}\n    slow: {slow}\n    worst: {worst:.2f}\n    bands:")
    for start, name in BANDS.items():
        least, most = map(math.exp, table.bands[platform, start])
        print(f"      - {{from: {name}, least: {least:.3f}, most: {most:.3f}}}")


def print_ranges(misses: list[Miss]) -> None:
    table = draw_table(misses)
    print(HEADER)
    print("# Of a platform's `sweeps`, `slow` get that verdict, and the slowest takes `worst` times as long.")
    print("platforms:")
    for platform in PLATFORMS:
        print_platform(platform, misses, table)
    print("# For a result, both ends of its band are raised to this power.\nmechanisms:")
    for mechanism, power in table.mechanisms.items():
        print(f"  {mechanism}: {power:.2f}")
    print("# 80% of measured gains lie within this factor of the prediction, by what differs.\ngains:")
    for contrast, reach in draw_gains(find_gain_misses(misses)).items():
        print(f"  {contrast}: {math.exp(reach):.3f}")


if __name__ == "__main__":
    print_ranges(find_misses(read_points(Path(sys.argv[1])), Path(sys.argv[2])))
