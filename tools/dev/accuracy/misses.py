"""How far the published times and gains lie from predictions by a fit that did not see their source."""

import itertools
import json
import math
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from sweeps import PUBLISHED, ROOT, Json, Point, Sweep, load, points_of, shape

PAIRS = ROOT / "validate/measured/pairs.json"


@dataclass(frozen=True)
class Miss:
    point: Point
    platform: str
    mechanism: str
    error: float  # log(measured / predicted)

    @property
    def source(self) -> str:
        return self.point.sweep.source


@dataclass(frozen=True)
class GainMiss:
    source: str
    contrast: str  # as Contrast in sim/experiment/range/error_table.hpp
    error: float


def read_points(predictions: Path) -> list[Point]:
    return points_of(load(PUBLISHED), json.loads(predictions.read_text()))


def read_held_out(fit: Path) -> dict[tuple[str, int], float | None]:
    """By sweep and size."""
    rows = json.loads(fit.read_text())["points"]
    return {(row["name"], row["size_bytes"]): row["held_out_us"] for row in rows}


def find_misses(points: list[Point], fit: Path) -> list[Miss]:
    held_out = read_held_out(fit)
    misses = []
    for point in points:
        time = held_out.get((point.sweep.name, point.size)) if point.sweep.fit else point.result["time_us"]
        if time:
            platform, mechanism = point.result["range_basis"].split("/")
            misses.append(Miss(point, platform, mechanism, math.log(point.measured_us / time)))
    return misses


def apart_from_size_of_job(sweep: Sweep) -> str:
    scenario: Json = json.loads(json.dumps(sweep.scenario))
    del scenario["topology"]["nodes"]
    for key in ("nodes", "gpus_per_node", "gpus_per_thread"):
        scenario["job"].pop(key, None)
    return json.dumps([sweep.source, sweep.platform, scenario], sort_keys=True)


def find_pairs(sweeps: list[Sweep]) -> list[tuple[str, str]]:
    """Those that are listed, and the firm sweeps of a source that differ only in the size of the job."""
    pairs = [(pair["before"], pair["after"]) for pair in json.loads(PAIRS.read_text())["pairs"]]
    series = defaultdict(list)
    for sweep in sweeps:
        if sweep.grade == "firm":
            series[apart_from_size_of_job(sweep)].append(sweep)
    for members in series.values():
        pairs += [
            (a.name, b.name)
            for a, b in itertools.combinations(members, 2)
            if math.prod(shape(a.scenario)) != math.prod(shape(b.scenario))
        ]
    return pairs


def contrast_of(before: Point, after: Point) -> str:
    if math.prod(shape(before.sweep.scenario)) != math.prod(shape(after.sweep.scenario)):
        return "ranks"
    return "algorithm" if before.result["algorithm"] != after.result["algorithm"] else "other"


def find_gain_misses(misses: list[Miss]) -> list[GainMiss]:
    by_sweep: dict[str, dict[int, Miss]] = defaultdict(dict)
    for miss in misses:
        by_sweep[miss.point.sweep.name][miss.point.size] = miss
    sweeps = {miss.point.sweep.name: miss.point.sweep for miss in misses}
    return [
        GainMiss(before.source, contrast_of(before.point, after.point), before.error - after.error)
        for first, second in find_pairs(list(sweeps.values()))
        for size, before in by_sweep[first].items()
        if (after := by_sweep[second].get(size))
    ]
