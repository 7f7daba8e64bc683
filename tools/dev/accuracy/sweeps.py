"""The measured sweeps that the project holds, and what `sim` predicts for them."""

import json
import math
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from os import cpu_count
from pathlib import Path
from typing import Any, TypeVar

Json = dict[str, Any]
Item = TypeVar("Item")
Result = TypeVar("Result")

ROOT = Path(__file__).resolve().parents[3]
PUBLISHED = sorted((ROOT / "validate/measured/published").glob("*.json"))
LOOPBACK = [ROOT / "validate/measured/loopback/h100.json"]
SMALL = 64 << 10
LARGE = 64 << 20
WITH_BLOCKS = ("all_gather", "reduce_scatter", "alltoall", "gather", "scatter")


@dataclass(frozen=True)
class Sweep:
    name: str
    source: str
    platform: str
    grade: str
    fit: bool
    scenario: Json
    points: list[tuple[int, float]]

    @property
    def family(self) -> str:
        """Sockets, whatever their grade; else the grade."""
        network = self.scenario["topology"].get("network", {}).get("kind", "")
        return "sockets" if network.startswith("tcp") else self.grade


@dataclass(frozen=True)
class Point:
    sweep: Sweep
    size: int
    measured_us: float
    result: Json  # of `sim run`
    plan: Json

    def error(self, predicted_us: float | None = None) -> float:
        return abs((predicted_us or float(self.result["time_us"])) / self.measured_us - 1)


def load(files: list[Path]) -> list[Sweep]:
    sweeps = []
    for path in files:
        document = json.loads(path.read_text())
        for entry in document["sweeps"]:
            points = [(size, time) for size, time in entry["points"]]
            labels = entry["name"], document["source"], entry["platform"], entry.get("grade", "own")
            sweeps.append(Sweep(*labels, entry.get("fit", True), entry["scenario"], points))
    return sweeps


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    with ThreadPoolExecutor(cpu_count()) as pool:
        return list(pool.map(work, items))


def call(sim: str, command: list[str], scenario: Json, log: str = "") -> Json:
    """Runs a command that ends where a scenario's path goes."""
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as file:
        json.dump(scenario, file)
        file.flush()
        arguments = [sim, *command, file.name, "--format", "json", "--jobs", "1"]
        done = subprocess.run(arguments, input=log, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 3):
        raise RuntimeError(f"{json.dumps(scenario)}: {done.stderr}")
    document: Json = json.loads(done.stdout)
    return document


def run_each(sim: str, sweeps: list[Sweep]) -> dict[str, Json]:
    """The documents of `sim run`, by the sweeps' names."""

    def run(sweep: Sweep) -> Json:
        return call(sim, ["run"], {**sweep.scenario, "sizes": [size for size, _ in sweep.points]})

    return dict(zip((sweep.name for sweep in sweeps), in_parallel(run, sweeps), strict=True))


def points_of(sweeps: list[Sweep], runs: dict[str, Json]) -> list[Point]:
    return [
        Point(sweep, size, time, result, runs[sweep.name]["plan"])
        for sweep in sweeps
        for (size, time), result in zip(sweep.points, runs[sweep.name]["results"], strict=True)
    ]


def predict(sim: str, sweeps: list[Sweep]) -> list[Point]:
    return points_of(sweeps, run_each(sim, sweeps))


def shape(scenario: Json) -> tuple[int, int]:
    """Nodes, and ranks on each."""
    job = scenario["job"]
    return job.get("nodes", scenario["topology"]["nodes"]), job["gpus_per_node"]


def bus_factor(collective: str, ranks: int) -> float:
    """nccl-tests' busbw over algbw."""
    share = (ranks - 1) / ranks
    return 2 * share if collective == "all_reduce" else share if collective in WITH_BLOCKS else 1


def median_and_p90(errors: Iterable[float]) -> tuple[float, float]:
    """In percent."""
    ordered = sorted(100 * error for error in errors)
    return statistics.median(ordered), ordered[math.ceil(0.9 * len(ordered)) - 1]
