"""Compares the planner of the program given with NCCL's own decisions, in validate/measured/plans."""

import json
import sys
from dataclasses import dataclass

from sweeps import ROOT, Json, call, in_parallel

# NCCL prints the rates of its searches to a tenth of a GB/s.
RATE_TOLERANCE = 0.05
# Stands for a size that is too small to share among the ranks.
NOT_ASKED = "-"


@dataclass(frozen=True)
class Comparison:
    job: str
    what: str
    agrees: bool


def compare(sim: str, name: str, machine: Json, plan: Json) -> list[Comparison]:
    scenario = {
        "topology": {**machine["topology"], "nodes": plan["nodes"]},
        "job": {"gpus_per_node": plan["gpus_per_node"]},
        "nccl": {"version": plan["nccl"]},
        "collective": list(plan["choices"]),
        "sizes": machine["sizes"],
    }
    ours = call(sim, ["run", "--plan-only"], scenario)
    job = f"{name}, {plan['nodes']} x {plan['gpus_per_node']} GPUs, NCCL {plan['nccl']}"
    choices = [choice for text in plan["choices"].values() for choice in text.split()]
    found = []
    for choice, result in zip(choices, ours["results"], strict=True):
        if choice == NOT_ASKED:
            continue
        algorithm, protocol, channels = choice.split("/")
        same_pick = (result["algorithm"], result["protocol"]) == (algorithm, protocol)
        found.append(Comparison(job, "algorithm and protocol", same_pick))
        found.append(Comparison(job, "channels", result["channels"] == int(channels)))
    for graph, search in plan["search"].items():
        misses = (abs(ours["plan"]["search"][graph][key] - value) for key, value in search.items())
        found.append(Comparison(job, "searches", max(misses) < RATE_TOLERANCE))
    return found


def agreement(sim: str) -> dict[str, float]:
    """Prints the jobs that differ and the totals, and returns the percent that agree."""
    machines = {
        path.stem: json.loads(path.read_text())
        for path in sorted(ROOT.glob("validate/measured/plans/*.json"))
    }
    jobs = [(name, machine, plan) for name, machine in machines.items() for plan in machine["plans"]]
    found = [one for some in in_parallel(lambda job: compare(sim, *job), jobs) for one in some]
    for job in dict.fromkeys(one.job for one in found if not one.agrees):
        print(f"differs: {job}")
    percent = {}
    for what in dict.fromkeys(one.what for one in found):
        agree = [one.agrees for one in found if one.what == what]
        percent[what] = 100 * sum(agree) / len(agree)
        print(f"{what}: {percent[what]:.1f}% of {len(agree):,} agree")
    return percent


if __name__ == "__main__":
    agreement(sys.argv[1])
