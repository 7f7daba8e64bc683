"""Prints topologies/accuracy/ranges.yaml, for the program given."""

import math
import statistics
import sys

from checking import check
from sweeps import PUBLISHED, Json, in_parallel, load

MIB = 1 << 20
BANDS = {0: "0B", MIB // 8: "128KiB", 64 * MIB: "64MiB", 1024 * MIB: "1GiB"}
MARGIN = 1.15

RANGES_HEADER = f"""\
# How far healthy runs lie from the prediction, as measured over predicted time. `sim check` draws its
# expected ranges from this. Written by tools/dev/accuracy/refit.sh.
#
# The sweeps are those of docs/accuracy.md: the firm ones, and for
# TCP and PCIe, which have few or none, the loose ones too. In each band of sizes every sweep weighs the
# same, but those whose largest sizes are over twice as slow as predicted are left out. The range runs between
# the quartiles, which a few odd clusters cannot move, and holds 1. Each end is then moved out by a factor of
# {MARGIN}, for the other half of the sweeps and because the default costs were fitted to them.
#
# Of all the platform's `sweeps`, `slow` lie past the range at their largest sizes, by up to `worst`.
format: 1
platforms:"""


def percentile(sweeps: list[list[float]], share: float) -> float:
    weighted = sorted((ratio, 1 / len(sweep) / len(sweeps)) for sweep in sweeps for ratio in sweep)
    below = 0.0
    for ratio, weight in weighted:
        below += weight
        if below >= share:
            return ratio
    return weighted[-1][0]


def ratio_of(point: Json) -> float:
    return float(point["measured_us"] / point["predicted_us"])


def is_past(run: Json, bands: dict[int, tuple[float, float]]) -> bool:
    """Whether `sim check` would call a run slow with these ranges."""
    positions = [
        math.log(ratio_of(point), bands[max(start for start in bands if start <= point["size_bytes"])][1])
        for point in run["points"]
        if point["judged"]
    ]
    return statistics.median(positions) > 1


def print_ranges(sim: str) -> None:
    sweeps = load(PUBLISHED)
    runs = in_parallel(lambda sweep: check(sim, sweep.scenario, [sweep.points], "--verdict-only")[0], sweeps)
    print(RANGES_HEADER)
    for platform in ("nvlink", "rdma", "tcpx", "tcp", "pcie"):
        own = [
            run
            for sweep, run in zip(sweeps, runs, strict=True)
            if run["platform"] == platform and (sweep.grade == "firm" or platform not in ("nvlink", "rdma"))
        ]
        kept = [run["points"] for run in own if run["slowdown"] <= 2]
        bands = {}
        for start, end in zip(BANDS, [*list(BANDS)[1:], math.inf], strict=True):
            ratios = [[ratio_of(p) for p in points if start <= p["size_bytes"] < end] for points in kept]
            ratios = [sweep for sweep in ratios if sweep]
            bands[start] = (
                min(percentile(ratios, 0.25), 1) / MARGIN,
                max(percentile(ratios, 0.75), 1) * MARGIN,
            )
        slow = sum(is_past(run, bands) for run in own)
        print(f"  {platform}:\n    sweeps: {len(own)}\n    slow: {slow}")
        print(f"    worst: {max(run['slowdown'] for run in own):.2f}\n    bands:")
        for start, (least, most) in bands.items():
            print(f"      - {{from: {BANDS[start]}, least: {least:.2f}, most: {most:.2f}}}")


if __name__ == "__main__":
    print_ranges(sys.argv[1])
