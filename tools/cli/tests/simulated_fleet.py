#!/usr/bin/env python3
"""Writes the logs that the nodes and pairs of `sim accept` would on H100s, with 1% of noise.

Usage: simulated_fleet.py SCENARIO FOLDER [NODE:FAULT...]    as in '5:cable: net3, speed: 50%'
"""

import functools
import json
import random
import subprocess
import sys
from pathlib import Path

scenario, folder = sys.argv[1], Path(sys.argv[2])
faults = dict(argument.split(":", 1) for argument in sys.argv[3:])
noise = random.Random(1)


def sim(*arguments):
    command = ["sim", *arguments, "--format", "json"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


@functools.cache
def predict(nodes, gpus, met):
    listed = ", ".join(f"{{node: {place}, {fault}}}" for place, fault in met)
    keys = [f"topology.nodes={nodes}", "topology.fabric=none", f"job.gpus={list(gpus)}", f"faults=[{listed}]"]
    flags = [f"--set={key}" for key in [*keys, "nccl.env.NCCL_ALGO=Ring"]]
    return sim("run", scenario, "-b", "256M", "-e", "2G", *flags)["results"]


def log_of(nodes, gpus):
    lines = ["# Collective test starting: all_reduce_perf", "# nThread 1 nGpus 1 warmup iters: 5 iters: 20"]
    for rank, (node, gpu) in enumerate((node, gpu) for node in nodes for gpu in gpus):
        lines.append(f"#  Rank {rank} Group 0 Pid {rank} on gpu{node:02} device {gpu} [0x10] NVIDIA H100")
    lines.append("gpu:1:1 [0] NCCL INFO NCCL_ALGO set by environment to Ring")
    met = tuple((place, faults[str(node)]) for place, node in enumerate(nodes) if str(node) in faults)
    slower = noise.gauss(1, 0.01)
    for row in predict(len(nodes), gpus, met):
        half = (
            f"{row['time_us'] * slower:.2f} {row['algbw_GBps'] / slower:.2f} {row['busbw_GBps'] / slower:.2f}"
        )
        lines.append(f"{row['size_bytes']} {row['size_bytes'] // 4} float sum -1 {half} 0 {half} 0")
    return "\n".join(lines) + "\n"


folder.mkdir()
trials = [trial for each in sim("accept", scenario)["rounds"] for trial in each["trials"]]
for trial in (trial for trial in trials if trial["name"] in ("node", "pair")):
    for nodes in trial["groups"]:
        for test in trial["tests"]:
            for gpus in [(gpu,) for gpu in test["devices"]] or [tuple(range(test["gpus_per_node"]))]:
                name = f"{trial['name']}-{nodes[0]}-gpu{''.join(map(str, gpus))}.log"
                (folder / name).write_text(log_of(nodes, gpus))
