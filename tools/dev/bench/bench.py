"""Times sim on one thread, with the programs in the folder given, and fails if it misses a limit.

Times are in yardsticks, so that they hold on any machine. A yardstick is the time that SimGrid takes for a
ring all-reduce of 1 GiB on 128 GPUs. A shared machine's speed drifts, so it is measured again before
each table that has limits.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from made_traces import write_trace
from measuring import Run, fastest, measure

LARGE_SCENARIOS = Path(__file__).parent / "large"
SIZE = 1 << 30
RING_NODES = 16
RING_CHANNELS = 8
LEAST_LEAD = 20  # the transfers a second of --exact, over SimGrid's
STUDY_LIMIT = 4  # yardsticks
FLEET_LIMIT = 10  # yardsticks for 2,000 logs
DESIGNS_LIMIT = 30  # yardsticks
DESIGNS = Path(__file__).parents[3] / "scenarios/four-thousand-gpus.yaml"
REPLAY_LIMIT = 4  # yardsticks
LEAST_READING_RATE = 100  # MB/s
MOST_READING_MEMORY = 1000  # MB
FLEET_MAKER = Path(__file__).parents[2] / "cli/tests/simulated_fleet.py"
SLOW = 3  # the exit status of `sim check`

H100 = ["--topology", "hgx-h100"]
RING = ["--set=nccl.env.NCCL_ALGO=Ring", "--set=nccl.env.NCCL_PROTO=Simple"]
ALIKE = {"ring": RING, "tree": ["--set=nccl.env.NCCL_ALGO=Tree"], "all-to-all": ["--collective", "alltoall"]}
ROCE = ["--set=topology.network.kind=roce", "--set=topology.fabric={nodes_per_leaf: 32, oversubscription: 2}"]
STUDIED = {"the usual fabric": [*H100, "--nodes", "128"], "ECMP on 2:1": [*H100, "--nodes", "128", *ROCE]}
FAULT = "--set=topology.network.gdr=false"


def one_size(nodes: int, calls: int) -> list[str]:
    return ["run", *H100, *f"--nodes {nodes} -b {SIZE} -e {SIZE} -n {calls} --format json".split()]


def as_log(results: list[dict[str, float]], ranks: int) -> str:
    """An all-reduce on nodes of eight H100s, as nccl-tests prints it."""
    lines = ["# nThread 1 nGpus 1 minBytes 8 warmup iters: 5 iters: 20 validation: 1"]
    lines += [
        f"#  Rank {rank} Group 0 Pid {rank} on host{rank // 8} device {rank % 8} [0x10] NVIDIA H100 80GB HBM3"
        for rank in range(ranks)
    ]
    for result in results:
        size = result["size_bytes"]
        half = f"{result['time_us']:.2f} {result['algbw_GBps']:.2f} {result['busbw_GBps']:.2f} 0"
        lines.append(f"{size} {size // 4} float sum -1 {half} {half}")
    return "\n".join(lines) + "\n"


class Benchmark:
    def __init__(self, programs: Path) -> None:
        self.program = str(programs / "sim")
        self.misses: list[str] = []
        self.peer_command = [str(programs / "simgrid_ring"), str(RING_NODES), str(RING_CHANNELS), str(SIZE)]
        self.peer = self.measure_peer()

    def measure_peer(self) -> Run:
        # SimGrid maps a stack for each of its actors, which alone passes the limit on address space.
        run = fastest(self.peer_command, confined=False)
        if run.status != 0:
            sys.exit(f"failed: {' '.join(self.peer_command)}")
        return run

    def sim(self, arguments: list[str]) -> list[str]:
        return [self.program, *arguments, "--jobs", "1"]

    def heading(self, title: str) -> None:
        title += f" (yardstick {self.peer.seconds:.2f} s)"
        print(f"\n{title:50}{'seconds':>8}{'MB':>6}{'yardsticks':>12}{'limit':>7}")

    def row(self, name: str, arguments: list[str], limit: float | None = None, status: int = 0) -> Run:
        run = fastest(self.sim(arguments))
        yardsticks = run.seconds / self.peer.seconds
        miss = ""
        if run.status != status:
            miss = f"  failed with status {run.status}"
        elif limit is not None and yardsticks > limit:
            miss = "  too slow"
        if miss:
            self.misses.append(name)
        bound = "" if limit is None else f"{limit:7g}"
        print(f"  {name:48}{run.seconds:8.2f}{run.megabytes:6.0f}{yardsticks:12.2f}{bound}{miss}", flush=True)
        return run

    def beside_simgrid(self) -> None:
        self.heading("The yardstick's ring")
        ring = [*one_size(RING_NODES, 1), *RING, f"--set=nccl.env.NCCL_MAX_NCHANNELS={RING_CHANNELS}"]
        self.row("sim run", ring)
        exact = self.row("sim run --exact", [*ring, "--exact"])
        if exact.status != 0:
            return
        ours = json.loads(exact.output)["stats"]["transfers"] / exact.seconds
        theirs = int(self.peer.output.split()[0]) / self.peer.seconds
        print(f"  --exact simulates {ours:,.0f} transfers a second, and SimGrid {theirs:,.0f}.")
        print(f"  That is {ours / theirs:.1f} times as many; the limit is {LEAST_LEAD}.")
        if ours < LEAST_LEAD * theirs:
            self.misses.append("transfers a second")

    def large_scenarios(self) -> None:
        self.peer = self.measure_peer()
        self.heading("Large and irregular clusters")
        for path in sorted(LARGE_SCENARIOS.glob("*.yaml")):
            limit = re.match(r"# Within (\d+) yardsticks", path.read_text())
            if limit is None:
                sys.exit(f"{path} does not start with its limit, as in '# Within 2 yardsticks.'")
            self.row(path.stem, ["run", str(path)], int(limit[1]))

    def studies(self) -> None:
        self.peer = self.measure_peer()
        self.heading("1,024 GPUs, 8 B to 8 GiB")
        for name, cluster in STUDIED.items():
            for command in ("explain", "tune"):
                self.row(f"{command}, {name}", [command, *cluster], STUDY_LIMIT)
            faulty = measure(self.sim(["run", *cluster, FAULT, "--format", "json"]))
            if faulty.status != 0:
                sys.exit(f"could not make a slow log for the cluster with {name}")
            with tempfile.NamedTemporaryFile("w", suffix=".log") as log:
                print(as_log(json.loads(faulty.output)["results"], 1024), end="", file=log, flush=True)
                self.row(f"check of a slow log, {name}", ["check", log.name, *cluster], STUDY_LIMIT, SLOW)

    def designs(self) -> None:
        self.peer = self.measure_peer()
        self.heading("Designs of 4,096 GPUs")
        self.row("sweep of 24", ["sweep", str(DESIGNS)], DESIGNS_LIMIT)

    def fleets(self) -> None:
        self.peer = self.measure_peer()
        self.heading("check of a fleet with one slow cable")
        path = f"{Path(self.program).resolve().parent}{os.pathsep}{os.environ['PATH']}"
        for nodes, limit in ((364, FLEET_LIMIT), (3640, 10 * FLEET_LIMIT)):
            with tempfile.TemporaryDirectory() as folder:
                scenario, logs = Path(folder, "cluster.yaml"), Path(folder, "logs")
                scenario.write_text(f"topology: {{preset: hgx-h100, nodes: {nodes}}}")
                command = [FLEET_MAKER, scenario, logs, "5:cable: net3, speed: 50%"]
                subprocess.run([str(word) for word in command], env=os.environ | {"PATH": path}, check=True)
                arguments = ["check", str(logs), "--scenario", str(scenario)]
                self.row(f"{len(list(logs.iterdir())):,} logs", arguments, limit, SLOW)

    def traces(self) -> None:
        self.peer = self.measure_peer()
        self.heading("Traces of 2,000 calls")
        with tempfile.TemporaryDirectory() as folder:
            write_trace(Path(folder), 0, 16, calls=2000, kernels_a_layer=800)
            megabytes = Path(folder, "rank0.json").stat().st_size / 1e6
            run = self.row(f"one file of {megabytes:,.0f} MB", ["run", folder])
            rate = megabytes / run.seconds
            print(
                f"  {rate:.0f} MB/s; the limits are {LEAST_READING_RATE} MB/s and {MOST_READING_MEMORY} MB."
            )
            if rate < LEAST_READING_RATE or run.megabytes > MOST_READING_MEMORY:
                self.misses.append("reading a trace")
        for recorded, limit in ((8, REPLAY_LIMIT), (64, None)):
            with tempfile.TemporaryDirectory() as folder:
                for rank in range(recorded):
                    write_trace(Path(folder), rank, 1024, calls=2000, kernels_a_layer=3)
                self.row(f"1,024 ranks, from the traces of {recorded}", ["run", folder], limit)

    def alike_clusters(self) -> None:
        self.heading("Alike nodes, 1 GiB")
        for nodes in (128, 16384):
            for name, flags in ALIKE.items():
                for calls, words in ((1, "one call"), (20, "20 calls")):
                    self.row(f"{8 * nodes:,} GPUs, {name}, {words}", [*one_size(nodes, calls), *flags])

    def small_sweeps(self) -> None:
        self.heading("8 B to 8 GiB, 20 calls a size")
        for nodes in (1, 2):
            for collective in ("all_reduce", "all_gather", "broadcast", "alltoall"):
                flags = ["--nodes", str(nodes), "--collective", collective]
                self.row(f"{8 * nodes} GPUs, {collective}", ["run", *H100, *flags])


def main() -> None:
    benchmark = Benchmark(Path(sys.argv[1]))
    benchmark.beside_simgrid()
    benchmark.large_scenarios()
    benchmark.studies()
    benchmark.designs()
    benchmark.fleets()
    benchmark.traces()
    benchmark.alike_clusters()
    benchmark.small_sweeps()
    if benchmark.misses:
        sys.exit(f"\nmissed: {'; '.join(benchmark.misses)}")


if __name__ == "__main__":
    main()
