"""One rank of small training jobs. It times their steps and lone collectives, and can record traces.

jobs.py FOLDER [--trace] JOB...      RANK and WORLD_SIZE come from the environment, as run.sh sets them.
"""

import json
import os
import pathlib
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import torch  # type: ignore[import-not-found]

RANK, RANKS = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
dist, nn = torch.distributed, torch.nn
Step = Callable[[], object]


def random(*shape: int) -> Any:
    return torch.randn(*shape, device="cuda", dtype=torch.bfloat16)


def encoder(layers: int) -> Any:
    blocks = (nn.TransformerEncoderLayer(1024, 8, 4096, 0, batch_first=True) for _ in range(layers))
    return nn.Sequential(*blocks).cuda().bfloat16()


def trainer(model: Any, batch: Any) -> Step:
    optimizer = torch.optim.AdamW(model.parameters(), 1e-5)

    def step() -> None:
        model(batch).float().square().mean().backward()
        optimizer.step()
        optimizer.zero_grad()

    return step


def ddp() -> Step:
    return trainer(nn.parallel.DistributedDataParallel(encoder(6)), random(16, 512, 1024))


def convolutions() -> Step:
    layers = (
        nn.Sequential(nn.Conv2d(512, 512, 3, padding=1), nn.GroupNorm(32, 512), nn.ReLU()) for _ in range(12)
    )
    model = nn.parallel.DistributedDataParallel(nn.Sequential(*layers).cuda().bfloat16(), bucket_cap_mb=10)
    return trainer(model, random(32, 512, 16, 16))


def fsdp() -> Step:
    from torch.distributed.fsdp import fully_shard  # type: ignore[import-not-found]

    model = encoder(6)
    for part in (*model, model):
        fully_shard(part)
    return trainer(model, random(16, 512, 1024))


def pipeline() -> Step:
    """One forward, one backward, with sends and receives in batches as Megatron makes them."""
    model, batches, shape = encoder(2), 6, (4, 512, 1024)
    held: list[tuple[Any, Any]] = []

    def exchange(sent: Any, to: int, source: int) -> Any:
        received = torch.empty(shape, device="cuda", dtype=torch.bfloat16)
        calls = [dist.P2POp(dist.isend, sent, to)] if 0 <= to < RANKS else []
        calls += [dist.P2POp(dist.irecv, received, source)] if 0 <= source < RANKS else []
        for request in dist.batch_isend_irecv(calls) if calls else []:
            request.wait()
        return received if 0 <= source < RANKS else received.normal_()

    def forward(given: Any) -> Any:
        held.append((given.requires_grad_(), model(given)))
        return held[-1][1].detach()

    def backward(gradient: Any) -> Any:
        given, result = held.pop(0)
        result.backward(gradient)
        return given.grad

    def step() -> None:
        warm_up = RANKS - 1 - RANK
        for _ in range(warm_up):
            exchange(forward(exchange(None, -1, RANK - 1)), RANK + 1, -1)
        given = exchange(None, -1, RANK - 1)
        for left in reversed(range(batches - warm_up)):
            gradient = backward(exchange(forward(given), RANK + 1, RANK + 1))
            given = exchange(gradient, RANK - 1, RANK - 1 if left else -1)
        for _ in range(warm_up):
            exchange(backward(exchange(None, -1, RANK + 1)), RANK - 1, -1)

    return step


def median_us(step: Step, calls: int = 1, batches: int = 15) -> float:
    times = []
    for _ in range(batches + 3):
        start = time.perf_counter()
        for _ in range(calls):
            step()
        torch.cuda.synchronize()
        times.append((time.perf_counter() - start) * 1e6 / calls)
    return statistics.median(times[3:])


def collectives() -> dict[str, list[tuple[int, float]]]:
    def sweep(call: Callable[[Any, Any], object], size: int) -> tuple[int, float]:
        whole, part = random(size // 2), random(size // 2 // RANKS)
        return size, median_us(lambda: call(whole, part), calls=5, batches=5)

    calls: dict[str, Callable[[Any, Any], object]] = {
        "all_reduce": lambda whole, _: dist.all_reduce(whole),
        "all_gather": dist.all_gather_into_tensor,
        "reduce_scatter": lambda whole, part: dist.reduce_scatter_tensor(part, whole),
    }
    return {name: [sweep(call, mib << 20) for mib in (1, 8, 32)] for name, call in calls.items()}


def record(step: Step, file: pathlib.Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    config = torch._C._profiler._ExperimentalConfig(enable_cuda_sync_events="SYNC_EVENTS" in os.environ)
    with torch.profiler.profile(
        schedule=torch.profiler.schedule(wait=1, warmup=2, active=3),
        record_shapes=True,
        experimental_config=config,
        on_trace_ready=lambda done: done.export_chrome_trace(str(file)),
    ) as profile:
        for _ in range(6):
            step()
            torch.cuda.synchronize()
            profile.step()


def main() -> None:
    folder, names = pathlib.Path(sys.argv[1]), [word for word in sys.argv[2:] if word != "--trace"]
    dist.init_process_group("nccl", device_id=torch.device("cuda:0"))
    jobs = {job.__name__: job for job in (ddp, convolutions, fsdp, pipeline)}
    steps = {name: jobs[name]() for name in names if name != "collectives"}
    times: dict[str, object] = {name: median_us(step) for name, step in steps.items()}
    times["nccl"] = ".".join(map(str, torch.cuda.nccl.version()))
    if "collectives" in names:
        times["collectives"] = collectives()
    for name, step in steps.items() if "--trace" in sys.argv else ():
        record(step, folder / name / f"rank{RANK}.json.gz")
    if RANK == 0:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "times.json").write_text(json.dumps(times))
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
