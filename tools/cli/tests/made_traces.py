"""Writes small traces in the format of PyTorch's profiler. Usage: made_traces.py FOLDER"""

import json
import sys
from pathlib import Path

STEP_US = 10_000


def events_of(rank, ranks, steps, small_calls, group):
    """Rank 1 computes for 2 ms longer, so the others wait. A rank's calls are on stream 20 + rank."""
    events = []
    lag = 2000 if rank == 1 else 0

    def add(category, name, start, length, **args):
        events.append(
            {"ph": "X", "cat": category, "name": name, "tid": 1, "ts": start, "dur": length, "args": args}
        )

    def launch(name, at, start, length, stream, **args):
        link = {"correlation": len(events)}
        add("cuda_runtime", "cudaLaunchKernel", at, 0.5, **link)
        add("kernel", name, start, length, stream=stream, device=0, grid=[8, 1, 1], **link, **args)

    def all_reduce(at, start, length, elements):
        call = {
            "Collective name": "allreduce",
            "In msg nelems": elements,
            "dtype": "Float",
            "Process Group Name": "0",
            "Process Group Description": group,
            "Process Group Ranks": str(list(range(ranks))),
        }
        launch("ncclDevKernel_AllReduce_Sum_f32_RING_LL", at, start, length, 20 + rank, **call)

    for step in range(steps):
        zero = step * STEP_US
        add("user_annotation", f"ProfilerStep#{step}", zero, STEP_US)
        launch("gemm", zero + 10, zero + 20, 2000 + lag, 7)
        add("cpu_op", "autograd::engine::evaluate_function: MmBackward0", zero + 20, 20)
        all_reduce(zero + 30, zero + 2022 + lag, 2500 - lag, 1 << 22)
        for call in range(small_calls):
            at = zero + 5000 + 4000 * call / small_calls
            all_reduce(at, at + 0.6, 0.1, 2)
    return events


def write_traces(folder, steps=3, small_calls=1, group="default_pg", ranks=2):
    folder.mkdir()
    for rank in range(ranks):
        trace = {
            "distributedInfo": {"rank": rank, "world_size": ranks},
            "deviceProperties": [{"id": 0, "name": "NVIDIA H100 80GB HBM3", "numSms": 132}],
            "traceEvents": events_of(rank, ranks, steps, small_calls, group),
        }
        (folder / f"rank{rank}.json").write_text(json.dumps(trace))
    return folder


if __name__ == "__main__":
    write_traces(Path(sys.argv[1]))
