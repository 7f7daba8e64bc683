"""Runs the benchmarks with the programs in the folder given, and prints the best of three runs."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

RUNS = 3
NODES = 16
CHANNELS = 8
SIZE = 1 << 30


@dataclass
class Run:
    output: str
    seconds: float
    megabytes: float


def measure(command: list[str]) -> Run:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as child:
        assert child.stdout is not None
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        raise SystemExit(f"failed: {' '.join(command)}")
    return Run(output, time.perf_counter() - start, usage.ru_maxrss / 1000)


def fastest(command: list[str]) -> Run:
    return min((measure(command) for _ in range(RUNS)), key=lambda run: run.seconds)


def run_sim(programs: Path, flags: list[str]) -> Run:
    return fastest([str(programs / "sim"), "run", "--topology", "hgx-h100", "--jobs", "1", *flags])


def compare_ring(programs: Path) -> None:
    peer = fastest([str(programs / "simgrid_ring"), str(NODES), str(CHANNELS), str(SIZE)])
    peer_transfers, peer_seconds, _ = map(float, peer.output.split())
    settings = {"ALGO": "Ring", "PROTO": "Simple", "MAX_NCHANNELS": CHANNELS}
    flags = f"--nodes {NODES} -b {SIZE} -e {SIZE} -n 1 --exact --format json".split()
    flags += [f"--set=nccl.env.NCCL_{name}={value}" for name, value in settings.items()]
    ours = run_sim(programs, flags)
    transfers = json.loads(ours.output)["stats"]["transfers"]

    print(f"1 GiB ring all-reduce, {8 * NODES} GPUs, {CHANNELS} channels, one call")
    for name, count, seconds in (("SimGrid", peer_transfers, peer_seconds), ("sim", transfers, ours.seconds)):
        print(f"  {name:8}{count:>12,.0f} transfers {seconds:8.3f} s {count / seconds:>14,.0f} a second")
    print(
        f"  sim moves {transfers / ours.seconds / (peer_transfers / peer_seconds):.0f} times as many a second"
    )


def time_sweeps(programs: Path) -> None:
    print("8 B to 8 GiB on hgx-h100, 20 calls a size")
    for nodes in (1, 2):
        for collective in ("all_reduce", "all_gather", "broadcast", "alltoall"):
            run = run_sim(programs, ["--nodes", str(nodes), "--collective", collective])
            print(f"  {nodes} x 8 GPUs {collective:12}{run.seconds:6.2f} s {run.megabytes:4.0f} MB")


if __name__ == "__main__":
    compare_ring(Path(sys.argv[1]))
    time_sweeps(Path(sys.argv[1]))
