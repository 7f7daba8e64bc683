#!/usr/bin/env python3
"""Scores `sim calibrate`, for the program given: fits every other size of each cluster's all-reduce."""

import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from sweeps import PUBLISHED, Sweep, load, median_and_p90, predict

Errors = tuple[list[float], list[float]]  # before and after


def fit(sim: str, sweeps: list[Sweep], profile: Path) -> None:
    entries = [{"name": one.name, "scenario": one.scenario, "points": one.points[::2]} for one in sweeps]
    measured = profile.with_suffix(".json")
    measured.write_text(json.dumps({"sweeps": entries}))
    command = [sim, "calibrate", "--measured", str(measured), "--hold-out", "0", "-o", str(profile)]
    subprocess.run(command, check=True, capture_output=True)


def errors(sim: str, sweeps: list[Sweep], profile: Path) -> Errors:
    calibrated = [replace(one, scenario={**one.scenario, "calibration": str(profile)}) for one in sweeps]
    before, after = ([point.error() for point in predict(sim, some)] for some in (sweeps, calibrated))
    return before, after


def summarize(title: str, clusters: list[Errors]) -> None:
    print(f"{title}: {sum(len(before) for before, _ in clusters)} points of {len(clusters)} clusters")
    for column, label in enumerate(("before", "after")):
        median, p90 = median_and_p90(error for cluster in clusters for error in cluster[column])
        print(f"  {label}: median {median:.1f}%, 90th percentile {p90:.0f}%")
    medians = [(median_and_p90(before)[0], median_and_p90(after)[0]) for before, after in clusters]
    print(f"  {sum(after > before for before, after in medians)} clusters get worse", end="; ")
    print(f"the worst median after is {max(after for _, after in medians):.0f}%")


def main(sim: str) -> None:
    clusters = defaultdict(list)
    for sweep in load(PUBLISHED):
        if sweep.fit and sweep.grade == "firm":
            clusters[sweep.source, sweep.platform].append(sweep)
    other_sizes, other_collectives = [], []
    with tempfile.TemporaryDirectory() as folder:
        profile = Path(folder) / "profile.yaml"
        for sweeps in clusters.values():
            seen = [
                one for one in sweeps if one.scenario["collective"] == "all_reduce" and len(one.points) > 1
            ]
            if not seen:
                continue
            fit(sim, seen, profile)
            other_sizes.append(errors(sim, [replace(one, points=one.points[1::2]) for one in seen], profile))
            if others := [one for one in sweeps if one.scenario["collective"] != "all_reduce"]:
                other_collectives.append(errors(sim, others, profile))
    summarize("The other sizes", other_sizes)
    summarize("The other collectives", other_collectives)


if __name__ == "__main__":
    main(sys.argv[1])
