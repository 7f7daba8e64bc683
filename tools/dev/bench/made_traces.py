"""Writes traces of a made-up training step, with the events and the layout of PyTorch's profiler."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Event = dict[str, Any]
NODE = 8
GEMM = "nvjet_sm90_tst_192x192_64x3_2x1_v_bz_coopB_NNN"


class Step:
    """Each layer computes, reduces within its node, and reduces gradients on another stream."""

    def __init__(self, rank: int, ranks: int) -> None:
        self.host = self.gpu = 1e9
        self.correlation = 0
        self.rank = rank
        self.groups = {
            "tensor": list(range(rank - rank % NODE, rank - rank % NODE + NODE)),
            "data": list(range(rank % NODE, ranks, NODE)),
        }

    def launch(self, name: str, stream: int, length: float, details: Event) -> Iterator[Event]:
        self.correlation += 1
        self.host += 8
        self.gpu = max(self.gpu, self.host + 5)
        on_host = {"ph": "X", "pid": 1, "tid": 1, "ts": self.host, "dur": 4}
        shapes = {
            "Input Dims": [[8192, 4096], [4096, 4096]],
            "Input type": ["c10::BFloat16"] * 2,
            "Ev Idx": 1,
        }
        for operator in ("aten::linear", "aten::matmul", "aten::mm", "aten::empty"):
            yield on_host | {"cat": "cpu_op", "name": operator, "args": shapes}
        linked = {"correlation": self.correlation}
        yield on_host | {"cat": "cuda_runtime", "name": "cudaLaunchKernel", "args": linked}
        yield {
            "ph": "s",
            "id": self.correlation,
            "pid": 1,
            "tid": 1,
            "ts": self.host,
            "cat": "ac2g",
            "name": "ac2g",
        }
        on_gpu = {
            "ph": "X",
            "cat": "kernel",
            "name": name,
            "pid": 0,
            "tid": stream,
            "ts": self.gpu,
            "dur": length,
        }
        yield on_gpu | {"args": linked | {"stream": stream, "block": [384, 1, 1]} | details}
        self.gpu += length + 1 if stream == 7 else 0

    def call(self, group: str, stream: int, mib: int) -> Iterator[Event]:
        details = {
            "grid": [16, 1, 1],
            "Collective name": "allreduce",
            "In msg nelems": mib << 19,
            "dtype": "BFloat16",
        }
        yield from self.launch(
            "ncclDevKernel_AllReduce", stream, 200, details | {"Process Group Name": group}
        )

    def events(self, calls: int, kernels_a_layer: int) -> Iterator[Event]:
        for layer in range(calls // 2):
            for _ in range(kernels_a_layer):
                yield from self.launch(
                    GEMM, 7, 300 + (layer * 7 + self.rank * 13) % 20, {"grid": [132, 1, 1]}
                )
            yield from self.call("tensor", 7, 32)
            yield from self.call("data", 20, 4 << layer % 3)
        whole = {
            "ph": "X",
            "cat": "user_annotation",
            "pid": 1,
            "tid": 1,
            "ts": 1e9,
            "dur": self.host - 1e9 + 8,
        }
        yield whole | {"name": "ProfilerStep#1"}


def write_trace(folder: Path, rank: int, ranks: int, calls: int, kernels_a_layer: int) -> None:
    step = Step(rank, ranks)
    groups = [{"pg_name": name, "pg_desc": name, "ranks": members} for name, members in step.groups.items()]
    header = {
        "schemaVersion": 1,
        "deviceProperties": [{"id": 0, "name": "NVIDIA H100 80GB HBM3", "numSms": 132}],
        "distributedInfo": {"rank": rank, "world_size": ranks, "pg_config": groups},
    }
    with (folder / f"rank{rank}.json").open("w") as file:
        file.write(json.dumps(header).removesuffix("}") + ', "traceEvents": [\n')
        file.writelines(f"  {json.dumps(event)},\n" for event in step.events(calls, kernels_a_layer))
        file.write('{"ph": "M"}]}')
