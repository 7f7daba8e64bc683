"""Runs `sim check` on given times."""

from sweeps import WITH_BLOCKS, Json, bus_factor, call, shape

Points = list[tuple[int, float]]


def log_of(scenario: Json, points: Points, gpu: str = "") -> str:
    """What nccl-tests would have printed."""
    collective = scenario["collective"]
    nodes, per_node = shape(scenario)
    ranks = nodes * per_node
    factor = bus_factor(collective, ranks)
    dtype = scenario.get("dtype", "float")
    element = {"half": 2, "bfloat16": 2, "int8": 1, "double": 8}.get(dtype, 4)
    lines = [f"# Collective test starting: {collective}_perf"]
    for rank in range(ranks):
        device = f" device {rank % per_node} [0x00] NVIDIA {gpu}" if gpu else ""
        lines.append(f"# Rank {rank} Group 0 Pid 1 on node{rank // per_node}{device}")
    for size, time in points:
        count = size // element // (ranks if collective in WITH_BLOCKS else 1)
        algbw = size / time / 1e3
        lines.append(f"{size} {count} {dtype} sum 0 {time:.2f} {algbw:.2f} {algbw * factor:.2f} 0")
    return "\n".join(lines) + "\n"


def check(sim: str, scenario: Json, sweeps: list[Points], *flags: str) -> list[Json]:
    log = "".join(log_of(scenario, points) for points in sweeps)
    runs: list[Json] = call(sim, ["check", "-", *flags, "--scenario"], scenario, log)["runs"]
    return runs
