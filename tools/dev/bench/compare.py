"""Runs the benchmarks with the programs in the folder given, and prints the best of three runs."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

RUNS = 3
BESIDE_SIMGRID = (16, 32)  # nodes
CHANNELS = 8
SIZE = 1 << 30
LARGE = 128  # nodes
HUGE = 16384

RING = {"nccl.env.NCCL_ALGO": "Ring", "nccl.env.NCCL_PROTO": "Simple"}
ALIKE = {"ring": RING, "tree": {"nccl.env.NCCL_ALGO": "Tree"}, "all-to-all": {"collective": "alltoall"}}
UNLIKE = {
    "ring with one slow link": {**RING, "faults": "{node: 5, cable: net2, speed: 25%}"},
    "ring, ECMP on 2:1": {
        **RING,
        "topology.fabric": "{nodes_per_leaf: 16, oversubscription: 2, routing: ecmp}",
    },
}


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


def one_gibibyte(nodes: int, calls: int, settings: dict[str, str]) -> list[str]:
    flags = f"--nodes {nodes} -b {SIZE} -e {SIZE} -n {calls} --format json".split()
    return flags + [f"--set={key}={value}" for key, value in settings.items()]


def compare_ring(programs: Path, nodes: int) -> None:
    peer = fastest([str(programs / "simgrid_ring"), str(nodes), str(CHANNELS), str(SIZE)])
    peer_transfers, peer_seconds, peer_us = map(float, peer.output.split())
    ring = one_gibibyte(nodes, 1, {**RING, "nccl.env.NCCL_MAX_NCHANNELS": str(CHANNELS)})

    def row(name: str, transfers: float, seconds: float, predicted_us: float) -> None:
        cells = f"{transfers:>12,.0f} transfers {seconds:8.3f} s {peer_seconds / seconds:6,.0f} times"
        print(f"  {name:12}{cells}, predicts {predicted_us:6,.0f} us", flush=True)

    print(f"1 GiB ring all-reduce, {8 * nodes} GPUs, {CHANNELS} channels, one call")
    row("SimGrid", peer_transfers, peer_seconds, peer_us)
    for flags in (["--exact"], []):
        ours = run_sim(programs, ring + flags)
        answer = json.loads(ours.output)
        row(
            " ".join(["sim", *flags]),
            answer["stats"]["transfers"],
            ours.seconds,
            answer["results"][0]["time_us"],
        )


def time_at_scale(programs: Path) -> None:
    print(f"{'1 GiB':42}{'one call':>19}{'20 calls':>19}")
    cases = [(nodes, name) for nodes in (LARGE, HUGE) for name in ALIKE] + [(LARGE, name) for name in UNLIKE]
    for nodes, name in cases:
        row = f"  {8 * nodes:>7,} GPUs, {name:26}"
        for calls in (1, 20):
            run = run_sim(programs, one_gibibyte(nodes, calls, (ALIKE | UNLIKE)[name]))
            row += f"{run.seconds:9.3f} s {run.megabytes:4.0f} MB"
        print(row, flush=True)


def time_sweeps(programs: Path) -> None:
    print("8 B to 8 GiB on hgx-h100, 20 calls a size")
    for nodes in (1, 2):
        for collective in ("all_reduce", "all_gather", "broadcast", "alltoall"):
            run = run_sim(programs, ["--nodes", str(nodes), "--collective", collective])
            print(f"  {nodes} x 8 GPUs {collective:12}{run.seconds:6.2f} s {run.megabytes:4.0f} MB")


if __name__ == "__main__":
    for count in BESIDE_SIMGRID:
        compare_ring(Path(sys.argv[1]), count)
    time_at_scale(Path(sys.argv[1]))
    time_sweeps(Path(sys.argv[1]))
