#!/usr/bin/env python3
"""Scores `sim check`.

score_check.py verdicts build/bin/sim   healthy sweeps, and the same slowed in whole or in part
score_check.py bare build/bin/sim       healthy sweeps, with only the GPU's name
score_check.py causes build/bin/sim     faults planted in simulated runs
"""

import argparse
import json
import math
import random
import re
import subprocess
import sys
from typing import Any

from checking import Points, check, log_of
from sweeps import PUBLISHED, Json, Sweep, call, in_parallel, load

CLOUD_GPUS = {"aws-p4d": "A100", "aws-p5": "H100", "gcp-a3-high": "H100", "gcp-a3-mega": "H100"}


def largest_of(sweep: Sweep) -> Points:
    """Enough to show whether slowness at every size is caught."""
    largest = max(size for size, _ in sweep.points)
    return [(size, time) for size, time in sweep.points if 16 * size > largest]


def with_slow_middle(sweep: Sweep) -> Points:
    """Five times as long from 1 to 128 MiB."""
    return [(size, time * (5 if 1 << 20 <= size <= 128 << 20 else 1)) for size, time in sweep.points]


def score_verdicts(arguments: argparse.Namespace) -> bool:
    def judge(sweep: Sweep) -> list[Json]:
        slowed = [(size, 1.5 * time) for size, time in largest_of(sweep)]
        curves = [sweep.points, slowed, with_slow_middle(sweep)]
        return check(arguments.sim, sweep.scenario, curves, "--verdict-only")

    sweeps = [sweep for sweep in load(PUBLISHED) if sweep.grade == "firm"]
    alarms = caught = bands = caught_bands = 0
    for sweep, (healthy, slowed, banded) in zip(sweeps, in_parallel(judge, sweeps), strict=True):
        alarms += healthy["verdict"] == "slow"
        caught += slowed["verdict"] == "slow"
        if with_slow_middle(sweep) != sweep.points:
            bands += 1
            caught_bands += banded["verdict"] == "slow"
        if healthy["verdict"] != "normal" or slowed["verdict"] != "slow":
            print(f"{sweep.name}: {healthy['slowdown']:.2f}, {healthy['verdict']}, then {slowed['verdict']}")
    print(f"of {len(sweeps)} firm sweeps, {alarms} are called slow; at 1.5 times the time, {caught} are")
    print(f"of the {bands} with sizes from 1 to 128 MiB, {caught_bands} are if those take 5 times as long")
    enough = caught >= 0.9 * len(sweeps) and caught_bands >= 0.9 * bands
    return bool(sweeps) and alarms <= 0.1 * len(sweeps) and enough


def score_bare_logs(arguments: argparse.Namespace) -> bool:
    def gpu_of(sweep: Sweep) -> str:
        """Empty for a machine that its GPU's name would not lead to."""
        preset = sweep.scenario["topology"].get("preset", "")
        return CLOUD_GPUS.get(preset) or "".join(re.findall(r"g?[a-z][0-9]00", preset)).upper()

    def is_slow(sweep: Sweep) -> bool:
        gpu = gpu_of(sweep)
        log = log_of(sweep.scenario, sweep.points, gpu + ("-SXM" if gpu in ("V100", "A100") else ""))
        command = [arguments.sim, "check", "-", "--verdict-only", "--format", "json", "--jobs", "1"]
        done = subprocess.run(command, input=log, capture_output=True, text=True, check=False)
        return bool(json.loads(done.stdout)["runs"][0]["verdict"] == "slow")

    sweeps = [sweep for sweep in load(PUBLISHED) if sweep.grade == "firm" and sweep.fit and gpu_of(sweep)]
    slow = [sweep.name for sweep, alarm in zip(sweeps, in_parallel(is_slow, sweeps), strict=True) if alarm]
    print(*slow, f"of {len(sweeps)} firm sweeps, {len(slow)} are called slow", sep="\n")
    return len(slow) <= 0.15 * len(sweeps)


def plant(cause: str, draw: random.Random, fixed_nodes: int | None) -> tuple[Json, dict[str, Any]]:
    """A healthy scenario, and the keys that give it the fault. Many are forms that `check` does not try."""
    inside = cause in ("peer-to-peer off", "NVLS off", "too few channels", "one slow link", "NVLinks lost")
    nodes = draw.choice([1, 1, 2] if inside else [4] if cause == "oversubscription" else [2, 2, 3, 4])
    if fixed_nodes and cause != "NVLS off":  # which costs nothing on many
        nodes = fixed_nodes
    preset = draw.choice(["hgx-h100", "hgx-b200"] if cause == "NVLS off" else ["hgx-h100", "hgx-a100"])
    collective = draw.choice(["all_reduce", "all_reduce", "all_gather", "reduce_scatter", "alltoall"])
    if cause in ("a NIC down", "a narrow PCIe link"):  # Rings and trees avoid such a NIC at little cost.
        nodes, collective = fixed_nodes or 2, "alltoall"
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
    if cause == "too few queue pairs":
        scenario["topology"]["network"] = {"kind": "roce"}
    if cause.startswith("shared memory"):
        scenario["topology"] = {"preset": "pcie", "nodes": fixed_nodes or 1}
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
        "ACS or IOMMU": [
            {"faults": [{"node": draw.choice(["all", node]), "acs": True, **limit}]}
            for limit in ({}, {"forwards": speed})
        ],
        "shared memory in place of peer-to-peer": [{"topology.cpu.memory": f"{draw.randint(1, 20)}GB/s"}],
        "a NIC down": [{"faults": [{"node": node, "nic": f"net{part}", "down": True}]}],
        "NICs slower than expected": [{"topology.network.speed": draw.choice(["50Gb/s", "100Gb/s"])}],
        "a narrow PCIe link": [{"faults": [{"node": node, "pcie": f"net{part}", "width": 8}]}],
        "the wrong NIC": [
            {"topology.network": {"nics_per_node": 1, "slot": "cpu", "speed": "100Gb/s"}},
            {"faults": [{"node": "all", "nic": f"net{part}", "speed": "25Gb/s"}]},
        ],
        "NVLinks lost": [{"faults": [{"node": node, "nvlink": f"gpu{part}", "down": True}]}],
        "ranks bound to too few cores": [
            {"faults": [{"node": "all", "cores": 1, "turn": f"{draw.randint(30, 1000)}us"}]}
        ],
        "too few queue pairs": [
            {"topology.fabric": {"nodes_per_leaf": 1, "wiring": "top_of_rack", "seed": draw.randint(1, 99)}}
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
    "ACS or IOMMU",
    "shared memory in place of peer-to-peer",
    "a NIC down",
    "NICs slower than expected",
    "a narrow PCIe link",
    "the wrong NIC",
    "NVLinks lost",
    "ranks bound to too few cores",
    "too few queue pairs",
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
    for name, work in (("verdicts", score_verdicts), ("bare", score_bare_logs), ("causes", score_causes)):
        command = commands.add_parser(name)
        command.set_defaults(work=work)
        command.add_argument("sim")
        if name == "causes":
            command.add_argument("--each", type=int, default=4, help="faults of each cause")
            command.add_argument("--nodes", type=int, help="in place of 1 to 4")
            command.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    if not arguments.work(arguments):
        sys.exit("falls short of the target")


if __name__ == "__main__":
    main()
