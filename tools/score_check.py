#!/usr/bin/env python3
"""Scores `sim check`, and makes the table of its expected ranges.

tools/score_check.py verdicts build/bin/sim SWEEPS   healthy sweeps, and the same at 1.5 times the time
tools/score_check.py causes build/bin/sim            faults planted in simulated runs
tools/score_check.py ranges build/bin/sim SWEEPS     prints topologies/accuracy/ranges.yaml

SWEEPS is a folder of JSON files, each with `id`, `grade`, `scenario` and `points` ([bytes, microseconds]).
"""

import argparse
import json
import math
import random
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from os import cpu_count
from pathlib import Path
from typing import Any, TypeVar

Json = dict[str, Any]
Points = list[tuple[int, float]]
Item = TypeVar("Item")
Result = TypeVar("Result")

MIB = 1 << 20
BANDS = {0: "0B", MIB // 8: "128KiB", 64 * MIB: "64MiB", 1024 * MIB: "1GiB"}
MARGIN = 1.15
WITH_BLOCKS = ("all_gather", "reduce_scatter", "alltoall", "gather", "scatter")

RANGES_HEADER = f"""\
# How far healthy runs lie from the prediction, as measured over predicted time. `sim check` draws its
# expected ranges from this. Written by `tools/score_check.py ranges`.
#
# The sweeps are those of docs/accuracy.md and larger ones from the same sources: the firm ones, and for
# TCP and PCIe, which have few or none, the loose ones too. In each band of sizes every sweep weighs the
# same, but those whose largest sizes are over twice as slow as predicted are left out. The range runs between
# the quartiles, which a few odd clusters cannot move, and holds 1. Each end is then moved out by a factor of
# {MARGIN}, for the other half of the sweeps and because the default costs were fitted to them.
#
# Of all the platform's `sweeps`, `slow` lie past the range at their largest sizes, by up to `worst`.
format: 1
platforms:"""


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


def log_of(scenario: Json, points: Points) -> str:
    """What nccl-tests would have printed."""
    collective, job = scenario["collective"], scenario["job"]
    ranks = job.get("nodes", scenario["topology"]["nodes"]) * job["gpus_per_node"]
    share = (ranks - 1) / ranks
    factor = 2 * share if collective == "all_reduce" else share if collective in WITH_BLOCKS else 1
    dtype = scenario.get("dtype", "float")
    element = {"half": 2, "bfloat16": 2, "int8": 1, "double": 8}.get(dtype, 4)
    lines = [f"# Collective test starting: {collective}_perf"]
    lines += [f"# Rank {rank} Group 0 Pid 1 on node{rank // job['gpus_per_node']}" for rank in range(ranks)]
    for size, time in points:
        count = size // element // (ranks if collective in WITH_BLOCKS else 1)
        algbw = size / time / 1e3
        lines.append(f"{size} {count} {dtype} sum 0 {time:.2f} {algbw:.2f} {algbw * factor:.2f} 0")
    return "\n".join(lines) + "\n"


def check(sim: str, scenario: Json, sweeps: list[Points], *flags: str) -> list[Json]:
    log = "".join(log_of(scenario, points) for points in sweeps)
    runs: list[Json] = call(sim, ["check", "-", *flags, "--scenario"], scenario, log)["runs"]
    return runs


def load_sweeps(folder: Path, *grades: str) -> list[Json]:
    sweeps = [json.loads(path.read_text()) for path in sorted(folder.glob("*.json"))]
    return [sweep for sweep in sweeps if sweep["grade"] in grades]


def score_verdicts(arguments: argparse.Namespace) -> bool:
    def judge(sweep: Json) -> list[Json]:
        # Smaller sizes take time and have no say in the verdict.
        largest = max(size for size, _ in sweep["points"])
        points = [(size, time) for size, time in sweep["points"] if 16 * size > largest]
        slowed = [(size, 1.5 * time) for size, time in points]
        return check(arguments.sim, sweep["scenario"], [points, slowed], "--verdict-only")

    sweeps = load_sweeps(arguments.sweeps, "firm")
    alarms = caught = 0
    for sweep, (healthy, slowed) in zip(sweeps, in_parallel(judge, sweeps), strict=True):
        alarms += healthy["verdict"] == "slow"
        caught += slowed["verdict"] == "slow"
        if healthy["verdict"] != "normal" or slowed["verdict"] != "slow":
            print(f"{sweep['id']}: {healthy['slowdown']:.2f}, {healthy['verdict']}, then {slowed['verdict']}")
    print(f"of {len(sweeps)} firm sweeps, {alarms} are called slow; at 1.5 times the time, {caught} are")
    return bool(sweeps) and alarms <= 0.1 * len(sweeps) and caught >= 0.9 * len(sweeps)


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


def print_ranges(arguments: argparse.Namespace) -> bool:
    sweeps = load_sweeps(arguments.sweeps, "firm", "loose")
    runs = in_parallel(
        lambda sweep: check(arguments.sim, sweep["scenario"], [sweep["points"]], "--verdict-only")[0], sweeps
    )
    print(RANGES_HEADER)
    for platform in ("nvlink", "rdma", "tcpx", "tcp", "pcie"):
        own = [
            run
            for sweep, run in zip(sweeps, runs, strict=True)
            if run["platform"] == platform
            and (sweep["grade"] == "firm" or platform not in ("nvlink", "rdma"))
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
    return True


def plant(cause: str, draw: random.Random, fixed_nodes: int | None) -> tuple[Json, dict[str, Any]]:
    """A healthy scenario, and the keys that give it the fault. Many are forms that `check` does not try."""
    inside = cause in ("peer-to-peer off", "NVLS off", "too few channels", "one slow link")
    nodes = draw.choice([1, 1, 2] if inside else [4] if cause == "oversubscription" else [2, 2, 3, 4])
    if fixed_nodes and cause != "NVLS off":  # which costs nothing on many
        nodes = fixed_nodes
    preset = draw.choice(["hgx-h100", "hgx-b200"] if cause == "NVLS off" else ["hgx-h100", "hgx-a100"])
    collective = draw.choice(["all_reduce", "all_reduce", "all_gather", "reduce_scatter", "alltoall"])
    scenario: Json = {
        "topology": {"preset": preset, "nodes": nodes},
        "job": {"gpus_per_node": 8},
        "collective": "all_reduce" if cause == "NVLS off" else collective,
    }
    node, part, speed = draw.randrange(nodes), draw.randrange(8), f"{draw.randint(10, 60)}%"
    channels = draw.choice([1, 2, 4, 5, 8])
    if cause == "untuned sockets":
        scenario["topology"]["network"] = {"kind": "tcp", "nics_per_node": 1, "speed": "200Gb/s"}
        scenario["nccl"] = {"env": {"NCCL_SOCKET_NTHREADS": 4, "NCCL_NSOCKS_PERTHREAD": 2}}
    forms: dict[str, list[dict[str, Any]]] = {
        "GPUDirect off": [{"topology.network.gdr": False}, {"faults": [{"node": node, "gdr": False}]}],
        "TCP in place of RDMA": [
            {"nccl.env.NCCL_IB_DISABLE": 1},
            {
                "topology.network": {
                    "kind": "tcp",
                    "nics_per_node": 1,
                    "speed": draw.choice(["25Gb/s", "100Gb/s"]),
                }
            },
        ],
        "NICs unused": [
            {"topology.network.nics_per_node": draw.choice([1, 2, 4])},
            {
                "nccl.env.NCCL_IB_HCA": ",".join(
                    f"net{nic}" for nic in draw.sample(range(8), draw.choice([1, 2, 4]))
                )
            },
        ],
        "one slow link": [
            {"faults": [{"node": node, **link, "speed": speed}]}
            for link in (
                [{"nvlink": f"gpu{part}"}]
                if nodes == 1
                else [{"cable": f"net{part}"}, {"pcie": f"net{part}"}]
            )
        ],
        "peer-to-peer off": [{"topology.p2p": False}, {"nccl.env.NCCL_P2P_DISABLE": 1}],
        "NVLS off": [{"nccl.env.NCCL_NVLS_ENABLE": 0}],
        "too few channels": [{"nccl.env.NCCL_MAX_NCHANNELS": channels}, {"nccl.env.NCCL_MAX_CTAS": channels}],
        "oversubscription": [
            {
                "topology.fabric": {
                    "nodes_per_leaf": 2,
                    "wiring": "top_of_rack",
                    "oversubscription": draw.choice([2, 4, 8]),
                },
                "job.placement": draw.choice(["packed", "scattered"]),
            }
        ],
        "untuned sockets": [
            {"nccl.env": {}},
            {"nccl.env": {"NCCL_SOCKET_NTHREADS": 1, "NCCL_NSOCKS_PERTHREAD": 1}},
        ],
    }
    return scenario, draw.choice(forms[cause])


CAUSES = (
    "GPUDirect off",
    "TCP in place of RDMA",
    "NICs unused",
    "one slow link",
    "peer-to-peer off",
    "NVLS off",
    "too few channels",
    "oversubscription",
    "untuned sockets",
)


def score_causes(arguments: argparse.Namespace) -> bool:
    def simulate(scenario: Json, fault: dict[str, Any], sizes: list[int]) -> list[float]:
        flags = [word for key, value in fault.items() for word in ("--set", f"{key}={json.dumps(value)}")]
        results = call(arguments.sim, ["run", *flags], {**scenario, "sizes": sizes})
        return [result["time_us"] for result in results["results"]]

    def trial(number: int) -> tuple[str, list[Json]]:
        draw = random.Random(f"{arguments.seed} {number}")
        cause = CAUSES[number % len(CAUSES)]
        while True:  # until the fault costs something
            scenario, fault = plant(cause, draw, arguments.nodes)
            sizes = [3 * 512 << shift for shift in range(0, 22 + draw.choice([0, 1]))]
            if simulate(scenario, fault, sizes[-1:])[0] > 1.25 * simulate(scenario, {}, sizes[-1:])[0]:
                break
        bias = draw.gauss(0, 0.02)
        times = [time * math.exp(bias + draw.gauss(0, 0.05)) for time in simulate(scenario, fault, sizes)]
        causes: list[Json] = check(arguments.sim, scenario, [list(zip(sizes, times, strict=True))])[0][
            "causes"
        ]
        if cause not in [found["cause"] for found in causes[:2]]:
            listed = [f"{found['place']}. {found['cause']}" for found in causes] or "nothing"
            print(f"missed {json.dumps(fault)} in {json.dumps(scenario)}: listed {listed}")
        return cause, causes

    trials = in_parallel(trial, range(arguments.each * len(CAUSES)))
    first, first_two = (
        sum(cause in [found["cause"] for found in causes[:count]] for cause, causes in trials)
        for count in (1, 2)
    )
    ties = [sum(found["place"] == 1 for found in causes) for _, causes in trials if causes]
    print(f"of {len(trials)} planted faults, {first} are listed first and {first_two} first or second")
    print(f"the first place is tied in {sum(tie > 1 for tie in ties)}, among {max(ties)} causes at most")
    return first_two >= 0.9 * len(trials)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = parser.add_subparsers(required=True)
    for name, work in (("verdicts", score_verdicts), ("causes", score_causes), ("ranges", print_ranges)):
        command = commands.add_parser(name)
        command.set_defaults(work=work)
        command.add_argument("sim")
        if name == "causes":
            command.add_argument("--each", type=int, default=4, help="faults of each cause")
            command.add_argument("--nodes", type=int, help="in place of 1 to 4")
            command.add_argument("--seed", type=int, default=1)
        else:
            command.add_argument("sweeps", type=Path)
    arguments = parser.parse_args()
    if not arguments.work(arguments):
        sys.exit("falls short of the target")


if __name__ == "__main__":
    main()
