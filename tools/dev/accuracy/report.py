"""Rewrites the tables of docs/accuracy.md, given the output of predict.py and the JSON of the fit."""

import json
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

import formula
from misses import find_misses, read_held_out, read_points
from range_scores import score_ranges
from sweeps import LARGE, ROOT, SMALL, Point, median_and_p90, shape

PAGE = ROOT / "docs/accuracy.md"
FAR_OFF = 0.3
BANDS: dict[str, Callable[[int], bool]] = {
    "up to 64 KiB": lambda size: size <= SMALL,
    "64 KiB to 64 MiB": lambda size: SMALL < size < LARGE,
    "from 64 MiB": lambda size: size >= LARGE,
}

Predictor = Callable[[Point], float | None]
Groups = dict[str, list[Point]]


def table(heading: list[str], rows: Iterable[list[str]]) -> str:
    lines = ["| " + " | ".join(row) + " |" for row in [heading, *rows]]
    return "\n".join([lines[0], "|---" * len(heading) + "|", *lines[1:]])


def cell(points: list[Point], predictor: Predictor) -> str:
    errors = [point.error(time) for point in points if (time := predictor(point))]
    return "{:.1f} / {:.0f}".format(*median_and_p90(errors)) if errors else "-"


def group(points: list[Point], key: Callable[[Point], str]) -> Groups:
    groups = defaultdict(list)
    for point in points:
        groups[key(point)].append(point)
    return dict(sorted(groups.items(), key=lambda item: -len(item[1])))


def compare(title: str, groups: Groups, predictors: dict[str, Predictor]) -> str:
    rows = (
        [name, str(len(points)), *(cell(points, predictor) for predictor in predictors.values())]
        for name, points in groups.items()
    )
    return table([title, "Points", *predictors], rows)


def platform_of(point: Point) -> str:
    topology = point.sweep.scenario["topology"]
    machine = f"`{topology['preset']}`" if "preset" in topology else "No preset"
    if shape(point.sweep.scenario)[0] == 1:
        return f"{machine}, one node"
    return f"{machine}, {topology.get('network', {}).get('kind', 'NVLink')}"


def worst_cases(points: list[Point]) -> str:
    """The points that are far off, each under the first case that covers it."""
    cases = json.loads((Path(__file__).parent / "causes.json").read_text())

    def case_of(point: Point) -> str:
        return str(next(case["case"] for case in cases if re.search(case["sweeps"], point.sweep.name)))

    causes = {case["case"]: case["cause"] for case in cases}
    rows = []
    for name, far in group([point for point in points if point.error() > FAR_OFF], case_of).items():
        ratios = [point.result["time_us"] / point.measured_us for point in far]
        rows.append([name, str(len(far)), f"{min(ratios):.2f} to {max(ratios):.2f}", causes[name]])
    return table(["Case", "Points", "Predicted / measured", "Cause"], rows)


def simulated(point: Point) -> float:
    return float(point.result["time_us"])


def make_tables(points: list[Point], fit: Path) -> dict[str, str]:
    families = group(points, lambda point: point.sweep.family)
    firm = families["firm"]
    times = read_held_out(fit)
    held_out: dict[str, Predictor] = {
        "Source left out": lambda point: times.get((point.sweep.name, point.size))
    }
    predictors: dict[str, Predictor] = {
        "In the fit": simulated,
        **held_out,
        "NCCL's estimate": lambda point: point.result["nccl_estimate_us"],
        "Formula": formula.fit(points),
    }
    overall = {
        "Firm": firm,
        "Firm, one node": [point for point in firm if shape(point.sweep.scenario)[0] == 1],
        "Firm, several nodes": [point for point in firm if shape(point.sweep.scenario)[0] > 1],
        **{f"Firm, {band}": [point for point in firm if holds(point.size)] for band, holds in BANDS.items()},
        "Sockets, TCPX and TCPXO": families["sockets"],
        "Loose": families["loose"],
    }
    by_collective = group(firm, lambda point: point.sweep.scenario["collective"])
    return {
        "overall": compare("Runs", overall, predictors),
        "collectives": compare("Collective", by_collective, held_out),
        "platforms": compare("Platform", group(firm, platform_of), held_out),
        "worst": worst_cases(firm),
        "ranges": table(
            ["Runs", "Points", "In their range", "Median width"], score_ranges(find_misses(points, fit))
        ),
    }


def main() -> None:
    text = PAGE.read_text()
    for name, made in make_tables(read_points(Path(sys.argv[1])), Path(sys.argv[2])).items():
        before, marker, rest = text.partition(f"<!-- table: {name} -->\n")
        if not marker:
            raise SystemExit(f"{PAGE} has no place for the table '{name}'")
        text = before + marker + made + "\n" + re.sub(r"\A(\|.*\n)*", "", rest)
    PAGE.write_text(text)


if __name__ == "__main__":
    main()
